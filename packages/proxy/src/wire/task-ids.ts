// Where messages name a server's tasks. A host may have tasks too, whose ids are left alone.
import type { Fields, Message } from "@toolpipe/core/jsonrpc";
import { isRecord } from "@toolpipe/core/kit";
import { metaIn, withMeta } from "./messages.js";

const RELATED_TASK_KEY = "io.modelcontextprotocol/related-task";

type Rename = (taskId: string) => string;

/** A task under another id; the value itself if it is no task, or keeps its id. */
export function renameTask<Task>(task: Task, rename: Rename): Task {
  if (!isRecord(task) || typeof task.taskId !== "string") return task;
  const taskId = rename(task.taskId);
  return taskId === task.taskId ? task : { ...task, taskId };
}

function inPart(message: Message, key: "params" | "result", part: Fields | undefined): Message {
  return part === message[key] ? message : { ...message, [key]: part };
}

function inMeta(message: Message, rename: Rename): Message {
  const related = metaIn(message)?.[RELATED_TASK_KEY];
  const renamed = renameTask(related, rename);
  return renamed === related ? message : withMeta(message, { [RELATED_TASK_KEY]: renamed });
}

/** Renames the tasks in a server's message. It gives the message itself if no id changes. */
export function mapTasksFromServer(received: Message, rename: Rename): Message {
  const message = inMeta(received, rename);
  const { method, params, result } = message;
  if (method?.startsWith("notifications/tasks")) return inPart(message, "params", renameTask(params, rename));
  if (!isRecord(result)) return message;
  const task = renameTask(result.task, rename);
  if (task !== result.task) return { ...message, result: { ...result, task } };
  return "status" in result ? inPart(message, "result", renameTask(result, rename)) : message;
}

/** The same for a host's message. */
export function mapTasksFromHost(received: Message, rename: Rename): Message {
  const message = inMeta(received, rename);
  return message.method?.startsWith("tasks/")
    ? inPart(message, "params", renameTask(message.params, rename))
    : message;
}

/** The task that a server's message is about, if there is one. */
export function taskIdIn(message: Message): string | undefined {
  let found: string | undefined;
  mapTasksFromServer(message, (taskId) => (found = taskId));
  return found;
}
