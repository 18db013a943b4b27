import { concealIn } from "../engine/conceal.js";
import type { Stage } from "../engine/stage.js";
import { isRecord, mapMembers, mapShared } from "../json/values.js";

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
