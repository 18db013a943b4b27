// A caller who pages through a listing, or who looks at a page after each click, needs the whole map only once.
import { fingerprint } from "@toolpipe/core/internal";
import { eachLine } from "../text/lines.js";
import { withoutNodeIds } from "../text/node-ids.js";
import type { Stretch } from "../text/stretch.js";

/** What is kept of a result to tell whether a later one is like it. It has only hashes, and none of the result's text. */
export interface Likeness {
  /** Of its paths, or of some of its lines. */
  keys: Set<number>;
  /** Of its single values, and of those of the fields that have few. */
  values: Set<number>;
  /** Of all its text, if it is data. */
  whole?: number;
}

export interface Seen extends Likeness {
  /** How many results like it have had a short note. */
  repeats: number;
}

/** The share of a result's keys that an earlier one must have, and the share of that one's that it must have. */
const MIN_SHARE = { own: 0.8, earlier: 0.6 };
const MAX_LINE_KEYS = 500;
const MAX_VALUES = 4000;

/** A longer text is hashed by this many of its characters. */
const MAX_HASHED = 500_000;

export function hashOf(text: string): number {
  return fingerprint(text, 0, text.length, Math.min(text.length, MAX_HASHED));
}

/** The index of the first of the results just seen that this one is like; -1 if there is none. */
export function indexOfLike({ keys, whole }: Likeness, seen: Likeness[]): number {
  // The very same data is no next page. Who asks for it again has lost its map, or is another conversation.
  if (whole !== undefined && seen.some((earlier) => earlier.whole === whole)) return -1;
  return seen.findIndex((earlier) => {
    const shared = [...keys].filter((key) => earlier.keys.has(key)).length;
    return (
      shared > 0 && shared >= keys.size * MIN_SHARE.own && shared >= earlier.keys.size * MIN_SHARE.earlier
    );
  });
}

/** What a caller has seen once it has had this result too. A value that it has been told of is no news later. */
export function seenAfter({ keys, values, whole }: Likeness, earlier: Seen | undefined): Seen {
  const all = [...values, ...(earlier?.values ?? [])].slice(0, MAX_VALUES);
  return { keys, whole, values: new Set(all), repeats: earlier ? earlier.repeats + 1 : 0 };
}

/** The lines with the least hashes are a sample that two texts agree on, wherever they have those lines. */
export function linesLikeness(text: string, stretch: Stretch): Likeness {
  const least = (keys: Set<number>): number[] => [...keys].sort((a, b) => a - b).slice(0, MAX_LINE_KEYS);
  let [keys, limit] = [new Set<number>(), Infinity];
  for (const [line] of eachLine(text, stretch)) {
    const key = hashOf(withoutNodeIds(line));
    if (key >= limit || keys.add(key).size < MAX_LINE_KEYS * 2) continue;
    const kept = least(keys);
    [keys, limit] = [new Set(kept), kept.at(-1) as number];
  }
  return { keys: new Set(least(keys)), values: new Set() };
}
