import type { ToolCall, ToolResult } from "../contract/mcp.js";
import type { Abortable } from "../engine/abortable.js";
import { runCall } from "../engine/compose.js";
import { runRequest } from "../engine/compose-others.js";
import type { RequestState } from "../engine/request-state.js";
import { isRecord } from "../json/values.js";
import type { Fields } from "../protocol/jsonrpc.js";
import { isPending, taskIn } from "../protocol/outcome.js";
import { isStateless } from "../protocol/revision.js";
import { isMethodNotFound, RpcError, resourceNotFoundCode } from "../protocol/rpc-error.js";
import type { Job } from "./job.js";
import { withParamHeaders } from "./param-headers.js";
import { requireScopesOf } from "./scopes.js";
import { runTaskResult } from "./tasks.js";

/** Serves one request by way of the stages, and gives its result. */
export type Method = (job: Job, state: RequestState) => Promise<Fields>;

/** How the stages take part in a request; `undefined` if they don't. */
export function methodFor({ request: { method, params }, connection }: Job): Method | undefined {
  switch (method) {
    // A request without its name or URI is the inner side's to refuse.
    case "tools/call":
      return typeof params?.name === "string" ? callTool : undefined;
    case "tools/list":
      return listTools;
    case "resources/read":
      return typeof params?.uri === "string" && connection.has("readResource") ? readResource : undefined;
    case "resources/list":
    case "resources/templates/list":
      return connection.servesResources ? listResources : undefined;
    case "tasks/result":
      return connection.has("result") ? taskResult : undefined;
    case "tasks/get":
      return connection.has("result") ? taskStatus : undefined;
    default:
      return undefined;
  }
}

const callTool: Method = async (job, state) => {
  const { request, extra, connection } = job;
  const call = request.params as ToolCall;
  const mirrorsArguments = connection.side === "client" && isStateless(state.caller.protocolVersion);

  async function askWithHeaders(inner: ToolCall, attempt: Abortable | undefined): Promise<Fields> {
    const tools = await state.definitions.listingFor(state.stages.length, inner.name).catch(() => undefined);
    const tool = tools?.get(inner.name);
    return job.ask(inner, tool ? withParamHeaders(extra ?? {}, tool, inner.arguments) : extra, attempt);
  }

  const calls: ToolCall[] = [];
  state.calls = calls;
  const outcome = await runCall(state, call, (inner, attempt) => {
    const changed = inner.name !== call.name || inner.arguments !== call.arguments;
    const check = changed && connection.scopeCheckFor(extra);
    const ask = (): Promise<Fields> =>
      changed && mirrorsArguments ? askWithHeaders(inner, attempt) : job.ask(inner, extra, attempt);
    const answer = check ? requireScopesOf(inner, request, extra?.authInfo, check).then(ask) : ask();
    return answer as Promise<ToolResult>;
  });
  const task = isPending(outcome) && connection.has("result") && taskIn(outcome);
  if (task)
    connection.tasksFor(extra).remember(task, { calls, caller: state.caller, isWatched: !!state.changes });
  return outcome;
};

const listTools: Method = (job, state) => {
  const params = job.request.params ?? {};
  return runRequest(state, "listTools", params, async (inner) => {
    const page = await job.ask(inner === params ? job.request.params : inner);
    job.connection.catalog.note(state.caller, inner.cursor, page);
    return page;
  });
};

// A `readResource` hook may serve resources even where the server has none. The server then has to look like one
// that has resources, and merely lists none.

const readResource: Method = (job, state) =>
  runRequest(state, "readResource", job.request.params as Fields, (inner) =>
    job.ask(inner).catch((error: unknown) => {
      if (!isMethodNotFound(error) || !job.connection.servesResources) throw error;
      const code = resourceNotFoundCode(state.caller.protocolVersion);
      throw new RpcError(code, "Resource not found", { uri: inner.uri });
    }),
  );

const listResources: Method = (job) =>
  job.ask(job.request.params).catch((error: unknown) => {
    if (isMethodNotFound(error))
      return job.request.method === "resources/list" ? { resources: [] } : { resourceTemplates: [] };
    throw error;
  });

/** On 2025-11-25 a task's result is the answer to `tasks/result`. */
const taskResult: Method = async (job, state) => finishTask(await job.ask(job.request.params), job, state);

/** From 2026-07-28 it is inside the answer to `tasks/get`. */
const taskStatus: Method = async (job, state) => {
  const task = await job.ask(job.request.params);
  if (!isRecord(task) || !isRecord(task.result)) return task;
  const result = await finishTask(task.result, job, state);
  return result === task.result ? task : { ...task, result };
};

function finishTask(result: Fields, job: Job, state: RequestState): Promise<Fields> {
  const origin = job.connection.tasksFor(job.extra).recall(job.request.params?.taskId);
  return runTaskResult(state, result as ToolResult, origin);
}
