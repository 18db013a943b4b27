// Detects that a result resembles one that the caller has just seen. A caller who pages through a listing, or
// who looks at a web page after each click, needs the whole map (the outline of a cut result) only once.
import { fingerprint } from "@toolpipe/core/internal";
import { eachLine } from "../text/lines.js";
import { withoutNodeIds } from "../text/node-ids.js";
import type { OffsetRange } from "../text/range.js";

/**
 * What is kept of a result to tell whether a later one is similar. It has only hashes, and none of the
 * result's text.
 */
export interface ResultSignature {
  /** Hashes of its paths, or of a sample of its lines. */
  keys: Set<number>;
  /** Hashes of the values that occur once, and of the values of fields that have only a few. */
  values: Set<number>;
  /** The hash of its whole text, if it is data. */
  whole?: number;
}

export interface SeenResult extends ResultSignature {
  /** How many similar results have been given a short map since the full one. */
  repeats: number;
}

/**
 * Two results are similar if their shared keys are at least these shares of the new result's keys and of the
 * earlier result's.
 */
const MIN_SHARE = { own: 0.8, earlier: 0.6 };
const MAX_LINE_KEYS = 500;
const MAX_VALUES = 4000;

/** The hash of a longer text samples only this many of its characters. */
const MAX_HASHED = 500_000;

export function hashOf(text: string): number {
  return fingerprint(text, 0, text.length, Math.min(text.length, MAX_HASHED));
}

/** The index of the first seen result that this one resembles, or -1 if there is none. */
export function indexOfSimilar({ keys, whole }: ResultSignature, seen: ResultSignature[]): number {
  // Identical data is not a next page. A caller who fetches it again has lost its map, or is another
  // conversation.
  if (whole !== undefined && seen.some((earlier) => earlier.whole === whole)) return -1;
  return seen.findIndex((earlier) => {
    const shared = [...keys].filter((key) => earlier.keys.has(key)).length;
    return (
      shared > 0 && shared >= keys.size * MIN_SHARE.own && shared >= earlier.keys.size * MIN_SHARE.earlier
    );
  });
}

/**
 * The record of what a caller has seen once it has this result too. Earlier values are kept, so that they are
 * not reported as new later.
 */
export function seenAfter(
  { keys, values, whole }: ResultSignature,
  earlier: SeenResult | undefined,
): SeenResult {
  const all = [...values, ...(earlier?.values ?? [])].slice(0, MAX_VALUES);
  return { keys, whole, values: new Set(all), repeats: earlier ? earlier.repeats + 1 : 0 };
}

/**
 * The signature of a text's lines. It keeps the smallest hashes (as MinHash does), so two texts sample the
 * same lines wherever those are.
 */
export function linesSignature(text: string, range: OffsetRange): ResultSignature {
  const least = (keys: Set<number>): number[] => [...keys].sort((a, b) => a - b).slice(0, MAX_LINE_KEYS);
  let [keys, limit] = [new Set<number>(), Infinity];
  for (const [line] of eachLine(text, range)) {
    const key = hashOf(withoutNodeIds(line));
    if (key >= limit || keys.add(key).size < MAX_LINE_KEYS * 2) continue;
    const kept = least(keys);
    [keys, limit] = [new Set(kept), kept.at(-1) as number];
  }
  return { keys: new Set(least(keys)), values: new Set() };
}
