// Infers the shape of JSON, for the map of a cut result. All the values that one jq path leads to are
// summarised together, like a column of a table.
import { literalAt, rememberLiterals } from "@toolpipe/core/internal";
import { parseExact } from "@toolpipe/core/kit";
import { memberPath } from "../text/path.js";
import { areKeyedByIds, usualKind, valueKindOf } from "./keyed.js";
import { NumberWithLiteral, type ShapeScalar } from "./scalars.js";
import { type ChildRoute, nodesOf, pathOfNodes, treesIn } from "./trees.js";

export type ShapeValueType = "object" | "array" | "string" | "number" | "boolean" | "null";

/** A summary of all the values at one path. */
export interface PathShape {
  /** The path in jq's syntax. */
  path: string;
  parent?: PathShape;
  /** Its key, if it is a field of its parent's objects. */
  key?: string;
  /** How many values the path leads to, in all and of each type. */
  count: number;
  types: Record<ShapeValueType, number>;
  /** Whether the path occurs exactly once and outside any list of records, as a top-level cursor does. */
  isSingle: boolean;
  scalars: ShapeScalar[];
  /**
   * The range of lengths of its arrays, or of its objects if those are keyed by ids. `keys` has examples of
   * such ids.
   */
  list?: { shortest: number; longest: number; keys?: string[] };
  /** The shape of the members of its arrays or keyed objects. */
  items?: PathShape;
  children: PathShape[];
  /** Whether a limit kept some paths below it from being examined. */
  isCutOff?: boolean;
  /** Set if its values are the nodes of a tree, from all of its levels. */
  tree?: { top: unknown[]; topPath: string; levels: number; routes: ChildRoute[] };
}

/** No map has room for more paths than this. Paths are found breadth first, so the deepest are dropped. */
const MAX_SHAPES = 4000;
const MAX_LEVELS = 24;
const MAX_PATH_LENGTH = 400;
/** A string of at least this length is checked for being JSON that a server has put inside JSON. */
const LONG_STRING = 2000;
/** An object that is keyed by ids may have this many members of another kind, such as a cursor. */
const MAX_ODD_MEMBERS = 10;

/**
 * Returns the shapes of all paths, the root's first. `root` is the parsed JSON. `json` gives its text, which
 * is needed only for numbers that a double can't hold.
 */
export function shapesOf(root: unknown, json: () => string): PathShape[] {
  const readExact = exactValueReader(json, root);
  const shapes = shapesWith(new Map(), root, readExact);
  const trees = treesIn(shapes[0] as PathShape);
  return trees.size > 0 ? shapesWith(trees, root, readExact) : shapes;
}

/**
 * Builds the shapes breadth first. All nodes of each of the `trees` share one shape, whatever their depth.
 */
