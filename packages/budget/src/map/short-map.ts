// Builds the short map for data that has the same paths as a result that the caller has just seen, such as
// the next page of a listing. It shows the counts, the cursor, and whatever fields or values are new.
import type { DataPart } from "../formats/part.js";
import { hasWorkers } from "../query/worker-module.js";
import { clip } from "../slice.js";
import { keyInBraces } from "../text/path.js";
import { PAGING_KEY, type PathMap } from "./paths.js";
import type { PreviewSpec, WriteCall } from "./render.js";
import { jsonOf } from "./scalars.js";
import { descendantsOf, type PathShape } from "./shape.js";
import { hashOf, type SeenResult } from "./similarity.js";
import { MAX_LEAD } from "./start.js";

/**
 * The most characters for what is new in this result, and the total up to which unchanged values are shown
 * too.
 */
const ROOM = { changed: 1500, all: 260 };
const FIELDS_LENGTH = 100;

/**
 * Returns the data's signature, and a function that builds its short preview. Data without a list gets
 * neither, since it can't be one page of several. `extraLines` describe what else the text contains.
 */
export function similarityOfData(
  paths: PathMap,
  data: DataPart,
  call: WriteCall,
  extraLines: string[],
): PreviewSpec["similarity"] {
  const items = paths.mainList?.items;
  if (!items) return undefined;
  const shapes = [paths.root, ...descendantsOf(paths.root)];
  const lineOf = (shape: PathShape): string => paths.description(shape).line;
  const keyOf = ({ path }: PathShape): number => hashOf(`${data.subject}${items.path}${path}`);
  // A field's types are hashed along with its values, so that a new type is reported too.
  const valuesOf = (shape: PathShape): number[] => {
    const { line, detailKind, values = [] } = paths.description(shape);
    const types = Object.entries(shape.types).flatMap(([type, count]) =>
      count > 0 && type !== "null" ? type : [],
    );
    const described = shape.isSingle
      ? [line]
      : [...types, ...(detailKind === "values" ? values.map(jsonOf) : [])];
    return described.map((each) => hashOf(shape.path + each));
  };
  const repeated = shapes.filter(({ isSingle }) => !isSingle);
  const own = { keys: new Set(repeated.map(keyOf)), values: new Set(shapes.flatMap(valuesOf)) };

  function repeatPreview(seen: SeenResult): PreviewSpec {
    const isNew = (shape: PathShape): boolean => valuesOf(shape).some((value) => !seen.values.has(value));
    const singles = shapes.filter((shape) => shape.isSingle && (shape.list || shape.types.object === 0));
    const paging = singles.filter((shape) => shape === paths.mainList || PAGING_KEY.test(shape.key ?? ""));
    const changed = new Set([...paging, ...singles.filter(isNew), ...repeated.filter(isNew)]);
    const fields = items?.children.flatMap(({ key }) => (key === undefined ? [] : keyInBraces(key))) ?? [];
    const lines = [
      // `repeats` counts the short maps that the caller has had. Only the first spells out how to use `also`.
      `Same shape as a result just before. "map":true gives the whole map${hasWorkers && seen.repeats > 0 ? ', and "also" queries several' : ""}.`,
      ...(hasWorkers && seen.repeats === 0
        ? [
            `To query several, put the others' ids in also, as in ${call({ also: [], jq: `[$results[] | ${items?.path}] | length` })}`,
          ]
        : []),
      ...data.remarks.flatMap(({ text, column }) => (column === undefined ? text : [])),
      ...extraLines,
    ];
    let [length, leftOut] = [0, 0];
    const add = (line: string, room: number): boolean => {
      if (length + line.length > room) return false;
      length += line.length + 1;
      return lines.push(line) > 0;
    };
    for (const shape of changed) if (!add(lineOf(shape), ROOM.changed)) leftOut++;
    for (const shape of singles) if (!changed.has(shape) && !add(lineOf(shape), ROOM.all)) leftOut++;
    if (fields.length > 0) add(`Fields: ${clip(fields.join(", "), FIELDS_LENGTH)}`, ROOM.all);
    for (const shape of repeated)
      if (!changed.has(shape) && paths.description(shape).detailKind === "values")
        add(lineOf(shape), ROOM.all);
    if (leftOut > 0) lines.push(`${leftOut} more values are left out.`);
    return { map: () => lines, start: Math.min(data.start, MAX_LEAD) };
  }
  return { own, repeatPreview };
}
