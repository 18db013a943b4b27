// The `metaForwarder` middleware. It plays two roles: on a server it tracks each "served call" (a tool call
// that this process handles), and on a client it ties each "backend call" to the served call it is made for.

import {
  type Context,
  isComplete,
  type Meta,
  type Middleware,
  type Outcome,
  type ToolCall,
  type ToolResult,
} from "@toolpipe/core";
import { concealed, explain, isRecord } from "@toolpipe/core/kit";
import { backendMetaFor, quotesArgument, recordBackendResult, withTrackedBlocks } from "./backend-results.js";
import { scopes } from "./link-calls.js";
import { type MetaForwarderOptions, readPolicy, traceIdsIn } from "./policy.js";
import { oldestOpenCall, ServedCall } from "./served-call.js";

/**
 * How many backend calls are in flight for served calls. While there are none, a server's request can't come
 * from a client in this process, so the server skips the async context lookup.
 */
let backendCallsInFlight = 0;

const REASON = "_meta is carried across the hop, less the keys that are denied";

/**
 * Forwards `_meta` through a server that calls other servers (backends). Attach it to the server and to the
 * clients that its handlers use. The request's trace keys are added to the backend calls made for it, and the
 * `_meta` of their results is added to its result. A key that a message already has is never overwritten, and
 * a key is forwarded only if the options on both the server and the client allow it.
 *
 * If an inner stage returns a result with no `_meta` at all, the tool's own is restored. What is restored or
 * forwarded to a result is redacted, if the pipeline has `redact`.
 *
 * Backend calls are found through `AsyncLocalStorage`. While the calls of different callers overlap, `_meta`
 * that can't be tied to a request is left off, with one warning. Use `linkCalls` to tie it.
 *
 * @example
 * const pipe = pipeline([metaForwarder({ request: ["traceparent", "com.example/*"] })]);
 * pipe.attach(server);
 * pipe.attach(backendClient);
 */
