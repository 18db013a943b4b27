// Names the section that a hit is in.
import type { Examined } from "../formats/examine.js";
import type { Structure } from "../formats/structure.js";
import { clip } from "../slice.js";
import { JsonCursor } from "../text/json-cursor.js";
import { lineCounter } from "../text/lines.js";
import type { Places } from "./jobs.js";

const MAX_NAMED = 3;
const OUTER_TITLE_LENGTH = 40;

/** The sections of a text, or of the string that its JSON wraps. The lines of those are the string's own. */
export async function placesOf({ text, structure, inner, main }: Examined): Promise<Places | undefined> {
  if (structure) return packed(text, structure);
  const inside = await inner?.examined();
  if (!main || !inside?.structure) return undefined;
  const places = packed(inside.text, inside.structure);
  // The string is most of the JSON, so its middle is in that, unless escapes have made another string longer.
  const cursor = new JsonCursor(text, main.start);
  if (cursor.advanceTo((main.start + main.end) >> 1) - cursor.tokenStart < inside.text.length)
    return undefined;
  const { spans } = places;
  const offsets = [...spans.keys()].filter((index) => index % 4 < 2);
  let [written, read] = [cursor.tokenStart + 1, 0];
  for (const index of offsets.sort((a, b) => (spans[a] as number) - (spans[b] as number))) {
    for (; read < (spans[index] as number); read++)
      written += text[written] !== "\\" ? 1 : text[written + 1] === "u" ? 6 : 2;
    spans[index] = written;
  }
  return { ...places, hasTags: false, isTree: false };
}

function packed(text: string, { landmarks: all, readable, isTree }: Structure): Places {
  // A hit shows its own line, so a landmark that is only that adds nothing.
  const landmarks = all.filter(({ start, end }) => !isTree || text.slice(start, end - 1).includes("\n"));
  const spans = new Uint32Array(landmarks.length * 4);
  // Each counter moves little from one call to the next, but for the way back from the end of a section to that of its first child.
  const [firstLineAt, lastLineAt] = [lineCounter(text), lineCounter(text)];
  for (const [index, { start, end }] of landmarks.entries()) {
    let last = end - 1;
    while (last > start && text.charCodeAt(last) <= 32) last--;
    spans.set([start, end, firstLineAt(start), lastLineAt(last)], index * 4);
  }
  return {
    spans,
    titles: landmarks.map(({ title }) => title.trim()).join("\n"),
    hasTags: !!readable?.sections,
    isTree: !!isTree,
  };
}

/** Gives the function that names the innermost sections round an offset, with the lines of the last. It is called with offsets that rise. */
export function placeNamer(
  places: Places | undefined,
  onlyHeadings = false,
): (offset: number) => string | undefined {
  if (!places) return () => undefined;
  const { spans } = places;
  const titles = places.titles.split("\n");
  let [next, open]: [number, number[]] = [0, []];
  return (offset) => {
    for (; (spans[next * 4] ?? Infinity) <= offset; next++)
      if ((spans[next * 4 + 1] as number) > offset && (!onlyHeadings || titles[next]?.[0] === "#"))
        open.push(next);
    open = open.filter((index) => (spans[index * 4 + 1] as number) > offset);
    const innermost = open.at(-1);
    if (innermost === undefined) return undefined;
    const outer = open
      .slice(-MAX_NAMED, -1)
      .map((index) => clip(titles[index] as string, OUTER_TITLE_LENGTH));
    return `${[...outer, titles[innermost]].join(" > ")}, lines ${spans[innermost * 4 + 2]}-${spans[innermost * 4 + 3]}`;
  };
}
