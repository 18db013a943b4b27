// Models copy what they read into edits, and would write a placeholder back into a file. So when a stage
// replaces base64 in a tool's text with a placeholder, the original text is stored, and a note names the call
// that reads it.

import type { ContentBlock, Context, Store, ToolResult } from "@toolpipe/core";
import {
  andThen,
  concealsSecrets,
  hasPayloads,
  holdsForModel,
  isForUserAlone,
  NOTICE_KEY,
  READ_RESULT,
  type ResultHook,
  readerCall,
  resultAsSent,
  resultEntry,
  structuredAsText,
  unlessTooDeep,
  unpack,
  withChangesMarked,
  withoutUsersCopies,
  withReaderCall,
} from "@toolpipe/core/internal";
import {
  addedText,
  appendBlocks,
  blocksOf,
  cutOf,
  payloadOf,
  stringifyExact,
  textOf,
} from "@toolpipe/core/kit";
import { isDocument } from "./files-in-text.js";
import type { Traits } from "./profile.js";

const NOTE_OPENING = "Placeholders stand for base64 in this text.";

/**
 * Wraps a hook that may take base64 out of texts, so that the original texts are stored and a note is
 * appended.
 */
export function storingOriginalText(hook: ResultHook, host: Traits, store: Store): ResultHook {
  return (received, context) =>
    andThen(hook(received, context), (changed) => {
      if (changed === received) return changed;
      const before = unpack(received, context.call)?.result ?? received;
      if (isStoredAlready(before)) return changed;
      const { result: after, repack } = unpack(changed, context.call) ?? { result: changed };
      // When secrets are redacted, a text that held a document isn't stored: the base64 may hide a secret,
      // which is found only once the document has been read. A document without secrets gets a link at that
      // point.
      if (concealsSecrets(context) && documentsIn(after) > documentsIn(before)) return changed;
      const texts = unlessTooDeep(before, () => replacedTexts(before, after));
      return texts ? withOriginalTextNote(after, texts, { host, store }, context).then(repack) : changed;
    });
}

/**
 * Whether an earlier stage, or another toolpipe nearer the server, has already stored the result's texts. It
 * has if the result was cut, or has the note that this file adds.
 */
function isStoredAlready(result: ToolResult): boolean {
  return !!cutOf(result) || !!blocksOf(result)?.some((block) => block?._meta?.[NOTICE_KEY] === "original");
}

function documentsIn(result: ToolResult): number {
  return blocksOf(result)?.filter((block) => isDocument(payloadOf(block))).length ?? 0;
}

/**
 * The texts to store: all the model's texts in `before`, including its structured content as JSON. Returns
 * `undefined` if `after` has replaced nothing in them.
 */
function replacedTexts(before: ToolResult, after: ToolResult): ContentBlock[] | undefined {
  const { structuredContent } = before;
  const blocks = blocksOf(before) ?? [];
  const texts = blocks.filter((block) => textOf(block) !== undefined && !isForUserAlone(block));
  const kept = new Set(after.content.map((block) => textOf(block) ?? payloadOf(block)?.data));
  // Whether a payload from the structured content has become a block of `after`.
  const isDataLifted = (): boolean =>
    hasPayloads(structuredContent) &&
    structuredAsText(before).payloads.some((block) => kept.has(textOf(block) ?? payloadOf(block)?.data));
  if (texts.every((block) => kept.has(textOf(block))) && !isDataLifted()) return undefined;
  const isDataInTexts = structuredContent === undefined || holdsForModel(blocks, structuredContent);
  return isDataInTexts ? texts : [...texts, addedText(stringifyExact(withoutUsersCopies(before)))];
}

/** Stores the texts, and appends a note that says how to read them, or why they could not be stored. */
async function withOriginalTextNote(
  result: ToolResult,
  texts: ContentBlock[],
  { host, store }: { host: Traits; store: Store },
  context: Context,
): Promise<ToolResult> {
  const { storeAndRemember, queryUri } = await import("@toolpipe/budget/reader");
  // The entry is marked as changed if an earlier stage has altered these texts, so that it isn't taken for
  // what the tool sent.
  const original = resultAsSent(context);
  const sent = original && (unpack(original, context.call)?.result ?? original);
  const kept = await storeAndRemember(
    store,
    resultEntry(withChangesMarked({ content: texts }, sent)),
    context,
  );
  const instruction =
    "id" in kept
      ? `For the text as the tool sent it, call ${readerCall(READ_RESULT, kept.id, { offset: 0 })}${host.readsResources ? ` or read the resource ${queryUri(kept.id, { offset: 0 })}` : ""}`
      : `The text as the tool sent it could not be kept, as ${kept.failure}.`;
  const note = Object.assign(addedText(`[${NOTE_OPENING} ${instruction}]`), {
    _meta: { [NOTICE_KEY]: "original" },
  });
  const noted = appendBlocks(result, [note]);
  return "id" in kept ? withReaderCall(noted, READ_RESULT, kept.id) : noted;
}
