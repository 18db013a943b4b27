// The links to what is in a store: their URIs, making one for an original, and answering a read of one.

import { LINK_KEY } from "../contract/marks.js";
import type { Annotations, ContentBlock, ReadResourceResult } from "../contract/mcp.js";
import type { Middleware, RequestContext } from "../contract/middleware.js";
import type { Store, StoreEntry } from "../contract/store.js";
import { isRecord } from "../json/values.js";
import { encodeBase64 } from "../payload/base64.js";
import { beginsAsText } from "../payload/mime.js";
import { addedText } from "../protocol/blocks.js";
import { INTERNAL_ERROR, INVALID_PARAMS } from "../protocol/jsonrpc.js";
import { hasBlockType } from "../protocol/revision.js";
import { RpcError, resourceNotFoundCode } from "../protocol/rpc-error.js";
import { markedAsChanged, typeWithoutMark, wasRedacted } from "./as-sent.js";
import { fetchOffloaded, offload, whyUnreadable } from "./offload.js";
import { isOwnEntry } from "./result-entry.js";

const PREFIX = "toolpipe://store/";

/** The links to a store in a text, each with its `id`. */
export const STORE_LINKS = new RegExp(String.raw`${PREFIX}(?<id>[\w.~%-]*[\w-])`, "g");

/** How much of an entry one part has. As base64 it is within the 10 MiB at which SDK clients hang up. */
const PART_BYTES = 6 * 2 ** 20;

export function storeUri(id: string): string {
  return PREFIX + id;
}

/** The entry that a URI names, with a part from 1 or any other `query`; `undefined` if it is no store's URI. */
export function parseStoreUri(uri: string): { id: string; part?: number; query?: string } | undefined {
  if (!uri.startsWith(PREFIX)) return undefined;
  const [, id = "", query] = /^([^?]*)\??(.+)?$/s.exec(uri.slice(PREFIX.length)) ?? [];
  const [, part] = /^part=([1-9]\d*)$/.exec(query ?? "") ?? [];
  return part === undefined ? { id, query } : { id, part: Number(part) };
}

/** Says how to read an entry of this size in parts; `undefined` if one message holds it. */
export function partsAdvice(uri: string, size: number): string | undefined {
  if (size <= PART_BYTES) return undefined;
  const last = Math.ceil(size / PART_BYTES);
  return `[Reading that resource whole may close the connection. Read ${uri}?part=1 to ?part=${last}, and join their bytes.]`;
}

export interface LinkOptions {
  /** The link's name. */
  name: string;
  annotations?: Annotations;
  /** `false` for a reader that can't take a `resource_link`. The URI is in `whereabouts` either way. */
  links?: boolean;
}

/** What a stage has to tell of an original that it took out of a result. */
export interface Offloaded {
  /** For the placeholder: where the original is, or why it is nowhere. */
  whereabouts: string;
  /** To follow the placeholder: the link, and how to read an original that one message can't hold. */
  blocks: ContentBlock[];
  id?: string;
  /** Why there is no id. */
  failure?: string;
}

/** Stores an original, and gives its link and the words for its note. */
export async function offloadWithLink(
  store: Store | undefined,
  entry: StoreEntry,
  { name, annotations, links = true }: LinkOptions,
  context: RequestContext,
): Promise<Offloaded> {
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

/** A redactor changes no binary file, and a result has a mark of its own. */
function mayBeRedacted(entry: StoreEntry, context: RequestContext): boolean {
  if (!wasRedacted(context) || isOwnEntry(entry)) return false;
  return beginsAsText(String.fromCharCode(...entry.data.subarray(0, 1024)), entry.mimeType);
}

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

function contentsOf(entry: StoreEntry, uri: string, part?: number): ReadResourceResult {
  const { data } = entry;
  if (part === undefined)
    return { contents: [{ uri, mimeType: typeWithoutMark(entry), blob: encodeBase64(data) }] };
  const bytes = data.subarray((part - 1) * PART_BYTES, part * PART_BYTES);
  if (bytes.length === 0)
    throw linkError(INVALID_PARAMS, `The resource has no part ${part}`, uri, "no-such-part");
  return { contents: [{ uri, mimeType: "application/octet-stream", blob: encodeBase64(bytes) }] };
}
