// What a reference to an entry of the store stands for.

import type { Context, Store, StoreEntry, ToolResult } from "@toolpipe/core";
import {
  DAMAGED,
  encodeBase64,
  fetchOffloaded,
  innerDepthOf,
  isAsSent,
  isMarkedAsChanged,
  isOwnEntry,
  middlewareAround,
  parseResult,
  RESULT_TYPE,
  SLICER_HOOK,
  segmentsOf,
  storeIdOf,
  textAsSent,
  whyUnreadable,
} from "@toolpipe/core/internal";
import type { Reference } from "./address.js";
import { type Content, type Refusal, textOrBase64, tooLarge } from "./content.js";

type StoreReference = Extract<Reference, { id: string }>;

const UNKNOWN = {
  refusal: "That id has expired, is another caller's, or is not in this server's store.",
  isUnknown: true,
};

const CHANGED = {
  refusal:
    "That entry is not what a tool sent: it was redacted or converted, has placeholders, or is the answer to a query. " +
    "Written back, it could damage the original. If its note names the original, refer to that, and put a query in the reference itself.",
};

export async function fromStore(
  reference: StoreReference,
  { store, maxBytes }: { store: Store; maxBytes: number },
  context: Context,
): Promise<Content | Refusal> {
  const entry = await fetchOffloaded(store, storeIdOf(reference.id), context);
  if (!entry) return UNKNOWN;
  if ("failure" in entry) return { refusal: `${whyUnreadable("That entry", entry)}.` };
  if (entry.mimeType !== RESULT_TYPE) return fromFile(entry, reference, maxBytes);
  const result = parseResult(entry.data);
  if (!result) return { refusal: `${whyUnreadable("That entry", DAMAGED)}.` };
  const content = await fromResult(result, reference, context);
  if ("refusal" in content || !reference.asBase64) return content;
  return { ...content, text: encodeBase64(new TextEncoder().encode(content.text)) };
}

function fromFile(entry: StoreEntry, reference: StoreReference, maxBytes: number): Content | Refusal {
  if (isOwnEntry(entry))
    return {
      refusal: "That id is neither a result's nor a file's. Refer to the original that its note names.",
    };
  if (isMarkedAsChanged(entry)) return CHANGED;
  if (asksForPart(reference)) return { refusal: "That id is a file's, which takes no query but ?as=base64." };
  if (entry.data.length > maxBytes) return tooLarge(maxBytes);
  // A string that was too long for one message is stored with this type.
  const isText = entry.mimeType === "text/plain" && !reference.asBase64;
  return { text: isText ? textOrBase64(entry.data) : encodeBase64(entry.data) };
}

function asksForPart({ id, query }: StoreReference): boolean {
  return query !== undefined || innerDepthOf(id) > 0;
}

async function fromResult(
  result: ToolResult,
  reference: StoreReference,
  context: Context,
): Promise<Content | Refusal> {
  const segments = segmentsOf(result);
  if (!isAsSent(result, segments)) return CHANGED;
  if (!asksForPart(reference)) return { text: textAsSent(segments) };
  const slice = middlewareAround(context)
    .map((stage) => stage[SLICER_HOOK]?.(context))
    .find(Boolean);
  if (slice) return slice({ result, id: reference.id, query: reference.query }, context);
  return {
    refusal:
      "Only a whole result can be passed here: a part needs budget() or forHost() in this server's pipeline.",
  };
}
