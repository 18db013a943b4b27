// `read_result` with the id of a stored PDF gives one of its pages as a picture, for a scan or a chart.
import type { Context, ToolResult } from "@toolpipe/core";
import {
  encodeBase64,
  type ImageLimits,
  imageLimitsFor,
  type PageServer,
  type Reader,
  readerOn,
  withReaderCall,
} from "@toolpipe/core/internal";
import { addedText, concealed, errorResult } from "@toolpipe/core/kit";
import type { Settings } from "./options.js";
import type { Failure, Picture } from "./reading.js";
import { workers } from "./workers.js";

/** `undefined` if the reader can be shown no picture that is made here. */
function limitsFor(reader: Reader, context: Context): ImageLimits | undefined {
  const limits = imageLimitsFor(reader, context);
  return limits?.mimeTypes.some((type) => type === "image/png" || type === "image/jpeg") ? limits : undefined;
}

/** The tool that gives a stored PDF's pages as pictures, if the pipeline has one. */
export function pictureReader({ store }: Settings, context: Context): Reader | undefined {
  const reader = store && readerOn(store, context);
  return reader && limitsFor(reader, context) && reader;
}

export async function servePicture(
  { reader, entry, id, page = 1 }: Parameters<PageServer>[0],
  { timeoutMs, maxBytes }: Settings,
  context: Context,
): Promise<ToolResult> {
  const refused = ({ failure }: Failure): ToolResult =>
    errorResult(`The page could not be drawn, as ${failure}.`);
  const limits = limitsFor(reader, context);
  if (!limits) return refused({ failure: "no picture is accepted here" });
  if (entry.data.length > maxBytes)
    return refused({ failure: `the PDF is over the limit of ${maxBytes} bytes` });
  const outcome = await workers.run(
    { format: "picture", bytes: new Uint8Array(entry.data), page, limits },
    { timeoutMs, signal: context.signal, caller: context.callerKey },
  );
  const picture = ("value" in outcome ? outcome.value : outcome) as Picture | Failure;
  if ("failure" in picture) return refused(picture);
  const { data, mimeType, pageCount, text, remarks } = picture;
  // A PDF that was too long for the time limit is stored with pages that nobody has checked.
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
