// How a call with a reference is refused, also where references are not resolved.

import type { Context, Store, ToolResult } from "@toolpipe/core";
import { isReader, REFERENCES_KEY, storeIdOf, useStore } from "@toolpipe/core/internal";
import { callFailure, textOf, withText } from "@toolpipe/core/kit";
import type { Reference } from "./address.js";

/** Ends a call. Logs have the statement alone, since `reason` may quote what the reference stands for. */
export function refuse(argument: string, reason: string, context: Context): ToolResult {
  const failure = callFailure(context, "A reference could not be resolved.", { middleware: "references" });
  const detail = `\nIn the argument ${JSON.stringify(argument.slice(0, 100))}: ${reason}`;
  return { ...failure, content: failure.content.map((block) => withText(block, textOf(block) + detail)) };
}

/** Whether the called tool is behind a hop that resolves or refuses references itself. */
export async function resolvesFurtherIn(context: Context): Promise<boolean> {
  return (await context.tool())?._meta?.[REFERENCES_KEY] === true;
}

/** Whether the called tool is the `read_result` of a hop further in, to which an address is a text to search for. */
export async function callsReader(context: Context): Promise<boolean> {
  const tool = await context.tool();
  return tool !== undefined && isReader(tool);
}

/** Whether a reference is to an entry of this store. Where the store can't tell, it may be. */
export async function isInStore(reference: Reference, store: Store, context: Context): Promise<boolean> {
  if (!("id" in reference)) return false;
  const id = storeIdOf(reference.id);
  return !!(await useStore<unknown>(context, (owner) => store.has?.(id, owner) ?? store.get(id, owner)));
}
