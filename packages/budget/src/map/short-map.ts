// The short note on data that has the shape of a result that its caller has just seen.
import type { Part } from "../formats/part.js";
import { canQuery } from "../query/worker-module.js";
import { clip } from "../slice.js";
import { keyInBraces } from "../text/path.js";
import type { Sketch, WriteCall } from "./drawing.js";
import { hashOf, type Seen } from "./likeness.js";
import { PAGING_KEY, type PathMap } from "./paths.js";
import { jsonOf } from "./scalars.js";
import { descendantsOf, type Shape } from "./shape.js";
import { MAX_LEAD } from "./start.js";

/** The room for what is new in this result, and the room within which what is not new is told too. */
const ROOM = { news: 1500, all: 260 };
const FIELDS_LENGTH = 100;

/** `beside` are the lines on what else the text has. Only data that has a list can be one page of several. */
export function likenessOfData(
  paths: PathMap,
  data: Part,
  call: WriteCall,
  beside: string[],
): Sketch["likeness"] {
  const items = paths.mainList?.items;
  if (!items) return undefined;
  const shapes = [paths.root, ...descendantsOf(paths.root)];
  const lineOf = (shape: Shape): string => paths.description(shape).line;
  const keyOf = ({ path }: Shape): number => hashOf(`${data.subject}${items.path}${path}`);
  // A type that a field has not had before is news, as a value is.
  const valuesOf = (shape: Shape): number[] => {
    const { line, tells, values = [] } = paths.description(shape);
    const types = Object.entries(shape.types).flatMap(([type, count]) =>
      count > 0 && type !== "null" ? type : [],
    );
    const told = shape.isLone ? [line] : [...types, ...(tells === "values" ? values.map(jsonOf) : [])];
    return told.map((each) => hashOf(shape.path + each));
  };
  const repeated = shapes.filter(({ isLone }) => !isLone);
  const own = { keys: new Set(repeated.map(keyOf)), values: new Set(shapes.flatMap(valuesOf)) };

  function again(seen: Seen): Sketch {
    const isNew = (shape: Shape): boolean => valuesOf(shape).some((value) => !seen.values.has(value));
    const singles = shapes.filter((shape) => shape.isLone && (shape.list || shape.types.object === 0));
    const paging = singles.filter((shape) => shape === paths.mainList || PAGING_KEY.test(shape.key ?? ""));
    const news = new Set([...paging, ...singles.filter(isNew), ...repeated.filter(isNew)]);
    const fields = items?.children.flatMap(({ key }) => (key === undefined ? [] : keyInBraces(key))) ?? [];
    const lines = [
      `Same shape as a result just before. "map":true gives the whole map${canQuery && seen.repeats > 0 ? ', and "also" queries several' : ""}.`,
      ...(canQuery && seen.repeats === 0
        ? [
            `To query several, put the others' ids in also, as in ${call({ also: [], jq: `[$results[] | ${items?.path}] | length` })}`,
          ]
        : []),
      ...data.remarks.flatMap(({ text, column }) => (column === undefined ? text : [])),
      ...beside,
    ];
    let [length, leftOut] = [0, 0];
    const add = (line: string, room: number): boolean => {
      if (length + line.length > room) return false;
      length += line.length + 1;
      return lines.push(line) > 0;
    };
    for (const shape of news) if (!add(lineOf(shape), ROOM.news)) leftOut++;
    for (const shape of singles) if (!news.has(shape) && !add(lineOf(shape), ROOM.all)) leftOut++;
    if (fields.length > 0) add(`Fields: ${clip(fields.join(", "), FIELDS_LENGTH)}`, ROOM.all);
    for (const shape of repeated)
      if (!news.has(shape) && paths.description(shape).tells === "values") add(lineOf(shape), ROOM.all);
    if (leftOut > 0) lines.push(`${leftOut} more values are left out.`);
    return { map: () => lines, start: Math.min(data.start, MAX_LEAD) };
  }
  return { own, again };
}
