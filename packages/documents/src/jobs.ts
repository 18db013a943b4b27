// The jobs that are sent to the worker threads that read files, their results, and a few helpers that all the
// format readers share.
import type { ImageLimits } from "@toolpipe/core/internal";

/** A job that asks for a file's text. */
export interface TextJob {
  format: "pdf" | "office";
  bytes: Uint8Array;
  /**
   * Whether the file's MIME type or name claims a supported Office format. If so, a file that can't be opened
   * is reported as corrupt, and not passed as some other kind.
   */
  claimsOffice: boolean;
  maxBytes: number;
  /** When the PDF reader must stop and return the pages that it has, in milliseconds since 1970. */
  stopAt: number;
}

/** A job that asks for one page of a PDF as a picture. `page` counts from 1. */
export interface PictureJob {
  format: "picture";
  bytes: Uint8Array;
  page: number;
  limits: ImageLimits;
}

/** The text of one page, slide or sheet. */
export interface DocumentPage {
  /** Such as "Page 2 of 9". */
  heading: string;
  text: string;
}

/**
 * Why a file could not be read or drawn. The model reads the phrase after "no text could be read, as" or the
 * like.
 */
export interface DocumentFailure {
  failure: string;
}

export interface FileText {
  text: string | DocumentPage[];
  /** Phrases for the note to the model, which say what the text omits and how to interpret it. */
  remarks: string[];
}

/** The result of a `TextJob`: the file's text, or the reason why there is none. */
export type ExtractionResult =
  | ((FileText | DocumentFailure) & {
      /**
       * Set for a PDF whose pages can be drawn: the page to suggest as a picture, such as the first that has
       * no text.
       */
      pageToShow?: number;
    })
  /** The file is not of a kind that is read, and stays in the result unchanged. */
  | undefined;

/** The result of a `PictureJob`: an image file of the page. */
export interface PagePicture {
  data: Uint8Array;
  mimeType: string;
  pageCount: number;
  /** The page's text, so that it can be checked for secrets before the picture is shown. */
  text: string;
  remarks: string[];
}

/** The most characters that one file's text may have. */
export const MAX_TEXT_LENGTH = 2 ** 26;

export const LOCKED: DocumentFailure = { failure: "it is locked with a password" };
export const CORRUPT: DocumentFailure = { failure: "it is corrupt or cut off" };
export const TOO_LONG: DocumentFailure = {
  failure: `its text is over the limit of ${MAX_TEXT_LENGTH} characters`,
};

/**
 * Thrown anywhere inside a format reader to stop reading the file. The worker catches it, and returns its
 * `outcome`.
 */
export class UnreadableFileError extends Error {
  constructor(readonly outcome: DocumentFailure) {
    super(outcome.failure);
  }
}

/**
 * Runs `read`, and returns `undefined` if it throws, which is taken to mean corrupt input. An
 * `UnreadableFileError` or an exhausted memory is rethrown, so that it ends the reading of the whole file.
 */
export function unlessCorrupt<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    // The worker reports a `RangeError` or a WebAssembly `RuntimeError` as a lack of memory.
    if ([UnreadableFileError, RangeError, WebAssembly.RuntimeError].some((kind) => error instanceof kind))
      throw error;
    return undefined;
  }
}

const MAX_LISTED = 10;

/** Joins the first few items with commas and counts the rest, since a note to the model has to stay short. */
export function shortList(items: (string | number)[]): string {
  const more = items.length > MAX_LISTED ? ` and ${items.length - MAX_LISTED} more` : "";
  return items.slice(0, MAX_LISTED).join(", ") + more;
}

/**
 * Keeps the arguments that are non-empty strings, so that a list of remarks can be written as `condition &&
 * "remark"`.
 */
export const nonEmpty = (...remarks: (string | false | undefined)[]): string[] =>
  remarks.filter((remark): remark is string => !!remark);
