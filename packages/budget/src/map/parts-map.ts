// Writes the lines of a cut result's map that describe everything but the data that is jq's `.`: the other
// parts (lists and tables), the pages or sheets, and any text after the data.
import type { DataContents } from "../formats/index.js";
import type { DataPart } from "../formats/part.js";
import { hasWorkers } from "../query/worker-module.js";
import { clip, oneLine, quoted } from "../slice.js";
import { lineCounter } from "../text/lines.js";
import type { OffsetRange } from "../text/range.js";

const MAX_WORDS_AFTER = 500;
const MAX_LISTED = 12;
/** How far into a text a document's first page heading may be. A note about the file comes before it. */
const MAX_NOTE_LENGTH = 10_000;
const MAX_NAMES_LENGTH = 3000;
/** How many characters above a part to look for its heading. */
const LOOK_BACK = 2000;

/**
 * Quotes the text after the data. A cursor or a warning may follow data, and a message about a dialog may
 * follow a web page's tree.
 */
export function wordsAfter(text: string, parts: OffsetRange[], name = "the data"): string[] {
  const end = parts.reduce((last, part) => Math.max(last, part.end), 0);
  const after = text.slice(end);
  const words = oneLine(clip(after.replace(/^\s*(?:`{3,}|~{3,})?\s*/, ""), MAX_WORDS_AFTER));
  if (words === "") return [];
  return [`After ${name}, from line ${lineCounter(text)(end + after.search(/\S/))}: ${words}`];
}

/** Matches the line that starts a page of a document, such as "[Sheet 2 of 3: Orders]". */
const HEADING = /^\[\w+ \d+ of \d+(?:: (.*)|[ ;].*)?\]$/m;

const headingOf = (text: string, { start, end }: OffsetRange): RegExpExecArray | null =>
  HEADING.exec(text.slice(start, end));

/**
 * One line that lists the named pages, such as a workbook's sheets. It is compact, so that even a small map
 * names them all.
 */
export function pageNames(text: string, pages: OffsetRange[]): string[] {
  // Most texts are not documents, so a text without page breaks is searched only near its start.
  const searched = pages.length > 1 ? pages : [{ start: 0, end: MAX_NOTE_LENGTH }];
  const names = searched.flatMap((page, index) => {
    const name = headingOf(text, page)?.[1];
    return name ? `${index + 1} ${quoted(name)}` : [];
  });
  return names.length > 0 ? [`Pages by name: ${clip(names.join(", "), MAX_NAMES_LENGTH)}`] : [];
}

/** A line that says which sheet of a workbook is `.`, and a line for each of its first sheets. */
export function sheetLines(text: string, pages: OffsetRange[], { parts, main }: DataContents): string[] {
  const isOn = (page: OffsetRange, part?: DataPart): boolean =>
    !!part && page.start <= part.start && part.start < page.end;
  const listed = pages.slice(0, MAX_LISTED).map((page, index) => {
    const heading =
      headingOf(text, page)?.[0] ?? text.slice(page.start, page.end).trimStart().split("\n", 1)[0] ?? "";
    const summaries = parts
      .filter((part) => part !== main && isOn(page, part))
      .slice(0, 3)
      .map(({ summary }) => summary);
    return `Page ${index + 1}: ${clip(heading, 100)} ${summaries.join("; ")}`.trimEnd();
  });
  const routes = hasWorkers ? "; give page with jq to query another, or use $parts for all tables" : "";
  return [`. is page ${pages.findIndex((page) => isOn(page, main)) + 1}${routes}.`, ...listed];
}

/** A line for each of the first parts, unless the only part is `.`. */
export function partLines(text: string, { parts, main }: DataContents): string[] {
  if (parts.length === 0 || (main && parts.length === 1)) return [];
  const lineAt = lineCounter(text);
  const nameOf = (index: number): string => (hasWorkers ? `$parts[${index}]` : `Part ${index + 1}`);
  const listed = parts.slice(0, MAX_LISTED).map(({ start, end, summary }, index) => {
    const above = text.slice(Math.max(start - LOOK_BACK, parts[index - 1]?.end ?? 0), start);
    const heading = above.match(/^#{1,6} .*/gm)?.at(-1) ?? above.match(/^[^`~\r\n]*\p{L}.*/gmu)?.at(-1);
    const under = heading ? `, under "${clip(oneLine(heading), 60)}"` : "";
    return `${nameOf(index)}, lines ${lineAt(start)}-${lineAt(end - 1)}${under}: ${summary}`;
  });
  const all = hasWorkers ? " $parts has them all." : "";
  const opening = main
    ? `It has ${parts.length} parts, and . is only the largest, ${nameOf(parts.indexOf(main))}.${all}`
    : `Lists and tables in it: ${parts.length}.${all}`;
  return [
    opening,
    ...listed,
    ...(parts.length > MAX_LISTED ? [`${parts.length - MAX_LISTED} more parts are left out.`] : []),
  ];
}
