// Builds the preview of a cut text that has a structure, such as Markdown, HTML or source code: a short
// start, and a map with an example query and an outline.
import type { TextAnalysis } from "../formats/examine.js";
import { type TextStructure, UNLISTED } from "../formats/structure.js";
import { hasWorkers } from "../query/worker-module.js";
import { clip, oneLine } from "../slice.js";
import { eachLine, lineCount, lineCounter } from "../text/lines.js";
import { type OffsetRange, sizeOf } from "../text/range.js";
import { isErrorReport } from "./line-groups.js";
import { outlineMap } from "./outline-map.js";
import { wordsAfter } from "./parts-map.js";
import { type PreviewSpec, type RenderMap, renderSections, type WriteCall } from "./render.js";
import { linesSignature } from "./similarity.js";
import { MAX_LEAD, prefaceOf } from "./start.js";

/** The range of lengths, in characters, of a section that is suitable for the example query. */
const EXAMPLE_LENGTH = { least: 100, most: 2000 };
const EXAMPLE_LINES = 30;
const MAX_REPORTS = 3;
/**
 * Matches the words with which programs report errors. A manual's sentence may end in "an error:", but has
 * none of these.
 */
const PROGRAM_ERROR_WORD = /FATAL|ERROR|FAIL|Traceback|panic|^\w*(?:[Ee]rror|Exception|fatal)[:[]|: error/;

export interface StructurePreviewInput {
  title: string;
  call: WriteCall;
  /** Writes a call that queries the text's readable form, such as the visible text of HTML. */
  innerCall: WriteCall;
  /** Extra lines for the map, about the text's lists and tables. */
  lines: string[];
  /** The map of the data that is `.` in jq, if the text has any. */
  ofData?: RenderMap;
  /** Narrows the outline to this range of the text. */
  within?: OffsetRange;
}

export function previewOfStructure(
  { text, main }: TextAnalysis,
  structure: TextStructure,
  { title, call, innerCall, lines: extraLines, ofData, within }: StructurePreviewInput,
): PreviewSpec {
  const { notation, outlineItems, readable, isTree, advice } = structure;
  const summary = `${lineCount(text)} lines of ${notation}`;
  const finder = hasWorkers ? "grep" : "search";
  const listed = outlineItems.filter(({ level }) => level < UNLISTED);
  const after = isTree ? wordsAfter(text, [structure], "the tree") : [];
  const head = [
    `${title}: ${summary}.${main || !hasWorkers ? "" : " For jq, . is the array of its lines."}`,
    // The only data that has a structure of its own is a diff.
    ...(main?.structure
      ? [
          hasWorkers ? `For jq, . is ${main.subject}, as in ${call({ jq: "max_by(.added)" })}` : [],
          main.remarks.map(({ text }) => text),
        ].flat()
      : []),
    readable?.sections
      ? `Its visible text has ${readable.text.length} characters, and an id of its own. ${finder} it, or read it with offset or lines, as in ${innerCall({ lines: exampleLines(readable.text, readable.sections) })}`
      : `Each hit of ${finder} names its place. For a section, give lines from its own up to the next one's, as in ${call({ lines: exampleLines(text, listed) })}`,
    ...(advice && hasWorkers ? [advice] : []),
    ...after,
    ...extraLines,
  ];
  const outline = outlineMap(text, structure, within);
  const reports = structure.mayQuoteErrors && !within ? errorLinesIn(text, structure) : [];
  const map: RenderMap = (maxLength) =>
    renderSections(maxLength, [
      () => head,
      (room) => outline((ofData ? room / 2 : room) - reports.join().length),
      () => reports,
      ofData,
    ]);
  const lead = Math.min(structure.start, MAX_LEAD);
  // Only HTML has a readable form with sections: its visible text.
  if (readable?.sections)
    return {
      map,
      start: lead,
      preface: prefaceOf("The page's visible text", readable.text),
      innerTextCount: 1,
    };
  const toDiff = `Most of it is as in a result just before. For what has changed, give this id, and that result's id as "diff".`;
  const short = [`${summary}. ${toDiff} "map":true gives the outline.`, ...after];
  return {
    map,
    start: "lines",
    similarity: {
      own: linesSignature(text, structure),
      repeatPreview: () =>
        isTree
          ? { map: () => short, start: lead }
          : { map: (room) => [toDiff, ...map(room - toDiff.length)], start: "lines" },
    },
  };
}

function exampleLines(text: string, sections: OffsetRange[]): string {
  const section = sections.find(
    (each, index) => index > 0 && sizeOf(each) >= EXAMPLE_LENGTH.least && sizeOf(each) <= EXAMPLE_LENGTH.most,
  );
  if (!section) return `1-${EXAMPLE_LINES}`;
  const lineAt = lineCounter(text);
  return `${lineAt(section.start)}-${lineAt(section.end - 1)}`;
}

/**
 * Lists the first lines that report an error. A report in Markdown may quote a build's output, whose errors
 * no heading shows.
 */
function errorLinesIn(text: string, range: OffsetRange): string[] {
  const [lines, lineAt]: [string[], (offset: number) => number] = [[], lineCounter(text)];
  let count = 0;
  for (const [line, start] of eachLine(text, range))
    if (PROGRAM_ERROR_WORD.test(line) && isErrorReport(line) && ++count <= MAX_REPORTS)
      lines.push(`${lineAt(start)}: ${clip(oneLine(line), 100)}`);
  return count === 0
    ? []
    : [`Lines that may report an error, the first ${lines.length} of ${count}:`, ...lines];
}