function shapesWith(
  trees: Map<string, ChildRoute[]>,
  root: unknown,
  readExact: ExactValueReader,
): PathShape[] {
  const shapes: PathShape[] = [];
  /**
   * The paths from a tree's nodes to their children. They get no shape, since the children are among the
   * nodes already.
   */
  const repeats = new Set<string>();
  const pending: { shape: PathShape; values: unknown[]; level: number }[] = [];
  function add(
    place: Pick<PathShape, "path" | "parent" | "key">,
    values: unknown[],
    level: number,
  ): PathShape | undefined {
    if (repeats.has(place.path)) return undefined;
    if (
      place.parent &&
      (shapes.length === MAX_SHAPES || level > MAX_LEVELS || place.path.length > MAX_PATH_LENGTH)
    ) {
      place.parent.isCutOff = true;
      return undefined;
    }
    const routes = trees.get(place.path) ?? [];
    const { nodes, levels } = routes.length > 0 ? nodesOf(values, routes) : { nodes: values, levels: 0 };
    const path = routes.length > 0 ? pathOfNodes(place.path, routes) : place.path;
    const shape = newShape({ ...place, path }, nodes.length);
    if (routes.length > 0) shape.tree = { top: values, topPath: place.path, levels, routes };
    for (const route of routes) repeats.add(route.reduce<string>(memberPath, path));
    shapes.push(shape);
    pending.push({ shape, values: nodes, level });
    return shape;
  }

  add({ path: "." }, [root], 0);
  for (const { shape: parent, values, level } of pending) {
    const { objects, arrays } = sortByType(values, parent);
    const addItems = (items: unknown[]): void => {
      if (items.length > 0)
        parent.items = add({ path: memberPath(parent.path, undefined), parent }, items, level + 1);
    };
    if (arrays.length > 0) {
      parent.list = extremes(arrays.map(({ length }) => length));
      addItems(itemsOf(arrays, readExact));
    }
    const columns = valuesByKey(objects, readExact);
    if (arrays.length === 0 && areKeyedByIds(columns, objects.length)) {
      const entries = takeEntries(columns, objects.length);
      const lengths =
        objects.length === 1 ? [entries.size] : objects.map((object) => Object.keys(object).length);
      parent.list = { ...extremes(lengths), keys: [...entries.keys()].slice(0, 2) };
      addItems([...entries.values()].flat());
    }
    for (const [key, column] of columns) {
      const shape = add({ path: memberPath(parent.path, key), parent, key }, column, level + 1);
      if (!shape && shapes.length === MAX_SHAPES) break;
    }
    const inner = parent.isSingle && jsonInString(values[0]);
    if (inner) add({ path: `(${parent.path} | fromjson)`, parent }, [inner], level + 1);
  }
  return shapes;
}

/** Returns the shapes for a table of `count` rows. `columns` gives the values of each field. */
export function tableShapes(count: number, columns: Map<string, () => unknown[]>): PathShape[] {
  const root = newShape({ path: "." }, 1);
  root.types.array = 1;
  root.list = { shortest: count, longest: count };
  if (count === 0) return [root];
  const parent = newShape({ path: memberPath(".", undefined), parent: root }, count);
  parent.types.object = count;
  root.items = parent;
  const fields = [...columns].map(([key, values]) => {
    const field = newShape({ path: memberPath(parent.path, key), parent, key }, count);
    sortByType(values(), field);
    return field;
  });
  return [root, parent, ...fields];
}

function newShape(place: Pick<PathShape, "path" | "parent" | "key">, count: number): PathShape {
  const types = { object: 0, array: 0, string: 0, number: 0, boolean: 0, null: 0 };
  const isSingle = count === 1 && place.parent?.isSingle !== false;
  const shape: PathShape = { ...place, isSingle, count, types, scalars: [], children: [] };
  place.parent?.children.push(shape);
  return shape;
}

type ShapeObject = Record<string, unknown>;

/** Records the values' type counts and scalars on `shape`, and returns the objects and arrays among them. */
function sortByType(values: unknown[], shape: PathShape): { objects: ShapeObject[]; arrays: unknown[][] } {
  const objects: ShapeObject[] = [];
  const arrays: unknown[][] = [];
  let [string, number, boolean, nulls] = [0, 0, 0, 0];
  for (let index = 0; index < values.length; index++) {
    const value = values[index];
    if (typeof value === "string") string++;
    else if (typeof value === "number" || value instanceof NumberWithLiteral) number++;
    else if (typeof value === "boolean") boolean++;
    else if (value === null) nulls++;
    else if (Array.isArray(value)) arrays.push(value);
    else objects.push(value as ShapeObject);
  }
  shape.types = { object: objects.length, array: arrays.length, string, number, boolean, null: nulls };
  const scalars = string + number + boolean;
  const isScalar = (value: unknown): boolean =>
    typeof value !== "object" || value instanceof NumberWithLiteral;
  if (scalars > 0)
    shape.scalars = (scalars === values.length ? values : values.filter(isScalar)) as ShapeScalar[];
  return { objects, arrays };
}

