// Builds the preview of a cut result that is data, such as JSON or a table: a short start, and a map that
// says what jq's `.` is, gives an example query, and lists the data's paths.
import type { DataPart } from "../formats/part.js";
import { hasWorkers } from "../query/worker-module.js";
import { linesOf } from "../text/lines.js";
import { piped } from "../text/path.js";
import { exampleQuery } from "./example.js";
import { LinesMap } from "./lines-map.js";
import { PathMap } from "./paths.js";
import { type PreviewSpec, type RenderMap, renderSections, type WriteCall } from "./render.js";
import { descendantsOf } from "./shape.js";
import { similarityOfData } from "./short-map.js";
import { dataStartOf } from "./start.js";
import { styleOf } from "./style.js";

/**
 * The most remarks (warnings about the data) in a map. A wide table may have one for each column, which would
 * leave no room for the paths.
 */
const MAX_REMARKS = 12;

/** `extraLines` describe what else the text contains. */
export function previewOfData(
  data: DataPart,
  call: WriteCall,
  extraLines: string[],
  title: string,
): PreviewSpec {
  const paths = new PathMap(data.shapes());
  const inside = textInside(paths, data);
  const head = [
    `${title} ${hasWorkers ? "For jq" : "In its paths"}, . is ${data.subject}.`,
    hasWorkers
      ? `Ask for only what you need, as in ${call({ jq: inside?.example ?? exampleQuery(paths) })}`
      : `Ask for only what you need with search, as in ${call({ search: "a word" })}`,
    ...data.remarks.slice(0, MAX_REMARKS).map(({ text }) => text),
    ...(data.remarks.length > MAX_REMARKS
      ? [`${data.remarks.length - MAX_REMARKS} more such remarks are left out.`]
      : []),
    ...extraLines,
  ];
  const map: RenderMap = (maxLength) =>
    renderSections(maxLength, [
      () => head,
      data.mapOfGaps && ((room) => data.mapOfGaps?.(room / 2) ?? []),
      (room) => paths.lines(inside?.map ? room / 2 : room),
      inside?.map,
    ]);
  if (inside) return inside.map ? { map, start: dataStartOf(data) } : { map, fillsBudget: true };
  return { map, start: dataStartOf(data), similarity: similarityOfData(paths, data, call, extraLines) };
}

/**
 * Handles JSON that only wraps one long string, or the lines of a log. Returns an example query, and for a
 * log also a map of its lines. Prose gets no map.
 */
function textInside({ root }: PathMap, data: DataPart): { example: string; map?: RenderMap } | undefined {
  const lengthOf = (strings: unknown[]): number =>
    strings.reduce((sum: number, each) => sum + String(each).length, 0);
  // Find one string, or the strings of one array, that make up over half of the data.
  const shape = descendantsOf(root).find(
    ({ count, types, scalars, parent, children }) =>
      types.string === count &&
      children.length === 0 &&
      (count === 1 || (parent?.count === 1 && parent.types.array === 1)) &&
      lengthOf(scalars) * 2 > data.size,
  );
  if (!shape) return undefined;
  const isOneString = shape.count === 1;
  const lines = isOneString ? linesOf(shape.scalars[0] as string) : (shape.scalars as string[]);
  const array = isOneString ? `${shape.path} | split("\\n")` : (shape.parent?.path as string);
  const areWords = !isOneString && !lines.slice(0, 20).some((line) => line.includes(" "));
  if (areWords || styleOf(lines) !== "records")
    return isOneString ? { example: `${shape.path} | .[-1000:]` } : undefined;
  const map = new LinesMap(lines, true);
  const title = `${array} has ${map.summary}; line 1 is its .[0].`;
  return {
    example: piped(array, `map(select(test(${JSON.stringify(map.word ?? ".")})))[:10]`),
    map: (maxLength) => [title, ...map.lines(maxLength - title.length)],
  };
}
