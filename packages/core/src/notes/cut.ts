// `budget` cuts results. Other stages only have to know a cut one, and keep its note last.

import { CUT_KEY } from "../contract/marks.js";
import type { ContentBlock, ToolResult } from "../contract/mcp.js";
import { isRecord } from "../json/values.js";
import { blocksOf, isText } from "../protocol/blocks.js";
import { withMetaKey } from "../protocol/meta.js";

/** What `_meta["toolpipe/cut"]` says, as far as it concerns stages other than `budget`. */
export interface CutMark {
  /** How the note begins, to find its block by. */
  note: string;
  /** The tool that the note names. */
  tool?: string;
  /** The id of the whole result, and those of anything else that the note leads to. */
  id?: string;
  otherIds?: string[];
  /** What became of the structured content; absent if there was none. */
  structured?: "whole" | "shortened" | "gone";
  /** Whether the text repeated the structured content before it was cut. */
  repeated?: boolean;
}

/** A stage may have put a few words of its own before the note. */
const MAX_LEAD = 200;

/**
 * A result's mark, and the index of its note. `undefined` if it is not cut, and also if it has the mark without
 * the note, as when a handler has passed on the `_meta` of another result.
 */
export function cutOf(result: ToolResult): { cut: CutMark; noteIndex: number } | undefined {
  const cut = result?._meta?.[CUT_KEY];
  if (!isRecord(cut) || typeof cut.note !== "string" || cut.note === "") return undefined;
  const { note } = cut;
  const noteIndex = blocksOf(result)?.findLastIndex(
    (block) => isText(block) && block.text.slice(0, MAX_LEAD + note.length).includes(note),
  );
  return noteIndex === undefined || noteIndex < 0 ? undefined : { cut: { ...cut, note }, noteIndex };
}

export function withCut(result: ToolResult, cut: Partial<CutMark>): ToolResult {
  return withMetaKey(result, CUT_KEY, cut);
}

/** Adds blocks at the end of a result, but before the note of one that is cut. */
export function appendBlocks(result: ToolResult, blocks: ContentBlock[]): ToolResult {
  const content = blocksOf(result) ?? [];
  const at = cutOf(result)?.noteIndex ?? content.length;
  return { ...result, content: content.slice(0, at).concat(blocks, content.slice(at)) };
}
