import { andThen, isPromise } from "../basics/async.js";
import type { Notification } from "../contract/mcp.js";
import type { Awaitable } from "../contract/middleware.js";
import { isRecord } from "../json/values.js";
import { StageContext, UNKNOWN_CALL } from "./context.js";
import type { RequestState } from "./request-state.js";

/**
 * Takes a notification outward through the `notify` hooks, from the stage at `index`. It gives `null` if one holds
 * it back or fails, since that stage may have been there to take something out.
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

  const onFailure = (error: unknown): null => {
    stage.reportError(error, call.name);
    return null;
  };
  const onReturn = (returned: unknown): Notification | null => {
    if (returned === undefined || returned === notification) return notification;
    if (returned === null || (isRecord(returned) && typeof returned.method === "string"))
      return returned as Notification | null;
    return onFailure(new TypeError("The notify hook must return a notification, null or nothing"));
  };
  let staged: Awaitable<Notification | null>;
  try {
    const returned = stage.middleware.notify(notification, new StageContext({ state }, index, call));
    staged = isPromise(returned) ? returned.then(onReturn, onFailure) : onReturn(returned);
  } catch (error) {
    staged = onFailure(error);
  }
  return andThen(staged, (rest) => runNotification(state, rest, index - 1));
}
