import { isRecord } from "../json/values.js";
import { type Fields, INTERNAL_ERROR, type Message, type Request } from "../protocol/jsonrpc.js";
import { filterMeta, isHopKey } from "../protocol/meta.js";
import { RpcError } from "../protocol/rpc-error.js";
import { type Extra, forNewRequest } from "./extra.js";
import { withoutParamHeaders } from "./param-headers.js";
import type { PendingRequests } from "./pending-requests.js";
import { errorIn, isMethodNotFound } from "./response.js";

// Messages that the pipeline sends inward of its own accord, in the name of the caller that it is serving.

/** How long a listing may hold up the request that needs it. */
const LISTING_TIMEOUT_MS = 15_000;

/** The hop's `_meta` keys that are about one request, not about its sender. */
const REQUEST_KEYS = ["progressToken", "io.modelcontextprotocol/related-task"];

/** Adds the `_meta` by which every message of the stateless era names its sender. */
export function asCaller(served: Request, params: Fields): Fields {
  const meta = served.params?._meta;
  const sender = isRecord(meta)
    ? filterMeta(meta, (key) => isHopKey(key) && !REQUEST_KEYS.includes(key))
    : {};
  if (Object.keys(sender).length === 0) return params;
  return { ...params, _meta: { ...(params._meta as Fields | undefined), ...sender } };
}

/** Asks for one page of tools. Other requests may share it, so it doesn't end with the one that it serves. */
export function listPage(
  pending: PendingRequests,
  served: { request: Request; extra: Extra | undefined },
  params: Fields,
): Promise<Fields> {
  const { id } = served.request;
  const { requestSignal: _, ...extra } = withoutParamHeaders(forNewRequest(served.extra));
  let timer: ReturnType<typeof setTimeout> | undefined;

  return new Promise<Fields>((resolve, reject) => {
    const fail = (error: unknown): void => (isMethodNotFound(error) ? resolve({ tools: [] }) : reject(error));
    const onResponse = (response: Message): void =>
      response.error ? fail(errorIn(response)) : resolve(response.result as Fields);
    const request: Request = {
      jsonrpc: "2.0",
      id,
      method: "tools/list",
      params: asCaller(served.request, params),
    };
    const sent = pending.open(
      request,
      { callerId: id, isUrgent: true, onResponse, onClose: reject },
      { freshId: true },
    );
    const giveUp = (reason: unknown): void => {
      pending.abandon(sent.id);
      fail(reason);
    };
    timer = setTimeout(
      () => giveUp(new RpcError(INTERNAL_ERROR, "tools/list timed out")),
      LISTING_TIMEOUT_MS,
    );
    pending.send(sent, extra)?.catch(giveUp);
  }).finally(() => clearTimeout(timer));
}
