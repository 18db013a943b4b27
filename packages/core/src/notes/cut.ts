// To "cut" a result is to shorten it and store the whole, which `budget` does. It adds a "note": a last block
// that tells the model how to read the rest. This folder lets other stages recognise a cut result, keep its
// note last, and keep the calls that the note suggests working.

import { CUT_KEY } from "../contract/marks.js";
import type { ContentBlock, ToolResult } from "../contract/mcp.js";
import { isRecord } from "../json/values.js";
import { blocksOf, isText } from "../protocol/blocks.js";
import { withMetaKey } from "../protocol/meta.js";

/** The part of `_meta["toolpipe/cut"]` that stages other than `budget` use. */
export interface CutMark {
  /** The start of the note's text, by which its block is found. */
  note: string;
  /** The tool that the note tells the model to call. */
  tool?: string;
  /** The store id of the whole result. `otherIds` has any other ids that the note mentions. */
  id?: string;
  otherIds?: string[];
  /** What happened to the structured content; absent if there was none. */
  structured?: "whole" | "shortened" | "gone";
  /** Whether the text repeated the structured content before it was cut. */
  repeated?: boolean;
}

/** The most characters that another stage may have put before the note's text. */
const MAX_PREFIX_LENGTH = 200;

/**
 * Returns a cut result's mark and the index of its note. Returns `undefined` if the result is not cut, and
 * also if it has the mark but no note, as when a handler has passed on the `_meta` of another result.
 */
export function cutOf(result: ToolResult): { cut: CutMark; noteIndex: number } | undefined {
  const cut = result?._meta?.[CUT_KEY];
  if (!isRecord(cut) || typeof cut.note !== "string" || cut.note === "") return undefined;
  const { note } = cut;
  const noteIndex = blocksOf(result)?.findLastIndex(
    (block) => isText(block) && block.text.slice(0, MAX_PREFIX_LENGTH + note.length).includes(note),
  );
  return noteIndex === undefined || noteIndex < 0 ? undefined : { cut: { ...cut, note }, noteIndex };
}

export function withCut(result: ToolResult, cut: Partial<CutMark>): ToolResult {
  return withMetaKey(result, CUT_KEY, cut);
}

/** Adds blocks at the end of a result. In a cut result they go before the note, which stays last. */
export function appendBlocks(result: ToolResult, blocks: ContentBlock[]): ToolResult {
  const content = blocksOf(result) ?? [];
  const at = cutOf(result)?.noteIndex ?? content.length;
  return { ...result, content: content.slice(0, at).concat(blocks, content.slice(at)) };
}
