import { LINK_KEY } from "../contract/marks.js";
import type { ReadResourceResult } from "../contract/mcp.js";
import type { Middleware } from "../contract/middleware.js";
import type { Store, StoreEntry } from "../contract/store.js";
import { isRecord } from "../json/values.js";
import { encodeBase64 } from "../payload/base64.js";
import { INTERNAL_ERROR, INVALID_PARAMS } from "../protocol/jsonrpc.js";
import { RpcError, resourceNotFoundCode } from "../protocol/rpc-error.js";
import { fetchOffloaded, whyUnreadable } from "./offload.js";
import { PART_BYTES, parseStoreUri } from "./uri.js";

/** An error about a store's link. */
export function linkError(code: number, message: string, uri: string, reason: string): RpcError {
  return new RpcError(code, message, { uri, [LINK_KEY]: reason });
}

/** The hook that serves a store's links through `resources/read`, whole or with `?part=N`. */
export function serveOffloaded(store: Store): NonNullable<Middleware["readResource"]> {
  return async (params, next, context) => {
    const { uri } = params;
    const wanted = parseStoreUri(uri);
    if (!wanted) return next(params);
    const fetchEntry = () => fetchOffloaded(store, wanted.id, context);
    // Only a budget answers a query.
    const found = wanted.query === undefined ? await fetchEntry() : undefined;
    if (found && "data" in found) return contentsOf(found, uri, wanted.part);
    // The link may be that of another store, in a stage or a server further in.
    return next(params).catch(async (error: unknown) => {
      const isExplained = !(error instanceof RpcError) || (isRecord(error.data) && LINK_KEY in error.data);
      const entry = wanted.query === undefined ? found : !isExplained && (await fetchEntry());
      if (entry && "failure" in entry)
        throw linkError(INTERNAL_ERROR, whyUnreadable("The link", entry), uri, "unavailable");
      if (entry)
        throw linkError(INVALID_PARAMS, "The link takes no query but ?part=N, from 1", uri, "bad-query");
      if (isExplained) throw error;
      const message = "The link has expired, or was never made for this caller";
      throw linkError(resourceNotFoundCode(context.protocolVersion), message, uri, "unknown");
    });
  };
}

function contentsOf(
  { data, mimeType }: StoreEntry,
  uri: string,
  part: number | undefined,
): ReadResourceResult {
  if (part === undefined) return { contents: [{ uri, mimeType, blob: encodeBase64(data) }] };
  const bytes = data.subarray((part - 1) * PART_BYTES, part * PART_BYTES);
  if (bytes.length === 0)
    throw linkError(INVALID_PARAMS, `The resource has no part ${part}`, uri, "no-such-part");
  return { contents: [{ uri, mimeType: "application/octet-stream", blob: encodeBase64(bytes) }] };
}
