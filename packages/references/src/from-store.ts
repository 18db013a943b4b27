// Resolves a `toolpipe://store/` reference to the content of that store entry, which is either a whole tool
// result or a file. An entry that differs from what the tool sent is refused, since a tool that writes it
// back would damage the original.

import type { Context, Store, StoreEntry, ToolResult } from "@toolpipe/core";
import {
  DAMAGED,
  encodeBase64,
  fetchOffloaded,
  innerDepthOf,
  isAsSent,
  isMarkedAsChanged,
  isOwnEntry,
  middlewareOfPipeline,
  parseResult,
  RESULT_TYPE,
  SLICER_HOOK,
  segmentsOf,
  storeIdOf,
  textAsSent,
  whyUnreadable,
} from "@toolpipe/core/internal";
import type { ParsedReference } from "./address.js";
import { type ReferenceContent, type ReferenceRefusal, textOrBase64, tooLarge } from "./content.js";

type StoreReference = Extract<ParsedReference, { id: string }>;

const UNKNOWN = {
  refusal: "That id has expired, is another caller's, or is not in this server's store.",
  isUnknown: true,
};

const CHANGED = {
  refusal:
    "That entry is not what a tool sent: it was redacted or converted, has placeholders, or is the answer to a query. " +
    "Written back, it could damage the original. If its note names the original, refer to that, and put a query in the reference itself.",
};

/** Returns the content for a reference to one of the caller's entries, or the reason for refusing it. */
export async function fromStore(
  reference: StoreReference,
  { store, maxBytes }: { store: Store; maxBytes: number },
  context: Context,
): Promise<ReferenceContent | ReferenceRefusal> {
  const entry = await fetchOffloaded(store, storeIdOf(reference.id), context);
  if (!entry) return UNKNOWN;
  if ("failure" in entry) return { refusal: `${whyUnreadable("That entry", entry)}.` };
  if (entry.mimeType !== RESULT_TYPE) return fromStoredFile(entry, reference, maxBytes);
  const result = parseResult(entry.data);
  if (!result) return { refusal: `${whyUnreadable("That entry", DAMAGED)}.` };
  const content = await fromStoredResult(result, reference, context);
  if ("refusal" in content || !reference.asBase64) return content;
  return { ...content, text: encodeBase64(new TextEncoder().encode(content.text)) };
}

/** Returns a stored file as base64, or as text if its type is `text/plain`. */
function fromStoredFile(
  entry: StoreEntry,
  reference: StoreReference,
  maxBytes: number,
): ReferenceContent | ReferenceRefusal {
  // toolpipe made this entry for its own use, as it does the layout of an image's tiles.
  if (isOwnEntry(entry))
    return {
      refusal: "That id is neither a result's nor a file's. Refer to the original that its note names.",
    };
  if (isMarkedAsChanged(entry)) return CHANGED;
  if (asksForPart(reference)) return { refusal: "That id is a file's, which takes no query but ?as=base64." };
  if (entry.data.length > maxBytes) return tooLarge(maxBytes);
  // A string that was too long for one message is stored as `text/plain`, and has to come back as that
  // string.
  const isText = entry.mimeType === "text/plain" && !reference.asBase64;
  return { text: isText ? textOrBase64(entry.data) : encodeBase64(entry.data) };
}

/**
 * Whether the reference asks for less than the whole entry: it has a query, or its id has the suffix that
 * selects a text nested in the entry.
 */
function asksForPart({ id, query }: StoreReference): boolean {
  return query !== undefined || innerDepthOf(id) > 0;
}

/** Returns the text of a stored result, or the slice of it that the reference's query selects. */
async function fromStoredResult(
  result: ToolResult,
  reference: StoreReference,
  context: Context,
): Promise<ReferenceContent | ReferenceRefusal> {
  const segments = segmentsOf(result);
  if (!isAsSent(result, segments)) return CHANGED;
  if (!asksForPart(reference)) return { text: textAsSent(segments) };
  // Queries are run by `budget`, which offers them to the other stages of its pipeline through this hook.
  const slice = middlewareOfPipeline(context)
    .map((stage) => stage[SLICER_HOOK]?.(context))
    .find(Boolean);
  if (slice) return slice({ result, id: reference.id, query: reference.query }, context);
  return {
    refusal:
      "Only a whole result can be passed here: a part needs budget() or forHost() in this server's pipeline.",
  };
}
