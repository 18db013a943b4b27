// The `toolpipe://store/ID` links that replace data which was moved to a store: their URIs, storing an
// original with a link, and serving `resources/read` for a link.

import { LINK_KEY } from "../contract/marks.js";
import type { Annotations, ContentBlock, ReadResourceResult } from "../contract/mcp.js";
import type { Middleware, RequestContext } from "../contract/middleware.js";
import type { Store, StoreEntry } from "../contract/store.js";
import { isRecord } from "../json/values.js";
import { encodeBase64 } from "../payload/base64.js";
import { beginsAsText } from "../payload/mime.js";
import { addedText } from "../protocol/blocks.js";
import { INTERNAL_ERROR, INVALID_PARAMS } from "../protocol/jsonrpc.js";
import { hasBlockType } from "../protocol/protocol-version.js";
import { RpcError, resourceNotFoundCode } from "../protocol/rpc-error.js";
import { markedAsChanged, typeWithoutMark, wasRedacted } from "./as-sent.js";
import { fetchOffloaded, offload, whyUnreadable } from "./offload.js";
import { isOwnEntry } from "./result-entry.js";

const PREFIX = "toolpipe://store/";

/** Matches the store links in a text, and captures each `id`. */
export const STORE_LINKS = new RegExp(String.raw`${PREFIX}(?<id>[\w.~%-]*[\w-])`, "g");

/**
 * The size of one `?part=N` of a large entry. As base64, it is below the 10 MiB at which SDK clients close
 * the connection.
 */
const PART_BYTES = 6 * 2 ** 20;

export function storeUri(id: string): string {
  return PREFIX + id;
}

/**
 * Parses a store link into the entry's id and either a `part` (from 1) or any other `query`. Returns
 * `undefined` for any other URI.
 */
export function parseStoreUri(uri: string): { id: string; part?: number; query?: string } | undefined {
  if (!uri.startsWith(PREFIX)) return undefined;
  const [, id = "", query] = /^([^?]*)\??(.+)?$/s.exec(uri.slice(PREFIX.length)) ?? [];
  const [, part] = /^part=([1-9]\d*)$/.exec(query ?? "") ?? [];
  return part === undefined ? { id, query } : { id, part: Number(part) };
}

/**
 * The text that tells a model how to read a large entry in parts; `undefined` if the entry fits in one
 * message.
 */
export function partsAdvice(uri: string, size: number): string | undefined {
  if (size <= PART_BYTES) return undefined;
  const last = Math.ceil(size / PART_BYTES);
  return `[Reading that resource whole may close the connection. Read ${uri}?part=1 to ?part=${last}, and join their bytes.]`;
}

export interface LinkOptions {
  /** The link's name. */
  name: string;
  /** The annotations for the returned blocks, normally those of the block that was removed. */
  annotations?: Annotations;
  /**
   * `false` for a client that can't handle a `resource_link` block. The URI is in `whereabouts` either way.
   * `true` by default.
   */
  links?: boolean;
}

/** What a stage puts in a result in place of an original that it has removed. */
export interface OffloadedOriginal {
  /** A phrase for the placeholder: where the original is, or why it could not be stored. */
  whereabouts: string;
  /**
   * The blocks to put after the placeholder: the link, and how to read an original that is too large for one
   * message.
   */
  blocks: ContentBlock[];
  /** The entry's id, if it was stored. */
  id?: string;
  /** Why the entry was not stored. */
  failure?: string;
}

/**
 * Stores an original for this caller alone, and returns the link and the phrase for its placeholder. A
 * missing or failing store is described in that phrase. The stage should declare `stores: true`, or this
 * throws where it would store a result before `redact` has seen it.
 */
export async function offloadWithLink(
  store: Store | undefined,
  entry: StoreEntry,
  { name, annotations, links = true }: LinkOptions,
  context: RequestContext,
): Promise<OffloadedOriginal> {
  const kept = store
    ? await offload(store, mayBeRedacted(entry, context) ? markedAsChanged(entry) : entry, context)
    : { failure: "there is no store" };
  if ("failure" in kept)
    return { ...kept, whereabouts: `the original could not be kept, as ${kept.failure}`, blocks: [] };
  const { id } = kept;
  const uri = storeUri(id);
  const size = entry.data.length;
  const blocks: ContentBlock[] = [];
  if (links && hasBlockType(context.protocolVersion, "resource_link")) {
    blocks.push({ type: "resource_link", uri, name, mimeType: typeWithoutMark(entry), size });
  }
  const advice = partsAdvice(uri, size);
  if (advice) blocks.push(addedText(advice));
  if (annotations) for (const block of blocks) block.annotations = annotations;
  return { id, whereabouts: `the original is the resource ${uri}`, blocks };
}

/**
 * Whether redaction may have changed this entry. It never changes a binary file, and a stored result has its
 * own mark in `_meta`.
 */
function mayBeRedacted(entry: StoreEntry, context: RequestContext): boolean {
  if (!wasRedacted(context) || isOwnEntry(entry)) return false;
  return beginsAsText(String.fromCharCode(...entry.data.subarray(0, 1024)), entry.mimeType);
}

/** Makes the JSON-RPC error for a link that can't be read. `reason` is a code for programs. */
export function linkError(code: number, message: string, uri: string, reason: string): RpcError {
  return new RpcError(code, message, { uri, [LINK_KEY]: reason });
}

/**
 * Returns a `readResource` hook that serves this store's links, whole or in parts of 6 MiB with `?part=N`.
 * Other URIs are passed on.
 */
export function serveOffloaded(store: Store): NonNullable<Middleware["readResource"]> {
  return async (params, next, context) => {
    const { uri } = params;
    const wanted = parseStoreUri(uri);
    if (!wanted) return next(params);
    const fetchEntry = () => fetchOffloaded(store, wanted.id, context);
    // Any other query, such as `?grep=…`, is served only by `budget`.
    const found = wanted.query === undefined ? await fetchEntry() : undefined;
    if (found && "data" in found) return contentsOf(found, uri, wanted.part);
    // The link may belong to another store, in an inner stage or the server. If they fail too, the error is
    // replaced by one that says why, unless it already does.
    return next(params).catch(async (error: unknown) => {
      // An error that is not the server's response, such as an abort, is also left as it is.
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

function contentsOf(entry: StoreEntry, uri: string, part?: number): ReadResourceResult {
  const { data } = entry;
  if (part === undefined)
    return { contents: [{ uri, mimeType: typeWithoutMark(entry), blob: encodeBase64(data) }] };
  const bytes = data.subarray((part - 1) * PART_BYTES, part * PART_BYTES);
  if (bytes.length === 0)
    throw linkError(INVALID_PARAMS, `The resource has no part ${part}`, uri, "no-such-part");
  return { contents: [{ uri, mimeType: "application/octet-stream", blob: encodeBase64(bytes) }] };
}
