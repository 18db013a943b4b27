// The async context by which `metaForwarder` finds the request that a backend call is made for, and
// `linkCalls`, with which a handler states that link itself.

import { createAsyncContext } from "#async-context";
import type { ServedCall } from "./served-call.js";

/** The value that async context carries through a tool's handler. */
export interface ForwardingScope {
  /** The tool call whose handler started this work. */
  served: ServedCall;
  /** True while a function wrapped by `linkCalls` runs, so its backend calls are certainly for `served`. */
  isLinked?: boolean;
  /** True while a client sends a backend call, which a server in this same process may receive. */
  isSending?: boolean;
}

/** Shared by all forwarders, since a server and its clients seldom use the same `metaForwarder` instance. */
export const scopes = createAsyncContext<ForwardingScope | undefined>();

/**
 * Wraps `work` so that its backend calls count as made for the tool call that is being handled, even while
 * the calls of several callers overlap. Call `linkCalls` in the handler itself, and not in a queue's job. The
 * function that it returns may then run anywhere, such as on a queue that all callers share.
 *
 * Also link the jobs that a handler leaves on a shared queue without waiting for them. Otherwise they count
 * as the work of the next caller.
 *
 * @example
 * const invoice = await queue.add(linkCalls(() => backend.callTool({ name: "invoice" })));
 */
export function linkCalls<Params extends unknown[], Result>(
  work: (...params: Params) => Result | Promise<Result>,
): (...params: Params) => Promise<Result> {
  if (typeof work !== "function")
    throw new TypeError(
      "linkCalls takes the function that makes the calls: linkCalls(() => client.callTool(…))",
    );
  const served = scopes.getStore()?.served;
  return async (...params) => {
    const scope = served && { served, isLinked: true };
    try {
      return await scopes.run(scope, async () => work(...params));
    } finally {
      // A queue may start another caller's job in this async context once `work` has ended.
      if (scope) scope.isLinked = false;
    }
  };
}
