// Lets a stage find out what the other stages of its pipeline offer for stored data: the "reader" tool
// (`read_result`), the limits for images, and the store for references. The hooks are in
// `contract/reader.ts`.

import { IMAGE_LIMITS_HOOK, READER_HOOK, REFERENCES_HOOK } from "../contract/marks.js";
import type { Context } from "../contract/middleware.js";
import type { EntryPageHandler, ImageLimits, StoredResultReader } from "../contract/reader.js";
import type { Store } from "../contract/store.js";
import { essenceOf } from "../payload/mime.js";
import { middlewareOfPipeline } from "./context.js";

/** As base64, this size is within the 5 MB that model APIs accept for one image. */
const MAX_IMAGE_BYTES = 3 * 2 ** 20;
/** The bytes reserved for the text that accompanies an image in a result. */
const NOTE_BYTES = 2000;

export const IMAGE_ENCODINGS = ["image/png", "image/jpeg", "image/webp"];

/** The tool that reads this store, if the pipeline has one whose caller can be shown an image. */
export function readerForStore(store: Store, context: Context): StoredResultReader | undefined {
  return middlewareOfPipeline(context)
    .map((stage) => stage[READER_HOOK]?.(context))
    .find((reader) => reader?.store === store);
}

/**
 * The limits for an image in a result of the reader: the strictest of the reader's own and those of every
 * `mediaGate`. Returns `undefined` if no image could fit them.
 */
export function imageLimitsFor(reader: StoredResultReader, context: Context): ImageLimits | undefined {
  const gates = middlewareOfPipeline(context).flatMap((stage) => stage[IMAGE_LIMITS_HOOK]?.(context) ?? []);
  const maxBytes = Math.min(
    MAX_IMAGE_BYTES,
    imageBytesIn(reader.maxBytes),
    ...gates.map((gate) => gate.maxBytes),
  );
  const maxDimension = Math.min(...gates.map((gate) => gate.maxDimension));
  const mimeTypes = IMAGE_ENCODINGS.filter((type) => gates.every((gate) => gate.mimeTypes.includes(type)));
  return maxBytes > 0 && mimeTypes.length > 0 ? { maxBytes, maxDimension, mimeTypes } : undefined;
}

/**
 * The size in bytes of the largest image that fits, as base64 and with its note, in a result of
 * `resultBytes`.
 */
export function imageBytesIn(resultBytes: number): number {
  return Math.floor((resultBytes - NOTE_BYTES) / 4) * 3;
}

/** Whether a `read_result` call asks for a page of a stored PDF, which `documentText` renders. */
export function asksForPdfPage({ entry, page }: Parameters<EntryPageHandler>[0]): boolean {
  return page !== undefined && essenceOf(entry.mimeType) === "application/pdf";
}

/** The store whose entries this call's arguments may refer to, if the pipeline has `references`. */
export function referencedStore(context: Context): Store | undefined {
  return middlewareOfPipeline(context)
    .map((stage) => stage[REFERENCES_HOOK]?.(context))
    .find(Boolean);
}
