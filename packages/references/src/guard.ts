// The entry point `@toolpipe/references/guard`, which is for toolpipe's own packages and not for users. It
// has the middleware that the proxy runs when `references` is off, and the function with which `toolpipe
// view` finds references (addresses of stored results or files) in a call.

import type { Context, Middleware, Next, Outcome, Store, ToolCall } from "@toolpipe/core";
import { referencedStore } from "@toolpipe/core/internal";
import { referencesIn } from "./address.js";
import { callsReader, isInStore, refuse, resolvesFurtherIn } from "./refuse.js";

export { referencesIn };

const REFERENCES_OFF =
  "It is the address of a stored result, and the tool would get that address in place of the content, since references are off. " +
  'Give the content itself, or ask the user to start toolpipe with --use references, or to add "references" to "use" in its settings.';

/**
 * A middleware that refuses a call whose arguments have the address of an entry in `store`. Nothing would
 * replace that address with the content, so a tool might write the bare address over a file.
 */
export function referenceGuard(store: Store): Middleware {
  async function check(
    found: ReturnType<typeof referencesIn>,
    call: ToolCall,
    next: Next,
    context: Context,
  ): Promise<Outcome> {
    // The address is harmless if this pipeline has `references`, if a toolpipe closer to the tool has, or if
    // the tool is `read_result`.
    if (referencedStore(context) || (await resolvesFurtherIn(context)) || (await callsReader(context)))
      return next(call);
    for (const { reference, argument } of found)
      if (await isInStore(reference, store, context)) return refuse(argument, REFERENCES_OFF, context);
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
