// Runs the hooks for everything but tool calls, which are in `compose.ts`: `tools/list`, `resources/read` and
// notifications.

import { andThen, ignore, orElse } from "../basics/async.js";
import type { Notification } from "../contract/mcp.js";
import type { Awaitable, RequestContext } from "../contract/middleware.js";
import { isRecord } from "../json/values.js";
import { type Fields, INTERNAL_ERROR } from "../protocol/jsonrpc.js";
import { RpcError } from "../protocol/rpc-error.js";
import { diffListing, snapshotOf } from "./changes.js";
import { StageContext, UNKNOWN_CALL } from "./context.js";
import { invalidReturnError } from "./failure.js";
import { HopFields } from "./hop-fields.js";
import type { RequestState } from "./request-state.js";

type SendInward = (params: Fields) => Promise<Fields>;
type RequestHook = (params: Fields, next: SendInward, context: RequestContext) => Awaitable<Fields>;

/**
 * Runs a `tools/list` or `resources/read` request through the stages from `first` inward. Their results have
 * no `isError`, so a stage that fails causes a JSON-RPC error.
 */
export async function runRequest(
  state: RequestState,
  hookName: "listTools" | "readResource",
  params: Fields,
  handler: SendInward,
  first = 0,
): Promise<Fields> {
  // The stages don't see the protocol's own fields, such as `progressToken`. `hop` removes and restores them.
  const hop = new HopFields<Fields, Fields>(params);

  function dispatch(index: number, params: Fields): Promise<Fields> {
    return state.ended ? state.refuse() : state.track(runStage(index, params));
  }

  async function runStage(index: number, params: Fields): Promise<Fields> {
    const stage = state.stages[index];
    if (!stage) {
      const answer = await handler(hop.inward(params)).catch((error: unknown) => {
        throw state.markAsInnerError(error);
      });
      return hop.receive(answer);
    }
    const hook = stage.middleware[hookName] as RequestHook | undefined;
    if (!hook) return runStage(index + 1, params);
    try {
      const context = new StageContext({ state }, index, UNKNOWN_CALL);
      // Changes are reported only for the caller's own listings. Those that the pipeline makes for itself
      // have `first > 0`.
      const isWatched = stage.watchesListings && hookName === "listTools" && first === 0;
      let before: Fields = { tools: [] };
      const notePage = (page: Fields): void => {
        before = snapshotOf(page);
      };
      const next = (inner: Fields): Promise<Fields> => {
        const answer = dispatch(index + 1, inner);
        // This callback is registered first, so the snapshot is taken before the stage can mutate the page.
        if (isWatched) answer.then(notePage, ignore);
        return answer;
      };
      const answer = await hook.call(stage.middleware, params, next, context);
      const fault = invalidReturnError(hookName, answer, params);
      if (fault) throw fault;
      if (isWatched) state.report(stage, "onListingChange", diffListing(before, answer));
      return answer;
    } catch (error) {
      if (state.letsThrough(error)) throw error;
      stage.reportError(error);
      throw new RpcError(INTERNAL_ERROR, `The middleware "${stage.middleware.name}" failed in ${hookName}`);
    }
  }

  const answer = hop.outward(await dispatch(first, hop.params));
  // A stage has read who the caller is, so the result may be for that host or token alone. A shared cache
  // must not serve it to others.
  return state.dependsOnCaller && answer?.cacheScope === "public"
    ? { ...answer, cacheScope: "private" }
    : answer;
}

/**
 * Takes a notification outward through the `notify` hooks, starting with the stage at `index`. Returns `null`
 * if a hook drops it. A hook that fails drops it too, since that hook may have been there to remove a secret.
 */
export function runNotification(
  state: RequestState,
  notification: Notification | null,
  index = state.stages.length - 1,
): Awaitable<Notification | null> {
  const stage = state.stages[index];
  if (!stage || !notification) return notification;
  if (!stage.middleware.notify) return runNotification(state, notification, index - 1);
  const call = state.calls?.[index] ?? UNKNOWN_CALL;

  const validateReturned = (returned: unknown = notification): Notification | null => {
    if (returned === null || (isRecord(returned) && typeof returned.method === "string"))
      return returned as Notification | null;
    throw new TypeError("The notify hook must return a notification, null or nothing");
  };
  const staged = orElse(
    () =>
      andThen(
        stage.middleware.notify?.(notification, new StageContext({ state }, index, call)),
        validateReturned,
      ),
    (error) => {
      stage.reportError(error, call.name);
      return null;
    },
  );
  return andThen(staged, (rest) => runNotification(state, rest, index - 1));
}
