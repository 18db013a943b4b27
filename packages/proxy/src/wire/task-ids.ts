// Finds and renames the ids of a server's tasks, wherever they appear in a message. A host may have tasks
// too, whose ids are left alone.
// https://modelcontextprotocol.io/specification/2025-11-25/basic/utilities/tasks
import type { Fields, Message } from "@toolpipe/core/jsonrpc";
import { isRecord } from "@toolpipe/core/kit";
import { metaIn, withMeta } from "./messages.js";

const RELATED_TASK_KEY = "io.modelcontextprotocol/related-task";

type RenameTaskId = (taskId: string) => string;

/** Returns a task with its id renamed, or the same value if it is not a task or its id doesn't change. */
export function renameTask<Task>(task: Task, rename: RenameTaskId): Task {
  if (!isRecord(task) || typeof task.taskId !== "string") return task;
  const taskId = rename(task.taskId);
  return taskId === task.taskId ? task : { ...task, taskId };
}

function withMember(message: Message, key: "params" | "result", part: Fields | undefined): Message {
  return part === message[key] ? message : { ...message, [key]: part };
}

function renameRelatedTask(message: Message, rename: RenameTaskId): Message {
  const related = metaIn(message)?.[RELATED_TASK_KEY];
  const renamed = renameTask(related, rename);
  return renamed === related ? message : withMeta(message, { [RELATED_TASK_KEY]: renamed });
}

/** Renames the task ids in a message from a server. Returns the same object if no id changes. */
export function mapTasksFromServer(received: Message, rename: RenameTaskId): Message {
  const message = renameRelatedTask(received, rename);
  const { method, params, result } = message;
  if (method?.startsWith("notifications/tasks"))
    return withMember(message, "params", renameTask(params, rename));
  if (!isRecord(result)) return message;
  const task = renameTask(result.task, rename);
  if (task !== result.task) return { ...message, result: { ...result, task } };
  // A result with a `status`, as from `tasks/get`, is itself the task.
  return "status" in result ? withMember(message, "result", renameTask(result, rename)) : message;
}

/** Renames the task ids in a message from a host. Returns the same object if no id changes. */
export function mapTasksFromHost(received: Message, rename: RenameTaskId): Message {
  const message = renameRelatedTask(received, rename);
  return message.method?.startsWith("tasks/")
    ? withMember(message, "params", renameTask(message.params, rename))
    : message;
}

/** Returns the id of the task that a server's message is about, if there is one. */
export function taskIdIn(message: Message): string | undefined {
  let found: string | undefined;
  mapTasksFromServer(message, (taskId) => (found = taskId));
  return found;
}
