// Documents that come as base64 in a tool's text.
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

/** The base64 of a PDF with one line of text is longer than this. */
const SHORTEST_FILE = 400;

const needsReader = ({ mimeType, data }: Payload): boolean =>
  mimeType === "application/pdf" || mayBeOfficeFile(data);

/** A cursor or a token may be the base64 of a text too, and has to be passed back as it is. Unlike a file, it has no lines. */
function isTextFile({ data }: Payload): boolean {
  const head = decodeHead(data, 1024);
  return data.length >= MIN_INLINE_LENGTH && head.includes("\n") && beginsAsText(head);
}

export const isDocument = (payload: Payload | undefined): boolean =>
  payload?.type === "resource" && (needsReader(payload) || isTextFile(payload));

/** Gives each document that is base64 in a text a block of its own, as one in structured content gets. */
export const liftFiles: ResultHook = (result, context) => {
  // A tool that answers with nothing but a text's base64 has been asked to encode it.
  const isWholeAnswer = ({ data }: Payload): boolean =>
    !!blocksOf(result)?.some((block) => textOf(block) === data);
  const wanted = (payload: Payload): boolean =>
    isDocument(payload) && (needsReader(payload) || !isWholeAnswer(payload));
  const lifted = liftFromTexts(result, { wanted, minLength: SHORTEST_FILE, minInline: MIN_INLINE_LENGTH });
  if (lifted !== result) explain(context, "a model can't read a file that is base64 in a text");
  return lifted;
};
