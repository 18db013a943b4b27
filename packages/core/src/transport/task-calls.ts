import { runResult } from "../engine/compose-result.js";
import { UNKNOWN_CALL } from "../engine/context.js";
import type { RequestState } from "../engine/request-state.js";
import type { Caller } from "../middleware.js";
import type { Outcome, ToolCall, ToolResult } from "../protocol/types.js";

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
  return runResult(state, result, (index) => origin?.calls[index] ?? UNKNOWN_CALL);
}

const MAX_TASKS = 1000;

/**
 * The calls behind tasks, each as the stages received it. A task's result names no tool and may be fetched
 * more than once, so its calls are kept for the task's time to live, and for the latest tasks only.
 */
export class TaskCalls {
  readonly #tasks = new Map<unknown, { origin: TaskOrigin; expires: number }>();

  remember(task: { taskId: string; [field: string]: unknown }, origin: TaskOrigin): void {
    const now = Date.now();
    for (const [taskId, { expires }] of this.#tasks) {
      if (expires <= now || this.#tasks.size >= MAX_TASKS) this.#tasks.delete(taskId);
    }
    const ttl = task.ttlMs ?? task.ttl;
    this.#tasks.set(task.taskId, { origin, expires: typeof ttl === "number" ? now + ttl : Infinity });
  }

  recall(taskId: unknown): TaskOrigin | undefined {
    return this.#tasks.get(taskId)?.origin;
  }
}
