import type { ToolResult } from "../contract/mcp.js";
import type { Message } from "../protocol/jsonrpc.js";
import type { ConnectionState } from "./connection-state.js";
import type { Job } from "./job.js";
import { listPage } from "./own-requests.js";
import { failureResponse } from "./response.js";
import { runTaskResult } from "./tasks.js";

/** From 2026-07-28 a finished task may be pushed in `notifications/tasks`. This takes its result through the stages. */
export async function withStagedResult(
  notification: Message,
  subscription: Job | undefined,
  connection: ConnectionState,
): Promise<Message> {
  const { result, ...task } = notification.params ?? {};
  const { request = notification, extra } = subscription ?? {};
  const origin = connection.tasksFor(extra).recall(task.taskId);
  const caller = (!subscription && origin?.caller) || connection.callerOf(request, extra);
  // A request of the stateless era has to name its sender, which only the subscription does.
  const state = connection.stateFor(
    caller,
    extra,
    subscription && ((params) => listPage(subscription.pending, subscription, params)),
  );
  try {
    const staged = await runTaskResult(state, result as ToolResult, origin);
    return staged === result ? notification : { ...notification, params: { ...task, result: staged } };
  } catch (refusal) {
    return {
      ...notification,
      params: { ...task, status: "failed", error: failureResponse({}, refusal).error },
    };
  }
}
