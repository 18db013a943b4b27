// A tool call may return a task handle, and its result is then fetched later. This file remembers the call
// behind each task, so that the stages see that result with the right call.
// https://modelcontextprotocol.io/specification/2025-11-25/basic/utilities/tasks

import { RecentMap } from "../basics/recent-map.js";
import type { Outcome, ToolCall, ToolResult } from "../contract/mcp.js";
import type { CallerDetails } from "../contract/middleware.js";
import { runResult } from "../engine/compose.js";
import { concealIn } from "../engine/conceal.js";
import type { RequestState } from "../engine/request-state.js";
import type { Stage } from "../engine/stage.js";
import { isRecord, mapMembers, mapShared } from "../json/values.js";

/** The call that started a task, as each stage received it, and who made it. */
export interface TaskOrigin {
  calls: ToolCall[];
  caller: CallerDetails;
  /**
   * Whether a stage has called `watchChanges` for the call, so that changes to the task's result are recorded
   * too.
   */
  recordsChanges: boolean;
}

/**
 * Runs a task's result through the `result` hooks, with the call that started the task. If that call is not
 * known, as in another process, `context.call.name` is empty.
 */
export function runTaskResult(
  state: RequestState,
  result: ToolResult,
  origin?: TaskOrigin,
): Promise<Outcome> {
  if (origin?.recordsChanges) state.changes = [];
  return runResult({ state, calls: origin?.calls }, result);
}

const MAX_TASKS = 1000;

/**
 * The calls that started tasks. A task's result names no tool and may be fetched more than once, so its call
 * is kept for the task's time to live. Only the latest 1,000 tasks are kept.
 */
export class TaskCalls {
  readonly #tasks = new RecentMap<unknown, { origin: TaskOrigin; expires: number }>(MAX_TASKS);

  remember(task: { taskId: string; [field: string]: unknown }, origin: TaskOrigin): void {
    const now = Date.now();
    for (const [taskId, { expires }] of this.#tasks) if (expires <= now) this.#tasks.delete(taskId);
    const ttl = task.ttlMs ?? task.ttl;
    this.#tasks.set(task.taskId, { origin, expires: typeof ttl === "number" ? now + ttl : Infinity });
  }

  recall(taskId: unknown): TaskOrigin | undefined {
    return this.#tasks.get(taskId)?.origin;
  }
}

/**
 * Removes secrets from the errors and status messages of tasks, which no hook sees. `holder` is a JSON-RPC
 * message or a value inside one.
 */
export function concealInTasks<T>(stages: readonly Stage[], holder: T): T {
  if (Array.isArray(holder)) return mapShared(holder, (task) => concealInTasks(stages, task)) as T;
  if (!isRecord(holder)) return holder;
  return mapMembers(holder, (value, key) => {
    if (key === "error" && isRecord(value))
      return mapMembers(value, (part, name) => (name === "code" ? part : concealIn(stages, part)));
    if (key === "statusMessage") return concealIn(stages, value);
    const holdsTasks =
      key === "task" || key === "tasks" || ("jsonrpc" in holder && (key === "result" || key === "params"));
    return holdsTasks ? concealInTasks(stages, value) : value;
  }) as T;
}
