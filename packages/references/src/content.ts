// The two outcomes of resolving a reference (the address of a store entry or file in a tool's arguments), and
// helpers that both kinds of reference share.

import { encodeBase64, tryOr } from "@toolpipe/core/internal";

/** The content that replaces a reference. */
export interface ReferenceContent {
  text: string;
  /** Warnings for the model that the reference's query may not have selected what it seems to. */
  remarks?: string[];
}

/** A reference that can't be resolved. */
export interface ReferenceRefusal {
  /** The reason, which the model reads in the error result. */
  refusal: string;
  /**
   * True if the reference is only unknown here, so that a toolpipe closer to the tool may still resolve it.
   */
  isUnknown?: boolean;
}

export function tooLarge(maxBytes: number): ReferenceRefusal {
  return {
    refusal: `With its content, the references of this call have over the ${maxBytes} bytes that they may have.`,
  };
}

/**
 * Returns bytes as text if they are UTF-8 with no NUL, and as base64 otherwise. A byte order mark is kept, so
 * that the text encodes to the same bytes again.
 */
export function textOrBase64(bytes: Uint8Array): string {
  const decode = (): string => new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  const text = bytes.includes(0) ? undefined : tryOr(decode, undefined);
  // A PDF is a binary file even where all its bytes happen to be ASCII.
  return text === undefined || text.startsWith("%PDF-") ? encodeBase64(bytes) : text;
}
