// Matches the content blocks of a result before and after a stage has changed it. `diff` uses this to report
// changes, and `annotationPreserver` to put annotations back on the right blocks.

import { jsonEqual } from "../json/values.js";
import { bodyOf } from "../protocol/blocks.js";

/** A block's index in the earlier list (`from`), in the later list (`to`), or in both. */
export interface BlockPairing {
  from?: number;
  to?: number;
  /**
   * Why the two count as the same block. They have the same body (text, base64 or URI), in the same order
   * (`content`) or not (`moved`). Or they have the same position in a run of changed blocks, whose length
   * stayed the same (`position`) or didn't (`guess`).
   */
  match?: "content" | "moved" | "position" | "guess";
}

/** Works out which block of `after` each block of `before` became. Every index is in exactly one pairing. */
export function alignBlocks(before: readonly unknown[], after: readonly unknown[]): BlockPairing[] {
  const sources = matchBodies(before, after);
  const matched = new Set(sources);
  const pairings: BlockPairing[] = [];
  let [from, to] = [0, 0];
  // The anchors are the matched blocks that kept their order. Unmatched blocks between two anchors are paired
  // by position.
  for (const anchor of [...longestOrderedMatches(sources), after.length]) {
    const removed: number[] = [];
    const added: number[] = [];
    for (const end = sources[anchor] ?? before.length; from < end; from++) {
      if (!matched.has(from)) removed.push(from);
    }
    for (; to < anchor; to++) {
      if (sources[to] === undefined) added.push(to);
      else pairings.push({ from: sources[to], to, match: "moved" });
    }
    const match = removed.length === added.length ? "position" : "guess";
    for (let index = 0; index < Math.max(removed.length, added.length); index++) {
      pairings.push({ from: removed[index], to: added[index], match });
    }
    if (anchor < after.length) pairings.push({ from: from++, to: to++, match: "content" });
  }
  return pairings;
}

/**
 * How many blocks with the same body are searched for an exactly equal one. The limit keeps the matching
 * linear.
 */
const LOOKAHEAD = 32;

/** For each block of `after`, the index of an equal block in `before`, or else of one with the same body. */
function matchBodies(before: readonly unknown[], after: readonly unknown[]): (number | undefined)[] {
  const sources: (number | undefined)[] = Array(after.length).fill(undefined);
  // An equal tail is matched first, or a repeated block there would be taken for an earlier copy that moved.
  let [from, to] = [before.length, after.length];
  while (from > 0 && to > 0 && jsonEqual(before[from - 1], after[to - 1])) sources[--to] = --from;

  const unmatched = new Map<string | undefined, number[]>();
  for (let index = 0; index < from; index++) {
    const body = bodyOf(before[index]);
    if (!unmatched.get(body)?.push(index)) unmatched.set(body, [index]);
  }
  for (let index = 0; index < to; index++) {
    const candidates = unmatched.get(bodyOf(after[index])) ?? [];
    const at = candidates.slice(0, LOOKAHEAD).findIndex((source) => jsonEqual(before[source], after[index]));
    if (at >= 0) sources[index] = candidates.splice(at, 1)[0];
  }
  for (let index = 0; index < to; index++) {
    const body = bodyOf(after[index]);
    if (body !== undefined) sources[index] ??= unmatched.get(body)?.shift();
  }
  return sources;
}

/**
 * The indexes of the largest set of matched blocks that kept their order (a longest increasing subsequence).
 */
function longestOrderedMatches(sources: readonly (number | undefined)[]): number[] {
  type Subsequence = { index: number; source: number; previous: Subsequence | undefined };
  const runs: Subsequence[] = []; // For each length, the run that ends with the lowest source.
  sources.forEach((source, index) => {
    if (source === undefined) return;
    let [low, high] = [0, runs.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((runs[middle] as Subsequence).source < source) low = middle + 1;
      else high = middle;
    }
    runs[low] = { index, source, previous: runs[low - 1] };
  });
  const indexes: number[] = [];
  for (let run = runs.at(-1); run; run = run.previous) indexes.push(run.index);
  return indexes.reverse();
}
