// Indexes a text's sections (headings, declarations or tree nodes), so that `grep`, `search` and `diff` can
// say which section a hit is in.
import type { TextAnalysis } from "../formats/examine.js";
import type { TextStructure } from "../formats/structure.js";
import { clip } from "../slice.js";
import { JsonCursor } from "../text/json-cursor.js";
import { lineCounter } from "../text/lines.js";
import type { SectionIndex } from "./jobs.js";

/** How many nested sections are named for one hit. */
const MAX_NAMED = 3;
const OUTER_TITLE_LENGTH = 40;

/**
 * Indexes the sections of a text, or of the one long string that its JSON wraps. In that case the offsets
 * refer to the JSON, but the line numbers are those of the string.
 */
export async function sectionIndexOf({
  text,
  structure,
  inner,
  main,
}: TextAnalysis): Promise<SectionIndex | undefined> {
  if (structure) return packSections(text, structure);
  const inside = await inner?.examined();
  if (!main || !inside?.structure) return undefined;
  const sectionIndex = packSections(inside.text, inside.structure);
  // The string is most of the JSON, so the middle of the JSON lies in it, unless escapes have made another
  // string longer.
  const cursor = new JsonCursor(text, main.start);
  if (cursor.advanceTo((main.start + main.end) >> 1) - cursor.tokenStart < inside.text.length)
    return undefined;
  // Translate the offsets in the decoded string to offsets in the JSON, where an escape takes 2 or 6
  // characters.
  const { spans } = sectionIndex;
  // Each section has four numbers in `spans`, of which the first two are offsets.
  const offsets = [...spans.keys()].filter((index) => index % 4 < 2);
  let [written, read] = [cursor.tokenStart + 1, 0];
  for (const index of offsets.sort((a, b) => (spans[a] as number) - (spans[b] as number))) {
    for (; read < (spans[index] as number); read++)
      written += text[written] !== "\\" ? 1 : text[written + 1] === "u" ? 6 : 2;
    spans[index] = written;
  }
  return { ...sectionIndex, hasTags: false, isTree: false };
}

function packSections(text: string, { outlineItems: all, readable, isTree }: TextStructure): SectionIndex {
  // A hit already shows its own line, so a tree node of only one line is left out.
  const outlineItems = all.filter(({ start, end }) => !isTree || text.slice(start, end - 1).includes("\n"));
  const spans = new Uint32Array(outlineItems.length * 4);
  // Two counters are used so that each moves little between calls. The only long move is back from the end of
  // a section to the end of its first child.
  const [firstLineAt, lastLineAt] = [lineCounter(text), lineCounter(text)];
  for (const [index, { start, end }] of outlineItems.entries()) {
    let last = end - 1;
    while (last > start && text.charCodeAt(last) <= 32) last--;
    spans.set([start, end, firstLineAt(start), lastLineAt(last)], index * 4);
  }
  return {
    spans,
    titles: outlineItems.map(({ title }) => title.trim()).join("\n"),
    hasTags: !!readable?.sections,
    isTree: !!isTree,
  };
}

/**
 * Returns a function that names the innermost sections around an offset, with the line range of the last.
 * That function must be called with increasing offsets.
 */
export function sectionNamer(
  sectionIndex: SectionIndex | undefined,
  onlyHeadings = false,
): (offset: number) => string | undefined {
  if (!sectionIndex) return () => undefined;
  const { spans } = sectionIndex;
  const titles = sectionIndex.titles.split("\n");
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
