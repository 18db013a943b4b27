// Finds documents (PDF, Office and text files) that a tool has put into its text as base64, which a model
// can't read. Each is moved to a block of its own, so that a later stage can extract its text.

import {
  beginsAsText,
  decodeHead,
  liftFromTexts,
  MIN_INLINE_LENGTH,
  mayBeOfficeFile,
  type Payload,
  type ResultHook,
} from "@toolpipe/core/internal";
import { blocksOf, explain, textOf } from "@toolpipe/core/kit";

/**
 * The shortest base64 that is considered, in characters. Even a PDF with one line of text is longer than
 * this.
 */
const MIN_FILE_LENGTH = 400;

const isPdfOrOfficeFile = ({ mimeType, data }: Payload): boolean =>
  mimeType === "application/pdf" || mayBeOfficeFile(data);

/**
 * Whether base64 holds a text file. A cursor or a token may be the base64 of a text too, and has to stay as
 * it is so that the model can pass it back. Unlike a file, it is usually short, and its decoded text has no
 * line breaks.
 */
function isTextFile({ data }: Payload): boolean {
  const head = decodeHead(data, 1024);
  return data.length >= MIN_INLINE_LENGTH && head.includes("\n") && beginsAsText(head);
}

export const isDocument = (payload: Payload | undefined): boolean =>
  payload?.type === "resource" && (isPdfOrOfficeFile(payload) || isTextFile(payload));

/** Moves each base64 document from a text block to a block of its own, and leaves a placeholder. */
export const liftFiles: ResultHook = (result, context) => {
  // If a whole block is the base64 of a text, the tool was probably asked to encode that text, so it stays.
  const isWholeText = ({ data }: Payload): boolean =>
    !!blocksOf(result)?.some((block) => textOf(block) === data);
  const wanted = (payload: Payload): boolean =>
    isDocument(payload) && (isPdfOrOfficeFile(payload) || !isWholeText(payload));
  const lifted = liftFromTexts(result, { wanted, minLength: MIN_FILE_LENGTH, minInline: MIN_INLINE_LENGTH });
  if (lifted !== result) explain(context, "a model can't read a file that is base64 in a text");
  return lifted;
};
