import { encodeBase64, tryOr } from "@toolpipe/core/internal";

/** What a reference stands for, and where that may not be what it seems. */
export interface Content {
  text: string;
  remarks?: string[];
}

/** Why a reference stands for nothing. If it `isUnknown` here, a hop further in may know it. */
export interface Refusal {
  refusal: string;
  isUnknown?: boolean;
}

export function tooLarge(maxBytes: number): Refusal {
  return {
    refusal: `With its content, the references of this call have over the ${maxBytes} bytes that they may have.`,
  };
}

/** Bytes as text if they are UTF-8, which gives the same bytes again, and as base64 otherwise. */
export function textOrBase64(bytes: Uint8Array): string {
  const decode = (): string => new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  const text = bytes.includes(0) ? undefined : tryOr(decode, undefined);
  // A PDF is a binary file even where all its bytes happen to be ASCII.
  return text === undefined || text.startsWith("%PDF-") ? encodeBase64(bytes) : text;
}
