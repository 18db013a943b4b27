// Detects one file's format and extracts its text. A text file is decoded here. A PDF or an Office file is
// sent to a worker thread.

import { legacyHookDecode, normalizeEncoding } from "@exodus/bytes/encoding.js";
import type { RequestContext } from "@toolpipe/core";
import { beginsAsText, charsetOf, decodeBase64, decodeHead, essenceOf } from "@toolpipe/core/internal";
import { mimeTypeOf } from "@toolpipe/core/kit";
import type { ExtractionResult, TextJob } from "./jobs.js";
import type { DocumentTextSettings, FileInResult } from "./options.js";
import { workers } from "./workers.js";

const OFFICE_TYPE =
  /^application\/vnd\.(?:openxmlformats-officedocument\.|ms-(?:word|excel|powerpoint)\.\w+\.macroenabled|oasis\.opendocument\.spreadsheet)/;
const OFFICE_NAME = /\.(?:(?:doc|xls|ppt)[xm]|ods)$/i;
/**
 * The first bytes of a zip archive, and of a compound file, which is the container of the older Office
 * formats.
 */
const CONTAINER_SIGNATURES = ["PK\x03\x04", "\xd0\xcf\x11\xe0"];
/**
 * After this fraction of the remaining time, the PDF reader stops and returns the pages that it has read so
 * far.
 */
const STOP_FRACTION = 0.8;

/**
 * Extracts a file's text, and chooses the format mainly by the file's first bytes. Returns `undefined` for a
 * kind of file that is not read, which includes text files unless `readsText` is set.
 *
 * `time.leftMs` is the time that remains for all of the result's files. This function subtracts the time that
 * it uses.
 */
export async function readFile(
  file: FileInResult,
  settings: DocumentTextSettings,
  time: { leftMs: number },
  { signal, callerKey: caller }: RequestContext,
  { readsText }: { readsText: boolean },
): Promise<ExtractionResult> {
  const { maxBytes, timeoutMs } = settings;
  const head = decodeHead(file.data, 1024);
  const type = essenceOf(mimeTypeOf(file.data, file.mimeType) ?? "");
  const claimsOffice = OFFICE_TYPE.test(type) || OFFICE_NAME.test(file.uri ?? "");
  if (/^(?:image|audio|video|font)\//.test(type)) return undefined;
  const claimsPdf = type.endsWith("pdf");
  const isContainer = CONTAINER_SIGNATURES.some((start) => head.startsWith(start));
  // A text, such as an error page, may carry the MIME type of the file that was requested. But a real PDF may
  // have some bytes before its header, and so look like text.
  const isText = !(claimsPdf && head.includes("%PDF-")) && !isContainer && beginsAsText(head, file.mimeType);
  const format = isText ? undefined : isContainer || claimsOffice ? "office" : claimsPdf ? "pdf" : undefined;
  if (!format && !(isText && readsText)) return undefined;
  // Base64 has three bytes in four characters, and up to two of those bytes are padding.
  if (file.data.length * 0.75 > maxBytes + 2) {
    // An archive that doesn't claim to be an Office file may be any zip, so it gets no note.
    return format === "office" && !claimsOffice
      ? undefined
      : { failure: `it is over the limit of ${maxBytes} bytes` };
  }
  const bytes = decodeBase64(file.data);
  if (!bytes) return format && { failure: "its data is not base64" };
  if (!format) return decodeTextFile(bytes, file.mimeType);
  if (bytes.length === 0) return { failure: "it is empty" };

  const left = time.leftMs;
  const timedOut = { failure: `the result's files ran past the time limit of ${timeoutMs / 1000} s` };
  if (left <= 0) return timedOut;
  // Copy the bytes. A small Buffer is a view of a pool with other data, all of which would be sent to the
  // worker.
  // `stopAt` is set in `onStart`.
  const job: TextJob = { format, bytes: new Uint8Array(bytes), claimsOffice, maxBytes, stopAt: 0 };
  // The clock starts when a worker takes the job, since the time in the queue doesn't depend on the file.
  let start: number | undefined;
  const onStart = (): void => {
    start = Date.now();
    job.stopAt = start + left * STOP_FRACTION;
  };
  const outcome = await workers.run(job, { timeoutMs: left, signal, caller, onStart });
  if (start !== undefined) time.leftMs -= Date.now() - start;
  return "value" in outcome
    ? (outcome.value as ExtractionResult)
    : outcome.cause === "time"
      ? timedOut
      : { failure: outcome.failure };
}

/**
 * Decodes a text file by its byte order mark, or else by the charset in its MIME type, or else as UTF-8.
 * Bytes that can't be decoded become U+FFFD, and a remark counts them.
 */
function decodeTextFile(bytes: Uint8Array, mimeType = ""): ExtractionResult {
  const encoding = normalizeEncoding(charsetOf(mimeType)) ?? "utf-8";
  const text = legacyHookDecode(bytes, encoding);
  const undecoded = text.length - text.replaceAll("\ufffd", "").length;
  const remark = `${undecoded} characters are not ${encoding}, and stand as \ufffd; a file's type has to name its charset`;
  return { text, remarks: undecoded > 0 ? [remark] : [] };
}
