// Helpers for refusing a call that has a reference (the address of a stored result or file) in its arguments.
// They are shared by `references` and by `referenceGuard`, which runs where references are off.

import type { Context, Store, ToolResult } from "@toolpipe/core";
import { isReader, REFERENCES_KEY, storeIdOf, useStore } from "@toolpipe/core/internal";
import { callFailure, textOf, withText } from "@toolpipe/core/kit";
import type { ParsedReference } from "./address.js";

/**
 * Returns the error result for a refused call. `reason` is added only to the text that the caller gets, and
 * is kept out of logs, since it may quote the referenced content.
 */
export function refuse(argument: string, reason: string, context: Context): ToolResult {
  const failure = callFailure(context, "A reference could not be resolved.", { middleware: "references" });
  const detail = `\nIn the argument ${JSON.stringify(argument.slice(0, 100))}: ${reason}`;
  return { ...failure, content: failure.content.map((block) => withText(block, textOf(block) + detail)) };
}

/** Whether another toolpipe, closer to the called tool, resolves or refuses references itself. */
export async function resolvesFurtherIn(context: Context): Promise<boolean> {
  return (await context.tool())?._meta?.[REFERENCES_KEY] === true;
}

/**
 * Whether the called tool is the `read_result` of an inner toolpipe. An address in its arguments is a text to
 * search for, and must not be replaced.
 */
export async function callsReader(context: Context): Promise<boolean> {
  const tool = await context.tool();
  return tool !== undefined && isReader(tool);
}

/**
 * Whether a reference names an entry of this store. It is also true if the store fails, since the entry may
 * exist.
 */
export async function isInStore(
  reference: ParsedReference,
  store: Store,
  context: Context,
): Promise<boolean> {
  if (!("id" in reference)) return false;
  const id = storeIdOf(reference.id);
  return !!(await useStore<unknown>(context, (owner) => store.has?.(id, owner) ?? store.get(id, owner)));
}
