import { runCall } from "../compose.js";
import { runRequest } from "../compose-request.js";
import { runResult } from "../compose-result.js";
import { UNKNOWN_CALL } from "../context.js";
import type { Exchange } from "../exchange.js";
import { isRecord } from "../kit/json.js";
import { isStateless } from "../kit/revision.js";
import { taskIn } from "../outcome.js";
import type { ToolCall, ToolResult } from "../protocol.js";
import { resourceNotFound } from "../rpc-error.js";
import type { Job } from "./job.js";
import { type Fields, isMethodNotFound, type Request } from "./jsonrpc.js";
import { withParamHeaders } from "./param-headers.js";
import type { Session } from "./session.js";

/** Serves one request by way of the stages, and gives its result. */
export type Method = (job: Job, exchange: Exchange, session: Session) => Promise<Fields>;

/** How the stages take part in a request; `undefined` if they don't. */
export function methodFor({ method, params }: Request, session: Session): Method | undefined {
  switch (method) {
    // A request without its name or URI is the inner side's to refuse.
    case "tools/call":
      return typeof params?.name === "string" ? callTool : undefined;
    case "tools/list":
      return listTools;
    case "resources/read":
      return typeof params?.uri === "string" && session.has("readResource") ? readResource : undefined;
    case "resources/list":
    case "resources/templates/list":
      return session.has("readResource") ? listResources : undefined;
    case "tasks/result":
      return session.has("result") ? taskResult : undefined;
    case "tasks/get":
      return session.has("result") ? taskStatus : undefined;
    default:
      return undefined;
  }
}

const callTool: Method = async (job, exchange, session) => {
  const call = job.request.params as ToolCall;
  const mirrorsArguments = session.side === "client" && isStateless(exchange.caller.protocolVersion);

  async function askWithHeaders(inner: ToolCall): Promise<Fields> {
    const tool = await exchange.definitions.find(exchange.stages.length, inner.name).catch(() => undefined);
    return job.ask(inner, tool ? withParamHeaders(job.extra ?? {}, tool, inner.arguments) : job.extra);
  }

  const outcome = await runCall(exchange, call, (inner) => {
    const changed = inner.name !== call.name || inner.arguments !== call.arguments;
    return (changed && mirrorsArguments ? askWithHeaders(inner) : job.ask(inner)) as Promise<ToolResult>;
  });
  const task = exchange.deferredCalls && taskIn(outcome);
  if (task && exchange.deferredCalls) session.tasksFor(job.extra).remember(task, exchange.deferredCalls);
  return outcome;
};

const listTools: Method = (job, exchange, session) => {
  const params = job.request.params ?? {};
  return runRequest(exchange, "listTools", params, async (inner) => {
    const page = await job.ask(inner === params ? job.request.params : inner);
    session.catalog.note(exchange.caller, inner.cursor, page);
    return page;
  });
};

// A `readResource` hook serves resources even where the server has none. The server then has to look like one
// that has resources, and merely lists none.

const readResource: Method = (job, exchange) =>
  runRequest(exchange, "readResource", job.request.params as Fields, (inner) =>
    job.ask(inner).catch((error: unknown) => {
      if (!isMethodNotFound(error)) throw error;
      throw resourceNotFound("Resource not found", inner.uri, exchange.caller.protocolVersion);
    }),
  );

const listResources: Method = (job) =>
  job.ask(job.request.params).catch((error: unknown) => {
    if (isMethodNotFound(error))
      return job.request.method === "resources/list" ? { resources: [] } : { resourceTemplates: [] };
    throw error;
  });

/** On 2025-11-25 a task's result is the answer to `tasks/result`. */
const taskResult: Method = async (job, exchange, session) =>
  finishTask(await job.ask(job.request.params), job, exchange, session);

/** From 2026-07-28 it is inside the answer to `tasks/get`. */
const taskStatus: Method = async (job, exchange, session) => {
  const task = await job.ask(job.request.params);
  if (!isRecord(task) || !isRecord(task.result)) return task;
  const result = await finishTask(task.result, job, exchange, session);
  return result === task.result ? task : { ...task, result };
};

function finishTask(result: Fields, job: Job, exchange: Exchange, session: Session): Promise<Fields> {
  const calls = session.tasksFor(job.extra).recall(job.request.params?.taskId);
  return runResult(exchange, result as ToolResult, (index) => calls?.[index] ?? UNKNOWN_CALL);
}
