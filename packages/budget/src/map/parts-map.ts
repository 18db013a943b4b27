// What a map says of the text beside the part that is `.`.
import type { Contents } from "../formats/index.js";
import type { Part } from "../formats/part.js";
import { canQuery } from "../query/worker-module.js";
import { clip, oneLine } from "../slice.js";
import { lineCounter } from "../text/lines.js";
import type { Stretch } from "../text/stretch.js";

const MAX_WORDS_AFTER = 500;
const MAX_TOLD = 12;
/** How far above a part its heading is looked for. */
const LOOK_BACK = 2000;

/** A cursor or a warning may follow the data, in words. */
export function wordsAfter(text: string, parts: Part[]): string[] {
  const end = parts.reduce((last, part) => Math.max(last, part.end), 0);
  const after = text.slice(end);
  const words = oneLine(clip(after.replace(/^\s*(?:`{3,}|~{3,})?\s*/, ""), MAX_WORDS_AFTER));
  if (words === "") return [];
  return [`After the data, from line ${lineCounter(text)(end + after.search(/\S/))}: ${words}`];
}

/** A line for each sheet of a workbook. */
export function sheetLines(text: string, pages: Stretch[], { parts, main }: Contents): string[] {
  const isOn = (page: Stretch, part?: Part): boolean =>
    !!part && page.start <= part.start && part.start < page.end;
  const told = pages.slice(0, MAX_TOLD).map((page, index) => {
    const own = parts.filter((part) => isOn(page, part));
    const above = text
      .slice(page.start, Math.min(own[0]?.start ?? page.end, page.start + LOOK_BACK))
      .trim()
      .split("\n");
    const heading = above.findLast((line) => line.startsWith("[")) ?? above[0] ?? "";
    const summaries = own
      .filter((part) => part !== main)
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
