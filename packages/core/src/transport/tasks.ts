import { RecentMap } from "../basics/recent-map.js";
import type { Outcome, ToolCall, ToolResult } from "../contract/mcp.js";
import type { Caller } from "../contract/middleware.js";
import { runResult } from "../engine/compose.js";
import { concealIn } from "../engine/conceal.js";
import type { RequestState } from "../engine/request-state.js";
import type { Stage } from "../engine/stage.js";
import { isRecord, mapMembers, mapShared } from "../json/values.js";

/** The call that started a task, as each stage received it, and who made it. */
export interface TaskOrigin {
  calls: ToolCall[];
  caller: Caller;
  /** Whether a stage has asked for the changes to the call's result, which is yet to come. */
  isWatched: boolean;
}

/** Takes a task's result through the stages, as the answer to the call that started the task if that is still known. */
export function runTaskResult(
  state: RequestState,
  result: ToolResult,
  origin?: TaskOrigin,
): Promise<Outcome> {
  if (origin?.isWatched) state.changes = [];
  return runResult({ state, calls: origin?.calls }, result);
}

const MAX_TASKS = 1000;

/**
 * The calls behind tasks, each as the stages received it. A task's result names no tool and may be fetched
 * more than once, so its calls are kept for the task's time to live, and for the latest tasks only.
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

/** A message about tasks, or a part of one, without secrets in their errors and status messages, which no hook sees. */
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