/**
 * Returns a member of an object or array, as a `NumberWithLiteral` if it is a number that a double can't
 * hold. `isAlone` says that it is the only value at its path.
 */
type ExactValueReader = (holder: object, key: string | number, value: unknown, isAlone: boolean) => unknown;

/**
 * Finding the literals takes longer than parsing, so it is done only on demand: for a large integer, or for a
 * long decimal that occurs alone.
 */
function exactValueReader(json: () => string, root: unknown): ExactValueReader {
  let hasLiterals = false;
  return (holder, key, value, isAlone) => {
    if (typeof value !== "number") return value;
    if (Math.abs(value) <= Number.MAX_SAFE_INTEGER && !(isAlone && String(value).length > 15)) return value;
    if (!hasLiterals) rememberLiterals(json(), root, { hidden: false });
    hasLiterals = true;
    const literal = literalAt(holder, key);
    return literal ? new NumberWithLiteral(literal, value) : value;
  };
}

function itemsOf(arrays: unknown[][], readExact: ExactValueReader): unknown[] {
  const items: unknown[] = new Array(arrays.reduce((sum, { length }) => sum + length, 0));
  let count = 0;
  for (const array of arrays)
    for (let index = 0; index < array.length; index++)
      items[count++] = readExact(array, index, array[index], false);
  return items;
}

function valuesByKey(objects: ShapeObject[], readExact: ExactValueReader): Map<string, unknown[]> {
  const columns = new Map<string, unknown[]>();
  // Records mostly have their keys in the same order, so caching the column at each position saves most
  // lookups.
  const keys: string[] = [];
  const byPosition: unknown[][] = [];
  for (const object of objects) {
    let position = 0;
    for (const key in object) {
      if (keys[position] !== key) {
        if (!columns.has(key)) columns.set(key, []);
        keys[position] = key;
        byPosition[position] = columns.get(key) as unknown[];
      }
      (byPosition[position++] as unknown[]).push(readExact(object, key, object[key], objects.length === 1));
    }
  }
  return columns;
}

/**
 * Removes the entries of id-keyed objects from `columns`, and returns them. If `count`, the number of
 * objects, is 1, a few members of another kind stay in `columns` as ordinary fields.
 */
function takeEntries(columns: Map<string, unknown[]>, count: number): Map<string, unknown[]> {
  const entries = new Map(columns);
  const kind = usualKind([...columns.values()].map(([value]) => value));
  const odd = count > 1 ? [] : [...columns].filter(([, [value]]) => valueKindOf(value) !== kind);
  columns.clear();
  if (odd.length > MAX_ODD_MEMBERS) return entries;
  for (const [key, column] of odd) {
    columns.set(key, column);
    entries.delete(key);
  }
  return entries;
}

function extremes(lengths: number[]): { shortest: number; longest: number } {
  return {
    shortest: lengths.reduce((a, b) => Math.min(a, b)),
    longest: lengths.reduce((a, b) => Math.max(a, b)),
  };
}

function jsonInString(value: unknown): unknown {
  if (typeof value !== "string" || value.length < LONG_STRING || !/^\s*[[{]/.test(value)) return undefined;
  try {
    return parseExact(value);
  } catch {
    return undefined;
  }
}

export function descendantsOf(shape: PathShape): PathShape[] {
  return shape.children.flatMap((child) => [child, ...descendantsOf(child)]);
}

/** Finds the list that holds the most values, among the lists that occur only once. */
export function mainListOf(shapes: PathShape[]): PathShape | undefined {
  const weights = new Map(shapes.map((shape) => [shape, shape.count]));
  for (const shape of shapes.toReversed()) {
    if (shape.parent) weights.set(shape.parent, (weights.get(shape.parent) ?? 0) + (weights.get(shape) ?? 0));
  }
  const lists = shapes.filter(({ isSingle, items }) => isSingle && items && items.count > 1);
  return lists.sort((a, b) => (weights.get(b) ?? 0) - (weights.get(a) ?? 0))[0];
}
