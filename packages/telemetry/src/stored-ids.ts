// On a server with no login, whoever has the id of a stored result can read it. Traces have many readers, so no id gets into a span.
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

/** OpenTelemetry's own word for what is taken out of a URL. */
const REDACTED = "REDACTED";
/** A model may send anything as an id. One this short is no store's, and taking it out would garble the text. */
const MIN_ID_LENGTH = 8;

/** A resource's URI for a span: less a stored result's id and query, a password, and the content of a `data:` URL. */
export function publicUri(uri: string): string {
  if (parseStoreUri(uri)) return storeUri(REDACTED);
  if (/^data:/i.test(uri)) return `data:${REDACTED}`;
  return uri.replace(/^([a-z][\w+.-]*:\/\/)[^/?#]*@/i, `$1${REDACTED}:${REDACTED}@`);
}

/** The ids that a call gives to the tool that reads stored results, also by way of a gateway's `call_tool`. */
export async function idsAskedFor(context: Context): Promise<unknown[]> {
  const { name, arguments: args } = innermostCall(context.call);
  if (typeof name !== "string" || !isRecord(args) || typeof args.id !== "string") return [];
  // The tools behind a gateway are in no listing, so the usual name counts too.
  const tool = name.endsWith("read_result") || (await context.tool(name));
  return tool === true || (tool && isReader(tool)) ? [args.id, args.diff, args.also].flat() : [];
}

/** The ids that an answer's notes lead to. */
export function idsNoted(answer: Outcome | undefined, call: ToolCall): unknown[] {
  if (!isRecord(answer)) return [];
  const result = answer as ToolResult;
  return [result, unpack(result, call)?.result ?? result].flatMap((each) => readerCallsIn(each)?.ids ?? []);
}

/** A text without these ids, and without those of the links to a store that it has. */
export function withoutIds(text: string, ids: unknown[]): string {
  let rest = text.replace(STORE_LINKS, storeUri(REDACTED));
  // An id may end in the length of page that it asks for, after two tildes.
  for (const id of new Set(ids.map((each) => (typeof each === "string" ? each.split("~~")[0] : ""))))
    if (id && id.length >= MIN_ID_LENGTH) rest = rest.replaceAll(id, REDACTED);
  return rest;
}
