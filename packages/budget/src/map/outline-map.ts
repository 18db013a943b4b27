// Renders the outline of a text that has a structure: its headings, declarations or upper nodes, each with
// its line number. An outline that is too long drops its deepest levels first, and says how much is left out.
import { covers, type OutlineItem, type TextStructure, UNLISTED } from "../formats/structure.js";
import { addCount } from "../text/counts.js";
import { lineCounter } from "../text/lines.js";
import type { OffsetRange } from "../text/range.js";
import type { RenderMap } from "./render.js";

/**
 * The most characters in an outline. With a short start and one section, an answer then costs a model less
 * than 8,000 characters.
 */
const MAX_LENGTH = 3400;
const LEFT_OUT_LENGTH = 200;
/** The room to allow for an item's line number and line break. */
const NUMBER_LENGTH = 8;

/** `within` narrows the outline to a range of lines. */
export function outlineMap(text: string, structure: TextStructure, within?: OffsetRange): RenderMap {
  const { noun, omittedLabel = "of deeper levels", readable } = structure;
  const whole = within ?? structure;
  const listed = structure.outlineItems.filter(
    ({ level, start, titleAt = start }) =>
      level < UNLISTED && (!within || (titleAt >= within.start && titleAt < within.end)),
  );
  const lengths = new Map<number, number>();
  for (const { level, title } of listed) addCount(lengths, level, title.length + NUMBER_LENGTH);
  const levels = [...lengths].sort(([a], [b]) => a - b);
  const lineAt = lineCounter(text);
  const lines = new Map<OutlineItem, number>();
  function lineOf(item: OutlineItem): number {
    if (!lines.has(item)) lines.set(item, lineAt(item.titleAt ?? item.start));
    return lines.get(item) as number;
  }
  const title = readable?.sections
    ? `Its ${noun}, each after its line in the HTML, and before its line in the visible text:`
    : `Its ${noun}, each with its line:`;

  /**
   * Caches the split of the items at the first level that doesn't fit, since most versions of a map split at
   * the same level.
   */
  let split: { tooLong: number; upper: OutlineItem[]; next: OutlineItem[] } | undefined;

  return (maxLength) => {
    if (listed.length === 0) return within ? [`These lines have no ${noun}.`] : [];
    let room = Math.min(maxLength, MAX_LENGTH) - title.length - LEFT_OUT_LENGTH;
    const [tooLong = UNLISTED, length = 0] =
      levels.find(([, length]) => {
        room -= length;
        return room < 0;
      }) ?? [];
    room += length;
    if (split?.tooLong !== tooLong) {
      const upper = listed.filter(({ level }) => level < tooLong);
      // The first items of the level that doesn't fit are shown only if the levels above it say too little
      // about the text.
      split = {
        tooLong,
        upper,
        next: covers(upper, whole, 0.5) ? [] : listed.filter(({ level }) => level === tooLong),
      };
    }
    const { upper, next } = split;
    const count = next.findIndex(({ title }) => {
      room -= title.length + NUMBER_LENGTH;
      return room < 0;
    });
    const shown = [...upper, ...next.slice(0, count)].sort((a, b) => a.start - b.start);
    const [firstLeftOut, deeper] = [next[count], listed.length - upper.length - next.length];
    const leftOut = [
      firstLeftOut && `${next.length - count} more from line ${lineOf(firstLeftOut)} on`,
      deeper > 0 && `${deeper} ${omittedLabel}`,
    ].filter(Boolean);
    return [
      title,
      ...shown.map((item) => `${lineOf(item)}: ${item.title}`),
      ...(leftOut.length > 0
        ? [
            `(${leftOut.join(" and ")} are left out. grep finds one, and "map":true with lines gives those of a range.)`,
          ]
        : []),
    ];
  };
}
