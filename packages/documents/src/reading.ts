// What is asked of a reader in the worker thread, and what comes back.

export interface Job {
  format: "pdf" | "office";
  bytes: Uint8Array;
  /** Whether its label or its name says that it is a docx or an xlsx. */
  claimsOffice: boolean;
  maxBytes: number;
  /** When a reader of many pages is to stop and give what it has, as `Date.now()` tells the time. */
  stopAt: number;
}

export interface Page {
  /** Such as "Page 2 of 9". */
  heading: string;
  text: string;
}

export type Reading =
  /** `remarks` say what the text lacks. */
  | { text: string | Page[]; remarks: string[] }
  /** Why there is no text, in words that can follow "as". */
  | { failure: string }
  /** It is some other kind of file. */
  | undefined;

export const LOCKED = { failure: "it is locked with a password" };
export const CORRUPT = { failure: "it is corrupt or cut off" };

/** The most characters of one file's text. */
export const MAX_TEXT_LENGTH = 2 ** 26;
