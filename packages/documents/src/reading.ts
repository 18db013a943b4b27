// What is asked of a reader in the worker thread, and what comes back.
import type { ImageLimits } from "@toolpipe/core/internal";

export interface TextJob {
  format: "pdf" | "office";
  bytes: Uint8Array;
  /** Whether its label or its name says that it is an Office file of a kind that is read. */
  claimsOffice: boolean;
  maxBytes: number;
  /** When a reader of many pages is to stop and give what it has, as `Date.now()` tells the time. */
  stopAt: number;
}

/** Asks for one page of a PDF, from 1, as a picture. */
export interface PictureJob {
  format: "picture";
  bytes: Uint8Array;
  page: number;
  limits: ImageLimits;
}

export interface Page {
  /** Such as "Page 2 of 9". */
  heading: string;
  text: string;
}

/** Why a file gives nothing, in words that can follow "as". */
export interface Failure {
  failure: string;
}

export interface FileText {
  text: string | Page[];
  /** What the text lacks, and how to understand it. */
  remarks: string[];
}

export type Reading =
  | ((FileText | Failure) & {
      /** For a PDF that can be drawn: the page that is most worth a look. */
      pageToShow?: number;
    })
  /** It is some other kind of file. */
  | undefined;

export interface Picture {
  data: Uint8Array;
  mimeType: string;
  pageCount: number;
  /** The page's text, which is checked for secrets. */
  text: string;
  remarks: string[];
}

/** The most characters of one file's text. */
export const MAX_TEXT_LENGTH = 2 ** 26;

export const LOCKED: Failure = { failure: "it is locked with a password" };
export const CORRUPT: Failure = { failure: "it is corrupt or cut off" };
export const TOO_LONG: Failure = { failure: `its text is over the limit of ${MAX_TEXT_LENGTH} characters` };

/** Ends a reading from deep inside a reader. */
export class Unreadable extends Error {
  constructor(readonly outcome: Failure) {
    super(outcome.failure);
  }
}

/** What `read` gives, or `undefined` if it stumbles over its input. A limit that it meets ends the whole reading. */
export function unlessCorrupt<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    // The worker reports the last two as a lack of memory.
    if ([Unreadable, RangeError, WebAssembly.RuntimeError].some((kind) => error instanceof kind)) throw error;
    return undefined;
  }
}

const MAX_NAMED = 10;

/** A list for a note, which has to stay short. */
export function someOf(items: (string | number)[]): string {
  const more = items.length > MAX_NAMED ? ` and ${items.length - MAX_NAMED} more` : "";
  return items.slice(0, MAX_NAMED).join(", ") + more;
}

/** The remarks that apply, of some that each have a condition. */
export const said = (...remarks: (string | false | undefined)[]): string[] =>
  remarks.filter((remark): remark is string => !!remark);
