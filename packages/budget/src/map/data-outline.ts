// The outline of JSON or of a table.
import type { Part } from "../formats/part.js";
import { canQuery } from "../query/worker-module.js";
import { linesOf } from "../text/lines.js";
import { piped } from "../text/path.js";
import { type DrawMap, inTurn, type Sketch, type WriteCall } from "./drawing.js";
import { exampleQuery } from "./example.js";
import { LinesMap } from "./lines-map.js";
import { PathMap } from "./paths.js";
import { descendantsOf } from "./shape.js";
import { likenessOfData } from "./short-map.js";
import { dataStartOf } from "./start.js";
import { styleOf } from "./style.js";

/** A wide table may have a remark on each of its columns, which would leave the paths no room. */
const MAX_REMARKS = 12;

/** `beside` are lines on what else the text has. */
export function sketchOfData(data: Part, call: WriteCall, beside: string[], title: string): Sketch {
  const paths = new PathMap(data.shapes());
  const inside = textInside(paths, data);
  const head = [
    `${title} ${canQuery ? "For jq" : "In its paths"}, . is ${data.subject}.`,
    canQuery
      ? `Ask for only what you need, as in ${call({ jq: inside?.example ?? exampleQuery(paths) })}`
      : `Ask for only what you need with search, as in ${call({ search: "a word" })}`,
    ...data.remarks.slice(0, MAX_REMARKS).map(({ text }) => text),
    ...(data.remarks.length > MAX_REMARKS
      ? [`${data.remarks.length - MAX_REMARKS} more such remarks are left out.`]
      : []),
    ...beside,
  ];
  const map: DrawMap = (maxLength) =>
    inTurn(maxLength, [
      () => head,
      data.mapOfGaps && ((room) => data.mapOfGaps?.(room / 2) ?? []),
      (room) => paths.lines(inside?.map ? room / 2 : room),
      inside?.map,
    ]);
  if (inside) return inside.map ? { map, start: dataStartOf(data) } : { map, fills: true };
  return { map, start: dataStartOf(data), likeness: likenessOfData(paths, data, call, beside) };
}

/** JSON may be only a wrapper round one long text, or round a log's lines. Prose in it has no map. */
function textInside({ root }: PathMap, data: Part): { example: string; map?: DrawMap } | undefined {
  const lengthOf = (strings: unknown[]): number =>
    strings.reduce((sum: number, each) => sum + String(each).length, 0);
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
