import { Exchange } from "../exchange.js";
import { isRecord } from "../kit/json.js";
import { INTERNAL_ERROR, RpcError } from "../rpc-error.js";
import type { Job } from "./job.js";
import type { Message } from "./jsonrpc.js";
import type { Method } from "./methods.js";
import { listPage } from "./own-requests.js";
import { errorResponse, resultResponse } from "./response.js";
import type { Session } from "./session.js";

/** Passes on a request that the stages have no part in, and its response. */
export function forward(job: Job, session: Session): Promise<void> {
  const { method, params } = job.request;
  return job.forward((response, extra) => {
    job.end();
    if (method === "initialize" && response.result) session.noteHandshake(params, response.result);
    const advertises =
      (method === "initialize" || method === "server/discover") && session.has("readResource");
    return session.toCaller(advertises ? withResources(response) : response, extra);
  });
}

function withResources(response: Message): Message {
  const capabilities = response.result?.capabilities;
  if (!isRecord(capabilities) || capabilities.resources) return response;
  return { ...response, result: { ...response.result, capabilities: { ...capabilities, resources: {} } } };
}

/** Serves a request by way of the stages. */
export async function serve(job: Job, method: Method, session: Session): Promise<void> {
  const caller = session.callerOf(job.request, job.extra);
  const definitions = session.catalog.definitions(caller, (params) => listPage(job.upstream, job, params));
  const exchange = new Exchange(session.stages, caller, definitions);
  job.onAbort = exchange.makeAbortable();

  let response: Message;
  try {
    const result = await method(job, exchange, session);
    response = resultResponse(job.request, result, job.latest?.response, caller.protocolVersion);
  } catch (error) {
    // The transport would not take the request. The SDK gets that very error, to authorise or reconnect by.
    if (session.side === "client" && !job.wasSent && !(error instanceof RpcError)) {
      job.taken.reject(error);
      return job.abort(error, "none");
    }
    response =
      job.latest && error === job.latest.error ? job.latest.response : errorResponse(job.request, error);
  }
  if (job.end()) await respond(job, response, session).catch(session.onError);
  job.settle();
}

async function respond(job: Job, response: Message, session: Session): Promise<void> {
  try {
    await session.toCaller(response, job.latest?.extra);
  } catch (error) {
    if (session.side === "client" || response === job.latest?.response) throw error;
    // A stage may have made something that can't be serialised, and silence would look as if nothing had run.
    session.onError(error);
    const unsent = new RpcError(INTERNAL_ERROR, "The request was served, but its result could not be sent");
    await session.toCaller(errorResponse(job.request, unsent));
  }
}
