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
import { liftAnnotations } from "./lift.js";

/**
 * Copies annotations from the blocks of `source` to the blocks of `rebuilt` that have none. Use it in a
 * handler that relays another server's result.
 *
 * A block is matched with the source block that has the same content. Failing that, it is matched by
 * position, if the types agree and the run of changed blocks around it has kept its length. A block whose
 * match is ambiguous is left as it is, and so is a block made with `addedText`, which has no source.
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
  const lacksAnnotations = (block: ContentBlock, index: number): boolean =>
    block !== sources[index] && isRecord(block) && block.annotations === undefined && !isAddedText(block);
  if (!blocks?.some(lacksAnnotations)) return rebuilt;
  const annotations = sources.map((block) =>
    isRecord(block) ? validAnnotations(liftAnnotations(block).annotations) : undefined,
  );
  if (!annotations.some(Boolean)) return rebuilt;

  const candidates = blocks.flatMap((block, index) => (isAddedText(block) ? [] : [{ block, index }]));
  const rebuiltBlocks = candidates.map(({ block }) => block);
  const ambiguous = ambiguousBodies(sources, annotations, rebuiltBlocks);
  const found = new Map<number | undefined, Annotations | undefined>();
  // `from` indexes `sources`, and `to` indexes `rebuiltBlocks`. A `"guess"` is a match by position in a run
  // of changed blocks whose length has changed.
  for (const { from, to, match } of alignBlocks(sources, rebuiltBlocks)) {
    if (
      from === undefined ||
      to === undefined ||
      match === "guess" ||
      ambiguous.has(bodyOf(rebuiltBlocks[to]))
    )
      continue;
    if (match !== "position" || sources[from]?.type === rebuiltBlocks[to]?.type)
      found.set(candidates[to]?.index, annotations[from]);
  }
  return mapBlocks(rebuilt, (block, index) => {
    const restored = found.get(index);
    return restored && block.annotations === undefined ? { ...block, annotations: restored } : block;
  });
}

/**
 * Finds the bodies (a block's text or data) that can't be matched safely. Such a body occurs in several
 * source blocks with different annotations, and a different number of times in the rebuilt blocks, so nothing
 * shows which of the copies have survived.
 */
function ambiguousBodies(
  sources: ContentBlock[],
  annotations: unknown[],
  rebuiltBlocks: ContentBlock[],
): Set<string | undefined> {
  const groups = new Map<string | undefined, { first: unknown; differ: boolean; surplus: number }>();
  sources.forEach((block, index) => {
    const group = groups.get(bodyOf(block)) ?? { first: annotations[index], differ: false, surplus: 0 };
    group.differ ||= !jsonEqual(group.first, annotations[index]);
    group.surplus++;
    groups.set(bodyOf(block), group);
  });
  for (const block of rebuiltBlocks) {
    const group = groups.get(bodyOf(block));
    if (group) group.surplus--;
  }
  return new Set(
    [...groups].filter(([, { differ, surplus }]) => differ && surplus !== 0).map(([body]) => body),
  );
}
