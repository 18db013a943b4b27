import type { Outcome } from "../contract/mcp.js";
import { isRecord } from "../json/values.js";
import { INTERNAL_ERROR, type Message } from "../protocol/jsonrpc.js";
import { isPending } from "../protocol/outcome.js";
import { RpcError } from "../protocol/rpc-error.js";
import type { ConnectionState } from "./connection-state.js";
import type { Job } from "./job.js";
import type { Method } from "./methods.js";
import { listPage } from "./own-requests.js";
import { failureResponse, resultResponse } from "./response.js";
import { concealInTasks } from "./tasks.js";

/** Passes on a request that the stages have no part in, and its response. */
export function passOn(job: Job, connection: ConnectionState): Promise<void> {
  const { method, params } = job.request;
  return job.forward((response, extra) => {
    job.end();
    if (method === "initialize" && response.result) connection.noteHandshake(params, response.result);
    const advertises =
      (method === "initialize" || method === "server/discover") && connection.servesResources;
    return connection.toCaller(
      advertises ? withResources(response) : concealed(response, job, connection),
      extra,
    );
  });
}

function concealed(response: Message, { request }: Job, { stages }: ConnectionState): Message {
  const hasTask = request.method.startsWith("tasks/") || isPending(response.result as Outcome);
  return hasTask ? concealInTasks(stages, response) : response;
}

function withResources(response: Message): Message {
  const capabilities = response.result?.capabilities;
  if (!isRecord(capabilities) || capabilities.resources) return response;
  return { ...response, result: { ...response.result, capabilities: { ...capabilities, resources: {} } } };
}

/** Serves a request by way of the stages. */
export async function serve(job: Job, method: Method, connection: ConnectionState): Promise<void> {
  const caller = connection.callerOf(job.request, job.extra);
  const state = connection.stateFor(caller, job.extra, (params) => listPage(job.pending, job, params));
  job.state = state;
  job.onAbort = state.makeAbortable();

  let response: Message;
  try {
    const result = await method(job, state, connection);
    response = resultResponse(job.request, result, job.latest?.response, caller.protocolVersion);
  } catch (error) {
    // The transport would not take the request. The SDK gets that very error, to authorise or reconnect by.
    if (connection.side === "client" && !job.wasSent && !(error instanceof RpcError)) {
      job.taken.reject(error);
      return job.abort(error, "none");
    }
    response =
      job.latest && error === job.latest.error ? job.latest.response : failureResponse(job.request, error);
  }
  try {
    if (job.end()) await connection.toCaller(concealed(response, job, connection), job.latest?.extra);
  } catch (error) {
    await respondUnsent(job, response, error, connection).catch(connection.onError);
  }
  job.settle();
}

/** A stage may have made something that can't be serialised, and silence would look as if nothing had run. */
async function respondUnsent(
  job: Job,
  response: Message,
  error: unknown,
  connection: ConnectionState,
): Promise<void> {
  connection.onError(error);
  if (connection.side === "client" || response === job.latest?.response) return;
  const unsent = new RpcError(INTERNAL_ERROR, "The request was served, but its result could not be sent");
  await connection.toCaller(failureResponse(job.request, unsent));
}
