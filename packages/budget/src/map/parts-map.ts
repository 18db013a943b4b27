// What a map says of the text beside the part that is `.`.
import type { Contents } from "../formats/index.js";
import type { Part } from "../formats/part.js";
import { canQuery } from "../query/worker-module.js";
import { clip, oneLine, quoted } from "../slice.js";
import { lineCounter } from "../text/lines.js";
import type { Stretch } from "../text/stretch.js";

const MAX_WORDS_AFTER = 500;
const MAX_TOLD = 12;
/** How far into a text a document's first heading may stand, after the note on its file. */
const MAX_NOTE_LENGTH = 10_000;
const MAX_NAMES_LENGTH = 3000;
/** How far above a part its heading is looked for. */
const LOOK_BACK = 2000;

/** A cursor or a warning may follow the data in words, and news of a dialog may follow a page's tree. */
export function wordsAfter(text: string, parts: Stretch[], name = "the data"): string[] {
  const end = parts.reduce((last, part) => Math.max(last, part.end), 0);
  const after = text.slice(end);
  const words = oneLine(clip(after.replace(/^\s*(?:`{3,}|~{3,})?\s*/, ""), MAX_WORDS_AFTER));
  if (words === "") return [];
  return [`After ${name}, from line ${lineCounter(text)(end + after.search(/\S/))}: ${words}`];
}

/** The line with which a page of a document opens, such as "[Sheet 2 of 3: Orders]". */
const HEADING = /^\[\w+ \d+ of \d+(?:: (.*)|[ ;].*)?\]$/m;

const headingOf = (text: string, { start, end }: Stretch): RegExpExecArray | null =>
  HEADING.exec(text.slice(start, end));

/** A line with the pages that have names, as a workbook's sheets do. It is short, so that a small map has them all too. */
export function pageNames(text: string, pages: Stretch[]): string[] {
  // Most texts are no document, and are not to be searched to their end.
  const searched = pages.length > 1 ? pages : [{ start: 0, end: MAX_NOTE_LENGTH }];
  const names = searched.flatMap((page, index) => {
    const name = headingOf(text, page)?.[1];
    return name ? `${index + 1} ${quoted(name)}` : [];
  });
  return names.length > 0 ? [`Pages by name: ${clip(names.join(", "), MAX_NAMES_LENGTH)}`] : [];
}

/** A line for each of a workbook's first sheets. */
export function sheetLines(text: string, pages: Stretch[], { parts, main }: Contents): string[] {
  const isOn = (page: Stretch, part?: Part): boolean =>
    !!part && page.start <= part.start && part.start < page.end;
  const told = pages.slice(0, MAX_TOLD).map((page, index) => {
    const heading =
      headingOf(text, page)?.[0] ?? text.slice(page.start, page.end).trimStart().split("\n", 1)[0] ?? "";
    const summaries = parts
      .filter((part) => part !== main && isOn(page, part))
      .slice(0, 3)
      .map(({ summary }) => summary);
    return `Page ${index + 1}: ${clip(heading, 100)} ${summaries.join("; ")}`.trimEnd();
  });
  const ways = canQuery ? "; give page with jq to query another, or use $parts for all tables" : "";
  return [`. is page ${pages.findIndex((page) => isOn(page, main)) + 1}${ways}.`, ...told];
}

/** A line for each part, unless the only one is `.`. */
export function partLines(text: string, { parts, main }: Contents): string[] {
  if (parts.length === 0 || (main && parts.length === 1)) return [];
  const lineAt = lineCounter(text);
  const nameOf = (index: number): string => (canQuery ? `$parts[${index}]` : `Part ${index + 1}`);
  const told = parts.slice(0, MAX_TOLD).map(({ start, end, summary }, index) => {
    const above = text.slice(Math.max(start - LOOK_BACK, parts[index - 1]?.end ?? 0), start);
    const heading = above.match(/^#{1,6} .*/gm)?.at(-1) ?? above.match(/^[^`~\r\n]*\p{L}.*/gmu)?.at(-1);
    const under = heading ? `, under "${clip(oneLine(heading), 60)}"` : "";
    return `${nameOf(index)}, lines ${lineAt(start)}-${lineAt(end - 1)}${under}: ${summary}`;
  });
  const all = canQuery ? " $parts has them all." : "";
  const opening = main
    ? `It has ${parts.length} parts, and . is only the largest, ${nameOf(parts.indexOf(main))}.${all}`
    : `Lists and tables in it: ${parts.length}.${all}`;
  return [
    opening,
    ...told,
    ...(parts.length > MAX_TOLD ? [`${parts.length - MAX_TOLD} more parts are left out.`] : []),
  ];
}