export function metaForwarder(options: MetaForwarderOptions = {}): Middleware {
  const policy = readPolicy("metaForwarder", options);

  /** Adds `forwarded` to a message's `_meta`, whose own keys win, and strips the denied keys. */
  function withMeta<T extends { _meta?: Meta }>(message: T, forwarded?: Meta): T {
    const own = message._meta;
    if (own !== undefined && !isRecord(own)) return message;
    const merged = addsKeys(own, forwarded) ? { ...forwarded, ...own } : own;
    const _meta = merged && policy.strip(merged);
    return _meta === own ? message : { ...message, _meta };
  }

  /**
   * Restores the tool's `_meta` on a result that has none, since a stage has rebuilt that result and
   * forgotten it. An empty `_meta` is taken as deliberate, and stays empty.
   */
  function restore(result: ToolResult, context: Context): ToolResult {
    if (!isRecord(result)) return result;
    const lost = result._meta === undefined ? context.original?._meta : undefined;
    const restored = withMeta(result, isRecord(lost) ? lost : undefined);
    if (restored !== result) explain(context, REASON);
    return restored;
  }

  /**
   * Returns the `_meta` to add to a backend call from `outer`, the served call in whose async context it is
   * made. Unless the call is known to be for `outer`, that is only the trace ids.
   */
  function fromRequest(call: ToolCall, outer: ServedCall, isForOuter: boolean): Meta | undefined {
    const all = policy.request(outer.meta);
    if (!all || isForOuter) return all;
    const traceIds = traceIdsIn(all);
    if (addsKeys({ ...traceIds, ...call._meta }, all)) warnOfUnlinkedCall();
    return traceIds;
  }

  /** Returns the `_meta` to add to a served call's result, from the backend results that belong to it. */
  function fromBackends(served: ServedCall, result: ToolResult, context: Context): Meta | undefined {
    const { own, leftOff } = backendMetaFor(served, context.original);
    const merged = (metas: Meta[]): Meta | undefined =>
      policy.result(Object.fromEntries(metas.flatMap(Object.entries)));
    const meta = merged(own);
    if (leftOff.length > 0 && addsKeys({ ...meta, ...result._meta }, merged(leftOff))) warnOfUnlinkedCall();
    return meta && concealed(context, meta);
  }

  return {
    name: "metaForwarder",
    phase: "restore",
    result: restore,
    async callTool(received, next, context): Promise<Outcome> {
      // Under `pipeline.run` there is no transport, so `side` is undefined. The call may then be both a
      // backend call of `outer` and a served call itself.
      const { side } = context;
      const scope = side === "server" && backendCallsInFlight === 0 ? undefined : scopes.getStore();
      // The served call whose handler started this work. A request that a server receives is never a backend
      // call, so it has no `outer`.
      const enclosing = scope?.served.isOpen ? scope.served : undefined;
      const outer = side === "server" ? undefined : enclosing;
      // Async context is trusted if the handler used `linkCalls`, or if no other caller has overlapped.
      const isCertain = !!outer && (!!scope?.isLinked || !outer.hasOverlapped);
      const hadServedArguments = !!outer && !isCertain && outer.hasUniqueArgumentsOf(received);
      const call = withMeta(received, outer && fromRequest(received, outer, isCertain || hadServedArguments));

      // A server in this process may be receiving the backend call that a client here is sending.
      const parent = scope?.isSending ? enclosing : outer;
      const served =
        side === "client"
          ? undefined
          : new ServedCall(call, context.callerKey, policy.request(call._meta), parent);
      const innerScope = served ? { served } : outer && { served: outer, isSending: true };
      const backendCalls = innerScope && !served ? 1 : 0;
      backendCallsInFlight += backendCalls;
      let outcome: Outcome | undefined;
      let result: ToolResult;
      try {
        outcome = await (innerScope ? scopes.run(innerScope, () => next(call)) : next(call));
        if (!isRecord(outcome)) return outcome;
        if (!isComplete(outcome)) return withMeta(outcome);
        const restored = restore(outcome, context);
        result = withMeta(restored, served && fromBackends(served, restored, context));
      } finally {
        backendCallsInFlight -= backendCalls;
        served?.close({ mayStillRun: context.toolMayBeRunning || isTask(outcome) });
      }
      if (result !== outcome) explain(context, REASON);

      // Record a backend call's result, so that the served call can pick up its `_meta` when it ends.
      const isBackendCall = side === "client" || (side === undefined && !!scope);
      if (!isBackendCall || !oldestOpenCall()) return result;
      const meta = policy.result(result._meta);
      const content = recordBackendResult(result, meta);
      const doubt = isCertain
        ? undefined
        : { content, hadServedArguments, hasQuotedArgument: quotesArgument(call, result) };
      if (outer?.isOpen && (meta || doubt)) outer.backendResults.push({ meta, doubt });
      // An SDK client copies the blocks, so only under `pipeline.run` can they be recognised by identity.
      return meta && doubt && side === undefined ? withTrackedBlocks(result, meta) : result;
    },
  };
}

/** Whether `forwarded` has a key that `own` lacks. */
const addsKeys = (own: Meta | undefined, forwarded: Meta | undefined): boolean =>
  !!forwarded && Object.keys(forwarded).some((key) => !own || !Object.hasOwn(own, key));

/** Whether the response is a task handle. A task's handler keeps running after that response. */
const isTask = (outcome: Outcome | undefined): boolean =>
  isRecord(outcome) && !isComplete(outcome) && outcome.resultType !== "input_required";

let hasWarned = false;

/**
 * Warns, once in the process, that `_meta` was left off because a backend call could not be tied to a
 * request.
 */
function warnOfUnlinkedCall(): void {
  if (hasWarned) return;
  hasWarned = true;
  console.warn(
    "toolpipe: metaForwarder has left _meta off, because calls of different callers overlapped and it could not tell " +
      "which caller a backend call was made for. To link a handler's calls, use linkCalls of @toolpipe/meta-forwarder in the handler: " +
      "await linkCalls(() => backend.callTool(…))(), or queue.add(linkCalls(() => backend.callTool(…))).",
  );
}
