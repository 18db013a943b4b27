// `@toolpipe/references/guard`: what the proxy runs where `references` is off, and how `view` finds references. It is no API for users.

import type { Context, Middleware, Next, Outcome, Store, ToolCall } from "@toolpipe/core";
import { referencedStore } from "@toolpipe/core/internal";
import { referencesIn } from "./address.js";
import { callsReader, isInStore, refuse, resolvesFurtherIn } from "./refuse.js";

export { referencesIn };

const OFF =
  "It is the address of a stored result, and the tool would get that address in place of the content, since references are off. " +
  'Give the content itself, or ask the user to start toolpipe with --use references, or to add "references" to "use" in its settings.';

/** Refuses a call that refers to an entry of this store. A tool might otherwise write the bare address over a file. */
export function referenceGuard(store: Store): Middleware {
  async function check(
    found: ReturnType<typeof referencesIn>,
    call: ToolCall,
    next: Next,
    context: Context,
  ): Promise<Outcome> {
    if (referencedStore(context) || (await resolvesFurtherIn(context)) || (await callsReader(context)))
      return next(call);
    for (const { reference, argument } of found)
      if (await isInStore(reference, store, context)) return refuse(argument, OFF, context);
    return next(call);
  }
  return {
    name: "references",
    callTool(call, next, context) {
      const found = referencesIn(call.arguments);
      return found.length === 0 ? next(call) : check(found, call, next, context);
    },
  };
}
