// Models copy what they read into edits, and write it back. So where a stage puts a placeholder into a tool's text,
// the text as it was sent has to be one call away.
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

const REPLACED = "Placeholders stand for base64 in this text.";

/** Makes a hook that may take base64 out of texts store those texts, and say how to read them. */
export function keepingTrueText(hook: ResultHook, host: Traits, store: Store): ResultHook {
  return (received, context) =>
    andThen(hook(received, context), (changed) => {
      if (changed === received) return changed;
      const before = unpack(received, context.call)?.result ?? received;
      if (isStoredAlready(before)) return changed;
      const { result: after, repack } = unpack(changed, context.call) ?? { result: changed };
      // Whether a file has a secret is known only once it has been read. If it has none, it is then linked.
      if (concealsSecrets(context) && documentsIn(after) > documentsIn(before)) return changed;
      const texts = unlessTooDeep(before, () => replacedTexts(before, after));
      return texts ? withTrueText(after, texts, { host, store }, context).then(repack) : changed;
    });
}

/** Whether an earlier stage or hop has kept a result's texts. */
function isStoredAlready(result: ToolResult): boolean {
  return !!cutOf(result) || !!blocksOf(result)?.some((block) => block?._meta?.[NOTICE_KEY] === "original");
}

function documentsIn(result: ToolResult): number {
  return blocksOf(result)?.filter((block) => isDocument(payloadOf(block))).length ?? 0;
}

/** The model's texts in `before`, its structured content among them, if `after` has a placeholder in any. */
function replacedTexts(before: ToolResult, after: ToolResult): ContentBlock[] | undefined {
  const { structuredContent } = before;
  const blocks = blocksOf(before) ?? [];
  const texts = blocks.filter((block) => textOf(block) !== undefined && !isForUserAlone(block));
  const kept = new Set(after.content.map((block) => textOf(block) ?? payloadOf(block)?.data));
  const isDataLifted = (): boolean =>
    hasPayloads(structuredContent) &&
    structuredAsText(before).payloads.some((block) => kept.has(textOf(block) ?? payloadOf(block)?.data));
  if (texts.every((block) => kept.has(textOf(block))) && !isDataLifted()) return undefined;
  const isHeld = structuredContent === undefined || holdsForModel(blocks, structuredContent);
  return isHeld ? texts : [...texts, addedText(stringifyExact(withoutUsersCopies(before)))];
}

async function withTrueText(
  result: ToolResult,
  texts: ContentBlock[],
  { host, store }: { host: Traits; store: Store },
  context: Context,
): Promise<ToolResult> {
  const { keep, queryUri } = await import("@toolpipe/budget/reader");
  const original = resultAsSent(context);
  const sent = original && (unpack(original, context.call)?.result ?? original);
  const kept = await keep(store, resultEntry(withChangesMarked({ content: texts }, sent)), context);
  const way =
    "id" in kept
      ? `For the text as the tool sent it, call ${readerCall(READ_RESULT, kept.id, { offset: 0 })}${host.readsResources ? ` or read the resource ${queryUri(kept.id, { offset: 0 })}` : ""}`
      : `The text as the tool sent it could not be kept, as ${kept.failure}.`;
  const note = Object.assign(addedText(`[${REPLACED} ${way}]`), { _meta: { [NOTICE_KEY]: "original" } });
  const noted = appendBlocks(result, [note]);
  return "id" in kept ? withReaderCall(noted, READ_RESULT, kept.id) : noted;
}
