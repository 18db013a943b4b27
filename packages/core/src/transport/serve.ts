// Serves each request from the caller, which is tracked as a "job". Tool calls, tool listings, resource reads
// and task results go through the stages (the pipeline's middleware). Other requests pass no hook.

import type { Outcome, ToolCall, ToolResult } from "../contract/mcp.js";
import type { Abortable } from "../engine/abortable.js";
import { runCall } from "../engine/compose.js";
import { runRequest } from "../engine/compose-others.js";
import type { RequestState } from "../engine/request-state.js";
import { isRecord } from "../json/values.js";
import { errorResponse, type Fields, INTERNAL_ERROR, type Message } from "../protocol/jsonrpc.js";
import { isPending, taskIn } from "../protocol/outcome.js";
import { isStateless } from "../protocol/protocol-version.js";
import { failureResponse, isMethodNotFound, RpcError, resourceNotFoundCode } from "../protocol/rpc-error.js";
import { RelayJobChannel } from "./channel.js";
import { concealInMessage } from "./conceal-messages.js";
import type { NotificationRelay } from "./notifications.js";
import { withParamHeaders } from "./param-headers.js";
import type { RelayJob } from "./relay-job.js";
import { requireScopesOf } from "./scopes.js";
import { concealInTasks, runTaskResult } from "./tasks.js";

/**
 * Serves one request. The promise settles when the server's side has accepted or refused the message, and not
 * when it responds.
 */
export function serve(job: RelayJob, notifications: NotificationRelay): Promise<void> {
  const handler = handlerFor(job);
  if (!handler) return passOn(job);
  throughStages(job, handler, notifications).catch(job.connection.onError);
  return job.accepted.promise;
}

/** Passes on a request that the stages have no part in, and its response. */
function passOn(job: RelayJob): Promise<void> {
  const { connection } = job;
  const { method, params } = job.request;
  return job.forward((response, extra) => {
    job.end();
    if (method === "initialize" && response.result) connection.recordHandshake(params, response.result);
    const declaresResources =
      (method === "initialize" || method === "server/discover") && connection.servesResources;
    return connection.toCaller(
      concealInResponse(declaresResources ? withResources(response) : response, job),
      extra,
    );
  });
}

/** Removes secrets from the parts of a response that no hook sees. */
function concealInResponse(response: Message, { request, connection }: RelayJob): Message {
  const hasTask = request.method.startsWith("tasks/") || isPending(response.result as Outcome);
  const { stages } = connection;
  return concealInMessage(stages, hasTask ? concealInTasks(stages, response) : response, request.method);
}

/** Adds the `resources` capability to a server that lacks it, because a stage serves resources. */
function withResources(response: Message): Message {
  const capabilities = response.result?.capabilities;
  if (!isRecord(capabilities) || capabilities.resources) return response;
  return { ...response, result: { ...response.result, capabilities: { ...capabilities, resources: {} } } };
}

async function throughStages(
  job: RelayJob,
  handler: StagedRequestHandler,
  notifications: NotificationRelay,
): Promise<void> {
  const { request, extra, connection } = job;
  const caller = connection.callerDetailsOf(request, extra);
  job.state = connection.stateFor(caller, extra, (params) => job.listPage(params));
  job.state.makeAbortable();
  if (handler === serveToolCall) job.state.channel = new RelayJobChannel(job, notifications);

  let response: Message;
  try {
    const answer = await handler(job, job.state);
    const result = isStateless(caller.protocolVersion) ? withRequiredFields(request.method, answer) : answer;
    const fromServer = job.lastReceived?.response;
    response =
      fromServer && fromServer.result === result ? fromServer : { jsonrpc: "2.0", id: request.id, result };
  } catch (error) {
    // The client's transport has refused to send the request. The SDK's `send` rejects with that same error,
    // which it needs in order to authorise or reconnect. That is done only if no earlier attempt was sent,
    // since the SDK might otherwise repeat a call that has run.
    if (connection.side === "client" && !job.wasSent && !(error instanceof RpcError)) {
      job.accepted.reject(error);
      return job.abort(error, "cancel-all");
    }
    response =
      job.lastReceived && error === job.lastReceived.error
        ? job.lastReceived.response
        : failureResponse(request.id, error);
  }
  try {
    if (job.end()) await connection.toCaller(concealInResponse(response, job), job.lastReceived?.extra);
  } catch (error) {
    await reportUnsentResponse(job, response, error).catch(connection.onError);
  }
  // A stage has responded early, so `end` above has left the tool running. The job ends when that finishes.
  if (job.isInBackground) {
    await job.state.background;
    job.end();
  }
  job.markDone();
}

const CACHEABLE = ["tools/list", "resources/list", "resources/templates/list", "resources/read"];

/** Adds the fields that results must have from protocol version 2026-07-28, if they are missing. */
function withRequiredFields(method: string, result: Fields): Fields {
  if (!isRecord(result)) return result;
  const cacheable = CACHEABLE.includes(method) && (result.resultType ?? "complete") === "complete";
  const required = { resultType: "complete", ...(cacheable && { ttlMs: 0, cacheScope: "private" }) };
  const missing = Object.entries(required).filter(([key]) => result[key] === undefined);
  return missing.length > 0 ? { ...result, ...Object.fromEntries(missing) } : result;
}

