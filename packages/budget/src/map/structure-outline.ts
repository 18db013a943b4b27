// How a text is shown that has a structure: with a short start and an outline.
import type { Examined } from "../formats/examine.js";
import { type Structure, UNLISTED } from "../formats/structure.js";
import { canQuery } from "../query/worker-module.js";
import { clip, oneLine } from "../slice.js";
import { eachLine, lineCount, lineCounter } from "../text/lines.js";
import { type Stretch, sizeOf } from "../text/stretch.js";
import { type DrawMap, inTurn, type Sketch, type WriteCall } from "./drawing.js";
import { mapOfLandmarks } from "./landmarks-map.js";
import { linesLikeness } from "./likeness.js";
import { isReport } from "./line-kinds.js";
import { wordsAfter } from "./parts-map.js";
import { MAX_LEAD, prefaceOf } from "./start.js";

/** The length of the section that an example asks for. */
const EXAMPLE_LENGTH = { least: 100, most: 2000 };
const EXAMPLE_LINES = 30;
const MAX_REPORTS = 3;
/** A manual's sentence may end in "an error:", but has none of these. */
const PROGRAMS_WORD = /FATAL|ERROR|FAIL|Traceback|panic|^\w*(?:[Ee]rror|Exception|fatal)[:[]|: error/;

export interface StructureBeside {
  title: string;
  call: WriteCall;
  /** Writes a call on the text's readable form. */
  innerCall: WriteCall;
  /** Lines on the text's parts. */
  lines: string[];
  ofData?: DrawMap;
  within?: Stretch;
}

export function sketchOfStructure(
  { text, main }: Examined,
  structure: Structure,
  { title, call, innerCall, lines: beside, ofData, within }: StructureBeside,
): Sketch {
  const { notation, landmarks, readable, isTree, advice } = structure;
  const summary = `${lineCount(text)} lines of ${notation}`;
  const finder = canQuery ? "grep" : "search";
  const listed = landmarks.filter(({ level }) => level < UNLISTED);
  const after = isTree ? wordsAfter(text, [structure], "the tree") : [];
  const head = [
    `${title}: ${summary}.${main || !canQuery ? "" : " For jq, . is the array of its lines."}`,
    ...(main?.structure
      ? [
          canQuery ? `For jq, . is ${main.subject}, as in ${call({ jq: "max_by(.added)" })}` : [],
          main.remarks.map(({ text }) => text),
        ].flat()
      : []),
    readable?.sections
      ? `Its visible text has ${readable.text.length} characters, and an id of its own. ${finder} it, or read it with offset or lines, as in ${innerCall({ lines: exampleLines(readable.text, readable.sections) })}`
      : `Each hit of ${finder} names its place. For a section, give lines from its own up to the next one's, as in ${call({ lines: exampleLines(text, listed) })}`,
    ...(advice && canQuery ? [advice] : []),
    ...after,
    ...beside,
  ];
  const outline = mapOfLandmarks(text, structure, within);
  const reports = structure.mayReport && !within ? reportsIn(text, structure) : [];
  const map: DrawMap = (maxLength) =>
    inTurn(maxLength, [
      () => head,
      (room) => outline((ofData ? room / 2 : room) - reports.join().length),
      () => reports,
      ofData,
    ]);
  const lead = Math.min(structure.start, MAX_LEAD);
  if (readable?.sections)
    return { map, start: lead, preface: prefaceOf("The page's visible text", readable.text), namesInner: 1 };
  const toDiff = `Most of it is as in a result just before. For what has changed, give this id, and that result's id as "diff".`;
  const short = [`${summary}. ${toDiff} "map":true gives the outline.`, ...after];
  return {
    map,
    start: "lines",
    likeness: {
      own: linesLikeness(text, structure),
      again: () =>
        isTree
          ? { map: () => short, start: lead }
          : { map: (room) => [toDiff, ...map(room - toDiff.length)], start: "lines" },
    },
  };
}

function exampleLines(text: string, sections: Stretch[]): string {
  const section = sections.find(
    (each, index) => index > 0 && sizeOf(each) >= EXAMPLE_LENGTH.least && sizeOf(each) <= EXAMPLE_LENGTH.most,
  );
  if (!section) return `1-${EXAMPLE_LINES}`;
  const lineAt = lineCounter(text);
  return `${lineAt(section.start)}-${lineAt(section.end - 1)}`;
}

/** A report in Markdown may quote a build's output, whose errors no heading shows. */
function reportsIn(text: string, stretch: Stretch): string[] {
  const [lines, lineAt]: [string[], (offset: number) => number] = [[], lineCounter(text)];
  let count = 0;
  for (const [line, start] of eachLine(text, stretch))
    if (PROGRAMS_WORD.test(line) && isReport(line) && ++count <= MAX_REPORTS)
      lines.push(`${lineAt(start)}: ${clip(oneLine(line), 100)}`);
  return count === 0
    ? []
    : [`Lines that may report an error, the first ${lines.length} of ${count}:`, ...lines];
}
