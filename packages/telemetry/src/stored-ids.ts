// Keeps the ids of stored results out of spans. On a server with no login, anyone who has such an id can read
// the result, and many people can read traces.
import type { Context, Outcome, ToolCall, ToolResult } from "@toolpipe/core";
import {
  innermostCall,
  isReader,
  parseStoreUri,
  readerCallsIn,
  STORE_LINKS,
  storeUri,
  unpack,
} from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";

/** The word that OpenTelemetry uses for the parts removed from a URL. */
const REDACTED = "REDACTED";
/**
 * A model may send anything as an id. No store makes an id shorter than this, and replacing so short a string
 * everywhere would garble the text.
 */
const MIN_ID_LENGTH = 8;

/**
 * Makes a resource URI safe for a span. It removes a stored result's id and query, a user name and password,
 * and the content of a `data:` URL.
 */
export function publicUri(uri: string): string {
  if (parseStoreUri(uri)) return storeUri(REDACTED);
  if (/^data:/i.test(uri)) return `data:${REDACTED}`;
  return uri.replace(/^([a-z][\w+.-]*:\/\/)[^/?#]*@/i, `$1${REDACTED}:${REDACTED}@`);
}

/**
 * Returns the ids in a call to `read_result`, the tool that reads stored results. The call may be nested in a
 * gateway's `call_tool`. Any other call has none.
 */
export async function idsAskedFor(context: Context): Promise<unknown[]> {
  const { name, arguments: args } = innermostCall(context.call);
  if (typeof name !== "string" || !isRecord(args) || typeof args.id !== "string") return [];
  // A renamed `read_result` is recognised by its definition. The tools behind a gateway are not listed and
  // have no definition here, so the usual name counts too.
  const tool = name.endsWith("read_result") || (await context.tool(name));
  // `diff` and `also` are the arguments that name further stored results.
  return tool === true || (tool && isReader(tool)) ? [args.id, args.diff, args.also].flat() : [];
}

/**
 * Returns the ids that the notes in a result name, also if a gateway has wrapped that result in an envelope.
 */
export function idsInNotes(response: Outcome | undefined, call: ToolCall): unknown[] {
  if (!isRecord(response)) return [];
  const result = response as ToolResult;
  return [result, unpack(result, call)?.result ?? result].flatMap((each) => readerCallsIn(each)?.ids ?? []);
}

/** Replaces `ids`, and the id in every `toolpipe://store/` link, with "REDACTED". */
export function withoutIds(text: string, ids: unknown[]): string {
  let rest = text.replace(STORE_LINKS, storeUri(REDACTED));
  // An id may end in `~~` and a page length, which is not part of the id in the store.
  for (const id of new Set(ids.map((each) => (typeof each === "string" ? each.split("~~")[0] : ""))))
    if (id && id.length >= MIN_ID_LENGTH) rest = rest.replaceAll(id, REDACTED);
  return rest;
}
