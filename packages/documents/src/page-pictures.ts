// Lets a model see a scan or a chart in a PDF. When `read_result` (the tool that `budget` adds) is called
// with the id of a stored PDF and a page number, this code returns that page as a picture.
import type { Context, ToolResult } from "@toolpipe/core";
import {
  type EntryPageHandler,
  encodeBase64,
  type ImageLimits,
  imageLimitsFor,
  readerForStore,
  type StoredResultReader,
  withReaderCall,
} from "@toolpipe/core/internal";
import { addedText, concealed, errorResult } from "@toolpipe/core/kit";
import type { DocumentFailure, PagePicture } from "./jobs.js";
import type { DocumentTextSettings } from "./options.js";
import { workers } from "./workers.js";

/**
 * The limits that a page's picture must meet, or `undefined` if neither a PNG nor a JPEG can reach the model.
 */
function pictureLimits(reader: StoredResultReader, context: Context): ImageLimits | undefined {
  const limits = imageLimitsFor(reader, context);
  return limits?.mimeTypes.some((type) => type === "image/png" || type === "image/jpeg") ? limits : undefined;
}

/**
 * The `read_result` tool that can return a stored PDF's pages as pictures, if the pipeline has one on the
 * same store.
 */
export function pictureReader(
  { store }: DocumentTextSettings,
  context: Context,
): StoredResultReader | undefined {
  const reader = store && readerForStore(store, context);
  return reader && pictureLimits(reader, context) && reader;
}

/**
 * Handles a `read_result` call for a stored PDF. Returns the page as a picture, with a note that names the
 * call for the next page.
 */
export async function servePicture(
  { reader, entry, id, page = 1 }: Parameters<EntryPageHandler>[0],
  { timeoutMs, maxBytes }: DocumentTextSettings,
  context: Context,
): Promise<ToolResult> {
  const refused = ({ failure }: DocumentFailure): ToolResult =>
    errorResult(`The page could not be drawn, as ${failure}.`);
  const limits = pictureLimits(reader, context);
  if (!limits) return refused({ failure: "no picture is accepted here" });
  if (entry.data.length > maxBytes)
    return refused({ failure: `the PDF is over the limit of ${maxBytes} bytes` });
  const outcome = await workers.run(
    { format: "picture", bytes: new Uint8Array(entry.data), page, limits },
    { timeoutMs, signal: context.signal, caller: context.callerKey },
  );
  const picture = ("value" in outcome ? outcome.value : outcome) as PagePicture | DocumentFailure;
  if ("failure" in picture) return refused(picture);
  const { data, mimeType, pageCount, text, remarks } = picture;
  // Check for secrets again: if the time limit cut the first reading short, the later pages were stored
  // unchecked.
  if (concealed(context, text) !== text) return refused({ failure: "it holds a secret" });
  const next =
    page < pageCount ? `For the next, call ${reader.call(id, { page: page + 1 })}` : "This is the last.";
  const note = addedText(
    `[${[`Page ${page} of ${pageCount}, as a picture`, ...remarks].join("; ")}. ${next}]`,
  );
  return withReaderCall(
    { content: [{ type: "image", data: encodeBase64(data), mimeType }, note] },
    reader.tool,
    id,
  );
}
