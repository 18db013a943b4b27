import type { Outcome } from "../contract/mcp.js";
import { isRecord } from "../json/values.js";
import { errorResponse, type Fields, INTERNAL_ERROR, type Message } from "../protocol/jsonrpc.js";
import { isPending } from "../protocol/outcome.js";
import { isStateless } from "../protocol/revision.js";
import { failureResponse, RpcError } from "../protocol/rpc-error.js";
import type { Job } from "./job.js";
import { type Method, methodFor } from "./methods.js";
import { concealInTasks } from "./tasks.js";

/** Serves a request of the caller's. The promise settles when the inner side has taken it, or refused it. */
export function serve(job: Job): Promise<void> {
  const method = methodFor(job);
  if (!method) return passOn(job);
  throughStages(job, method).catch(job.connection.onError);
  return job.taken.promise;
}

/** Passes on a request that the stages have no part in, and its response. */
function passOn(job: Job): Promise<void> {
  const { connection } = job;
  const { method, params } = job.request;
  return job.forward((response, extra) => {
    job.end();
    if (method === "initialize" && response.result) connection.noteHandshake(params, response.result);
    const advertises =
      (method === "initialize" || method === "server/discover") && connection.servesResources;
    return connection.toCaller(advertises ? withResources(response) : concealed(response, job), extra);
  });
}

function concealed(response: Message, { request, connection }: Job): Message {
  const hasTask = request.method.startsWith("tasks/") || isPending(response.result as Outcome);
  return hasTask ? concealInTasks(connection.stages, response) : response;
}

function withResources(response: Message): Message {
  const capabilities = response.result?.capabilities;
  if (!isRecord(capabilities) || capabilities.resources) return response;
  return { ...response, result: { ...response.result, capabilities: { ...capabilities, resources: {} } } };
}

async function throughStages(job: Job, method: Method): Promise<void> {
  const { request, extra, connection } = job;
  const caller = connection.callerOf(request, extra);
  job.state = connection.stateFor(caller, extra, (params) => job.listPage(params));
  job.state.makeAbortable();

  let response: Message;
  try {
    const answer = await method(job, job.state);
    const result = isStateless(caller.protocolVersion) ? withRequiredFields(request.method, answer) : answer;
    const inner = job.latest?.response;
    response = inner && inner.result === result ? inner : { jsonrpc: "2.0", id: request.id, result };
  } catch (error) {
    // The transport would not take the request. The SDK gets that very error, to authorise or reconnect by.
    if (connection.side === "client" && !job.wasSent && !(error instanceof RpcError)) {
      job.taken.reject(error);
      return job.abort(error, "none");
    }
    response =
      job.latest && error === job.latest.error ? job.latest.response : failureResponse(request.id, error);
  }
  try {
    if (job.end()) await connection.toCaller(concealed(response, job), job.latest?.extra);
  } catch (error) {
    await respondUnsent(job, response, error).catch(connection.onError);
  }
  job.settle();
}

const CACHEABLE = ["tools/list", "resources/list", "resources/templates/list", "resources/read"];

/** Adds what the stateless era requires of a result. */
function withRequiredFields(method: string, result: Fields): Fields {
  if (!isRecord(result)) return result;
  const cacheable = CACHEABLE.includes(method) && (result.resultType ?? "complete") === "complete";
  const required = { resultType: "complete", ...(cacheable && { ttlMs: 0, cacheScope: "private" }) };
  const missing = Object.entries(required).filter(([key]) => result[key] === undefined);
  return missing.length > 0 ? { ...result, ...Object.fromEntries(missing) } : result;
}

/** A stage may have made something that can't be serialised, and silence would look as if nothing had run. */
async function respondUnsent(job: Job, response: Message, error: unknown): Promise<void> {
  const { request, connection } = job;
  connection.onError(error);
  if (connection.side === "client" || response === job.latest?.response) return;
  const message = "The request was served, but its result could not be sent";
  await connection.toCaller(errorResponse(request.id, INTERNAL_ERROR, message));
}
