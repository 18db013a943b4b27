import type { Annotations, ContentBlock, ToolResult } from "@toolpipe/core";
import {
  alignBlocks,
  blocksOf,
  bodyOf,
  isAddedText,
  isRecord,
  jsonEqual,
  mapBlocks,
  validAnnotations,
} from "@toolpipe/core/kit";
import { lift } from "./lift.js";

/**
 * Gives each block of `rebuilt` that has no annotations those of its source: the block with the same content,
 * or else the one of the same type in the same place. Where that is ambiguous, the block is left as it is.
 *
 * @example
 * const upstream = await client.callTool(call);
 * return restoreAnnotations({ content: upstream.content.map(translate) }, upstream);
 */
export function restoreAnnotations<Result extends ToolResult>(
  rebuilt: Result,
  source: Partial<ToolResult>,
): Result {
  const sources = blocksOf(source as ToolResult) ?? [];
  const blocks = blocksOf(rebuilt);
  const isBare = (block: ContentBlock, index: number): boolean =>
    block !== sources[index] && isRecord(block) && block.annotations === undefined && !isAddedText(block);
  if (!blocks?.some(isBare)) return rebuilt;
  const annotations = sources.map((block) =>
    isRecord(block) ? validAnnotations(lift(block).annotations) : undefined,
  );
  if (!annotations.some(Boolean)) return rebuilt;

  const candidates = blocks.flatMap((block, index) => (isAddedText(block) ? [] : [{ block, index }]));
  const later = candidates.map(({ block }) => block);
  const ambiguous = ambiguousBodies(sources, annotations, later);
  const found = new Map<number | undefined, Annotations | undefined>();
  for (const { from, to, match } of alignBlocks(sources, later)) {
    if (from === undefined || to === undefined || match === "guess" || ambiguous.has(bodyOf(later[to])))
      continue;
    if (match !== "position" || sources[from]?.type === later[to]?.type)
      found.set(candidates[to]?.index, annotations[from]);
  }
  return mapBlocks(rebuilt, (block, index) => {
    const restored = found.get(index);
    return restored && block.annotations === undefined ? { ...block, annotations: restored } : block;
  });
}

/** Bodies that the source has with differing annotations, and that no longer occur as often as they did. */
function ambiguousBodies(
  sources: ContentBlock[],
  annotations: unknown[],
  later: ContentBlock[],
): Set<string | undefined> {
  const groups = new Map<string | undefined, { first: unknown; differ: boolean; surplus: number }>();
  sources.forEach((block, index) => {
    const group = groups.get(bodyOf(block)) ?? { first: annotations[index], differ: false, surplus: 0 };
    group.differ ||= !jsonEqual(group.first, annotations[index]);
    group.surplus++;
    groups.set(bodyOf(block), group);
  });
  for (const block of later) {
    const group = groups.get(bodyOf(block));
    if (group) group.surplus--;
  }
  return new Set(
    [...groups].filter(([, { differ, surplus }]) => differ && surplus !== 0).map(([body]) => body),
  );
}
