import { legacyHookDecode, normalizeEncoding } from "@exodus/bytes/encoding.js";
import type { RequestContext } from "@toolpipe/core";
import { beginsAsText, charsetOf, decodeBase64, decodeHead, essenceOf } from "@toolpipe/core/internal";
import { mimeTypeOf } from "@toolpipe/core/kit";
import type { FileInResult, Settings } from "./options.js";
import type { Reading, TextJob } from "./reading.js";
import { workers } from "./workers.js";

const OFFICE_TYPE =
  /^application\/vnd\.(?:openxmlformats-officedocument\.|ms-(?:word|excel|powerpoint)\.\w+\.macroenabled|oasis\.opendocument\.spreadsheet)/;
const OFFICE_NAME = /\.(?:(?:doc|xls|ppt)[xm]|ods)$/i;
/** How a zip archive begins, and how the container of the older Office formats does. */
const CONTAINERS = ["PK\x03\x04", "\xd0\xcf\x11\xe0"];
/** The share of the time limit after which a long PDF gives the pages that it has. */
const STOP_SHARE = 0.8;

/** Reads a file by what its first bytes say that it is. `time` is what the whole result has left, and is reduced. */
export async function readFile(
  file: FileInResult,
  settings: Settings,
  time: { leftMs: number },
  { signal, callerKey: caller }: RequestContext,
  { readsText }: { readsText: boolean },
): Promise<Reading> {
  const { maxBytes, timeoutMs } = settings;
  const head = decodeHead(file.data, 1024);
  const type = essenceOf(mimeTypeOf(file.data, file.mimeType) ?? "");
  const claimsOffice = OFFICE_TYPE.test(type) || OFFICE_NAME.test(file.uri ?? "");
  if (/^(?:image|audio|video|font)\//.test(type)) return undefined;
  const claimsPdf = type.endsWith("pdf");
  const isContainer = CONTAINERS.some((start) => head.startsWith(start));
  // An error page may come with the label of the file that was asked for. A PDF may have some bytes before its header.
  const isText = !(claimsPdf && head.includes("%PDF-")) && !isContainer && beginsAsText(head, file.mimeType);
  const format = isText ? undefined : isContainer || claimsOffice ? "office" : claimsPdf ? "pdf" : undefined;
  if (!format && !(isText && readsText)) return undefined;
  if (file.data.length * 0.75 > maxBytes + 2) {
    return format === "office" && !claimsOffice
      ? undefined
      : { failure: `it is over the limit of ${maxBytes} bytes` };
  }
  const bytes = decodeBase64(file.data);
  if (!bytes) return format && { failure: "its data is not base64" };
  if (!format) return decode(bytes, file.mimeType);
  if (bytes.length === 0) return { failure: "it is empty" };

  const left = time.leftMs;
  const tooLate = { failure: `the result's files ran past the time limit of ${timeoutMs / 1000} s` };
  if (left <= 0) return tooLate;
  // A small Buffer is a view of a pool that other data is in, all of which would be copied to the worker.
  const job: TextJob = { format, bytes: new Uint8Array(bytes), claimsOffice, maxBytes, stopAt: 0 };
  // The wait for a worker is not the file's doing, so it doesn't count.
  let start: number | undefined;
  const onStart = (): void => {
    start = Date.now();
    job.stopAt = start + left * STOP_SHARE;
  };
  const outcome = await workers.run(job, { timeoutMs: left, signal, caller, onStart });
  if (start !== undefined) time.leftMs -= Date.now() - start;
  return "value" in outcome
    ? (outcome.value as Reading)
    : outcome.cause === "time"
      ? tooLate
      : { failure: outcome.failure };
}

/** A byte order mark counts for more than the type's charset. What can't be decoded stands as U+FFFD. */
function decode(bytes: Uint8Array, mimeType = ""): Reading {
  const encoding = normalizeEncoding(charsetOf(mimeType)) ?? "utf-8";
  const text = legacyHookDecode(bytes, encoding);
  const unread = text.length - text.replaceAll("\ufffd", "").length;
  const remark = `${unread} characters are not ${encoding}, and stand as \ufffd; a file's type has to name its charset`;
  return { text, remarks: unread > 0 ? [remark] : [] };
}
