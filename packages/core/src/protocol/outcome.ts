// Classifies the "outcome" of a tool call: a response that is either the final result, or says that the
// result will come later.

import type { Incomplete, Outcome, ToolResult } from "../contract/mcp.js";
import { isRecord } from "../json/values.js";

/**
 * Whether an outcome is a final result. It is false for `input_required`, a task handle, an unknown
 * `resultType`, and a value that is not an object.
 */
export function isComplete(outcome: Outcome): outcome is ToolResult {
  return isRecord(outcome) && !isPending(outcome);
}

/**
 * Whether an outcome says that the result will come later. A malformed outcome is not pending, so that
 * `result` hooks can repair it.
 */
export function isPending(outcome: Outcome): outcome is Incomplete {
  if (!isRecord(outcome)) return false;
  if (typeof outcome.resultType === "string") return outcome.resultType !== "complete";
  return outcome.content === undefined && taskIn(outcome) !== undefined;
}

/**
 * The task handle in an outcome, if any. On protocol version 2025-11-25 it is under `task`, and from
 * 2026-07-28 it is the outcome itself.
 */
export function taskIn(outcome: Outcome): { taskId: string; [field: string]: unknown } | undefined {
  const task = outcome.resultType === "task" ? outcome : outcome.task;
  return isRecord(task) && typeof task.taskId === "string" ? { ...task, taskId: task.taskId } : undefined;
}

/**
 * Whether an outcome is `input_required`, by which a server asks the client for input from protocol version
 * 2026-07-28.
 */
export function asksForInput(
  outcome: Outcome | undefined,
): outcome is Incomplete & { resultType: "input_required" } {
  return isRecord(outcome) && outcome.resultType === "input_required";
}
