// The outline of a text that has a structure: its headings, declarations or upper nodes, each with its line.
import { covers, type Landmark, type Structure, UNLISTED } from "../formats/structure.js";
import { addCount } from "../text/counts.js";
import { lineCounter } from "../text/lines.js";
import type { Stretch } from "../text/stretch.js";
import type { DrawMap } from "./drawing.js";

/** With a short start and one section, an answer then costs a model less than 8,000 characters. */
const MAX_LENGTH = 3400;
const LEFT_OUT_LENGTH = 200;
/** What a line's number and its line break take, at the most. */
const NUMBER_LENGTH = 8;

/** `within` narrows the outline to a range of lines. */
export function mapOfLandmarks(text: string, structure: Structure, within?: Stretch): DrawMap {
  const { noun, lesser = "of deeper levels", readable } = structure;
  const whole = within ?? structure;
  const listed = structure.landmarks.filter(
    ({ level, start, titleAt = start }) =>
      level < UNLISTED && (!within || (titleAt >= within.start && titleAt < within.end)),
  );
  const lengths = new Map<number, number>();
  for (const { level, title } of listed) addCount(lengths, level, title.length + NUMBER_LENGTH);
  const levels = [...lengths].sort(([a], [b]) => a - b);
  const lineAt = lineCounter(text);
  const lines = new Map<Landmark, number>();
  function lineOf(landmark: Landmark): number {
    if (!lines.has(landmark)) lines.set(landmark, lineAt(landmark.titleAt ?? landmark.start));
    return lines.get(landmark) as number;
  }
  const title = readable?.sections
    ? `Its ${noun}, each after its line in the HTML, and before its line in the visible text:`
    : `Its ${noun}, each with its line:`;

  /** Most drawings of a map leave out the same level. */
  let parted: { tooLong: number; upper: Landmark[]; next: Landmark[] } | undefined;

  return (maxLength) => {
    if (listed.length === 0) return within ? [`These lines have no ${noun}.`] : [];
    let room = Math.min(maxLength, MAX_LENGTH) - title.length - LEFT_OUT_LENGTH;
    const [tooLong = UNLISTED, length = 0] =
      levels.find(([, length]) => {
        room -= length;
        return room < 0;
      }) ?? [];
    room += length;
    if (parted?.tooLong !== tooLong) {
      const upper = listed.filter(({ level }) => level < tooLong);
      // The first of the next level are shown only where the levels above it say too little.
      parted = {
        tooLong,
        upper,
        next: covers(upper, whole, 0.5) ? [] : listed.filter(({ level }) => level === tooLong),
      };
    }
    const { upper, next } = parted;
    const count = next.findIndex(({ title }) => {
      room -= title.length + NUMBER_LENGTH;
      return room < 0;
    });
    const shown = [...upper, ...next.slice(0, count)].sort((a, b) => a.start - b.start);
    const [firstLeftOut, deeper] = [next[count], listed.length - upper.length - next.length];
    const leftOut = [
      firstLeftOut && `${next.length - count} more from line ${lineOf(firstLeftOut)} on`,
      deeper > 0 && `${deeper} ${lesser}`,
    ].filter(Boolean);
    return [
      title,
      ...shown.map((landmark) => `${lineOf(landmark)}: ${landmark.title}`),
      ...(leftOut.length > 0
        ? [
            `(${leftOut.join(" and ")} are left out. grep finds one, and "map":true with lines gives those of a range.)`,
          ]
        : []),
    ];
  };
}