/**
 * Reports that a response could not be sent, as when a stage has made it unserialisable. The caller gets an
 * error in its place, or it would look as if nothing had run. That is skipped on a client, whose SDK has
 * already been handed the response, and for the server's unchanged response, which would fail without the
 * pipeline too.
 */
async function reportUnsentResponse(job: RelayJob, response: Message, error: unknown): Promise<void> {
  const { request, connection } = job;
  connection.onError(error);
  if (connection.side === "client" || response === job.lastReceived?.response) return;
  const message = "The request was served, but its result could not be sent";
  await connection.toCaller(errorResponse(request.id, INTERNAL_ERROR, message));
}

/** Serves one request through the stages, and returns its result. */
type StagedRequestHandler = (job: RelayJob, state: RequestState) => Promise<Fields>;

/** Picks the function that runs a request through the stages; `undefined` if they have no part in it. */
function handlerFor({ request: { method, params }, connection }: RelayJob): StagedRequestHandler | undefined {
  switch (method) {
    // A request without its name or URI is passed on, for the server to refuse.
    case "tools/call":
      return typeof params?.name === "string" ? serveToolCall : undefined;
    case "tools/list":
      return serveToolListing;
    case "resources/read":
      return typeof params?.uri === "string" && connection.hasHook("readResource")
        ? serveResourceRead
        : undefined;
    case "resources/list":
    case "resources/templates/list":
      return connection.servesResources ? serveResourceListing : undefined;
    case "tasks/result":
    case "tasks/get":
      return connection.hasHook("result") ? serveTaskResult : undefined;
    default:
      return undefined;
  }
}

const serveToolCall: StagedRequestHandler = async (job, state) => {
  const { request, extra, connection } = job;
  const call = request.params as ToolCall;
  // From 2026-07-28 a client repeats some arguments in `Mcp-Param-*` headers, which have to match a changed
  // call.
  const sendsParamHeaders = connection.side === "client" && isStateless(state.caller.protocolVersion);

  async function sendWithNewParamHeaders(inner: ToolCall, attempt: Abortable | undefined): Promise<Fields> {
    // The index past the last stage selects the server's own listing.
    const tools = await state.definitions.listingFor(state.stages.length, inner.name).catch(() => undefined);
    const tool = tools?.get(inner.name);
    return job.sendRequest(
      inner,
      tool ? withParamHeaders(extra ?? {}, tool, inner.arguments) : extra,
      attempt,
    );
  }

  // `runCall` fills this with the call as each stage receives it, for notifications and for a task's result.
  const calls: ToolCall[] = [];
  state.calls = calls;
  const outcome = await runCall(state, call, (inner, attempt) => {
    const changed = inner.name !== call.name || inner.arguments !== call.arguments;
    const check = changed && connection.scopeCheckFor(extra);
    const send = (): Promise<Fields> =>
      changed && sendsParamHeaders
        ? sendWithNewParamHeaders(inner, attempt)
        : job.sendRequest(inner, extra, attempt);
    const answer = check ? requireScopesOf(inner, request, extra?.authInfo, check).then(send) : send();
    return answer as Promise<ToolResult>;
  });
  const task = isPending(outcome) && connection.hasHook("result") && taskIn(outcome);
  if (task)
    connection
      .tasksFor(extra)
      .remember(task, { calls, caller: state.caller, recordsChanges: !!state.changes });
  return outcome;
};

const serveToolListing: StagedRequestHandler = (job, state) => {
  const params = job.request.params ?? {};
  return runRequest(state, "listTools", params, async (inner) => {
    const page = await job.sendRequest(inner === params ? job.request.params : inner);
    job.connection.catalog.cachePage(state.caller, inner.cursor, page);
    return page;
  });
};

// A `readResource` hook may serve resources even if the server has none. The next two functions then make the
// server look like one that supports resources and merely lists none. No hook sees a resource listing.

const serveResourceRead: StagedRequestHandler = (job, state) =>
  runRequest(state, "readResource", job.request.params as Fields, (inner) =>
    job.sendRequest(inner).catch((error: unknown) => {
      if (!isMethodNotFound(error) || !job.connection.servesResources) throw error;
      const code = resourceNotFoundCode(state.caller.protocolVersion);
      throw new RpcError(code, "Resource not found", { uri: inner.uri });
    }),
  );

const serveResourceListing: StagedRequestHandler = (job) =>
  job.sendRequest(job.request.params).catch((error: unknown) => {
    if (isMethodNotFound(error))
      return job.request.method === "resources/list" ? { resources: [] } : { resourceTemplates: [] };
    throw error;
  });

/**
 * Runs a task's result through the `result` hooks. On protocol version 2025-11-25 it is the response to
 * `tasks/result`. From 2026-07-28 it is inside the response to `tasks/get`.
 */
const serveTaskResult: StagedRequestHandler = async (job, state) => {
  const { method, params } = job.request;
  const answer = await job.sendRequest(params);
  const origin = job.connection.tasksFor(job.extra).recall(params?.taskId);
  if (method === "tasks/result") return runTaskResult(state, answer as ToolResult, origin);
  if (!isRecord(answer?.result)) return answer;
  const result = await runTaskResult(state, answer.result as ToolResult, origin);
  return result === answer.result ? answer : { ...answer, result };
};
