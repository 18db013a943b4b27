// The shape of JSON: all the values that one path leads to are looked at together, as a column.
import { literalAt, rememberLiterals } from "@toolpipe/core/internal";
import { parseExact } from "@toolpipe/core/kit";
import { memberPath } from "../text/path.js";
import { areKeyedByIds, kindOf, usualKind } from "./keyed.js";
import { Digits, type Scalar } from "./scalars.js";
import { nodesOf, pathOfNodes, type Steps, treesIn } from "./trees.js";

export type Type = "object" | "array" | "string" | "number" | "boolean" | "null";

/** What stands at one path. */
export interface Shape {
  /** As jq takes it. */
  path: string;
  parent?: Shape;
  /** Its key, if it is a field of its parent's objects. */
  key?: string;
  /** How many values the path leads to, in all and of each type. */
  count: number;
  types: Record<Type, number>;
  /** Whether the JSON has it once, and not once in some of many records. */
  isLone: boolean;
  scalars: Scalar[];
  /** Of its arrays, or of its objects if those are keyed by ids. */
  list?: { shortest: number; longest: number; keys?: string[] };
  /** What its arrays or keyed objects hold. */
  items?: Shape;
  children: Shape[];
  /** Whether there are paths below it that were not looked at. */
  isCutOff?: boolean;
  /** Set if its values are the nodes of a tree, from all of its levels. */
  tree?: { top: unknown[]; topPath: string; levels: number; ways: Steps[] };
}

/** No map has room for more paths than these. They are found level by level. */
const MAX_SHAPES = 4000;
const MAX_LEVELS = 24;
const MAX_PATH_LENGTH = 400;
/** A string of this length may be JSON that a server has put in JSON. */
const LONG_STRING = 2000;
/** An object that is keyed by ids may have this many members of another kind, such as a cursor. */
const MAX_ODD_MEMBERS = 10;

/** The shapes of all paths, the root's first. `root` is what the JSON parses to, whose text is seldom needed. */
export function shapesOf(root: unknown, json: () => string): Shape[] {
  const exactly = digitsReader(json, root);
  const shapes = shapesWith(new Map(), root, exactly);
  const trees = treesIn(shapes[0] as Shape);
  return trees.size > 0 ? shapesWith(trees, root, exactly) : shapes;
}

/** The nodes of each of the `trees` are one shape, at whatever depth they stand. */
function shapesWith(trees: Map<string, Steps[]>, root: unknown, exactly: Exactly): Shape[] {
  const shapes: Shape[] = [];
  /** The paths that lead from a tree's nodes to their children, which are among those nodes already. */
  const repeats = new Set<string>();
  const pending: { shape: Shape; values: unknown[]; level: number }[] = [];
  function add(
    place: Pick<Shape, "path" | "parent" | "key">,
    values: unknown[],
    level: number,
  ): Shape | undefined {
    if (repeats.has(place.path)) return undefined;
    if (
      place.parent &&
      (shapes.length === MAX_SHAPES || level > MAX_LEVELS || place.path.length > MAX_PATH_LENGTH)
    ) {
      place.parent.isCutOff = true;
      return undefined;
    }
    const ways = trees.get(place.path) ?? [];
    const { nodes, levels } = ways.length > 0 ? nodesOf(values, ways) : { nodes: values, levels: 0 };
    const path = ways.length > 0 ? pathOfNodes(place.path, ways) : place.path;
    const shape = newShape({ ...place, path }, nodes.length);
    if (ways.length > 0) shape.tree = { top: values, topPath: place.path, levels, ways };
    for (const way of ways) repeats.add(way.reduce<string>(memberPath, path));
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
      addItems(itemsOf(arrays, exactly));
    }
    const columns = columnsOf(objects, exactly);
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
    const inner = parent.isLone && jsonInString(values[0]);
    if (inner) add({ path: `(${parent.path} | fromjson)`, parent }, [inner], level + 1);
  }
  return shapes;
}

/** The shapes of an array of so many rows. `columns` gives the values of each field. */
export function tableShapes(count: number, columns: Map<string, () => unknown[]>): Shape[] {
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

function newShape(place: Pick<Shape, "path" | "parent" | "key">, count: number): Shape {
  const types = { object: 0, array: 0, string: 0, number: 0, boolean: 0, null: 0 };
  const isLone = count === 1 && place.parent?.isLone !== false;
  const shape: Shape = { ...place, isLone, count, types, scalars: [], children: [] };
  place.parent?.children.push(shape);
  return shape;
}

type Members = Record<string, unknown>;

function sortByType(values: unknown[], shape: Shape): { objects: Members[]; arrays: unknown[][] } {
  const objects: Members[] = [];
  const arrays: unknown[][] = [];
  let [string, number, boolean, nulls] = [0, 0, 0, 0];
  for (let index = 0; index < values.length; index++) {
    const value = values[index];
    if (typeof value === "string") string++;
    else if (typeof value === "number" || value instanceof Digits) number++;
    else if (typeof value === "boolean") boolean++;
    else if (value === null) nulls++;
    else if (Array.isArray(value)) arrays.push(value);
    else objects.push(value as Members);
  }
  shape.types = { object: objects.length, array: arrays.length, string, number, boolean, null: nulls };
  const scalars = string + number + boolean;
  const isScalar = (value: unknown): boolean => typeof value !== "object" || value instanceof Digits;
  if (scalars > 0) shape.scalars = (scalars === values.length ? values : values.filter(isScalar)) as Scalar[];
  return { objects, arrays };
}

/** Gives a member of an object or array, which is its digits if it is a number that a double can't hold. */
type Exactly = (holder: object, key: string | number, value: unknown, isAlone: boolean) => unknown;

/** Finding digits takes longer than parsing, so it is done only for a large integer, or for a long decimal that stands alone. */
function digitsReader(json: () => string, root: unknown): Exactly {
  let hasDigits = false;
  return (holder, key, value, isAlone) => {
    if (typeof value !== "number") return value;
    if (Math.abs(value) <= Number.MAX_SAFE_INTEGER && !(isAlone && String(value).length > 15)) return value;
    if (!hasDigits) rememberLiterals(json(), root, { hidden: false });
    hasDigits = true;
    const literal = literalAt(holder, key);
    return literal ? new Digits(literal, value) : value;
  };
}

function itemsOf(arrays: unknown[][], exactly: Exactly): unknown[] {
  const items: unknown[] = new Array(arrays.reduce((sum, { length }) => sum + length, 0));
  let count = 0;
  for (const array of arrays)
    for (let index = 0; index < array.length; index++)
      items[count++] = exactly(array, index, array[index], false);
  return items;
}

function columnsOf(objects: Members[], exactly: Exactly): Map<string, unknown[]> {
  const columns = new Map<string, unknown[]>();
  // Records mostly have their keys in one order, so the column at a position is seldom looked up.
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
      (byPosition[position++] as unknown[]).push(exactly(object, key, object[key], objects.length === 1));
    }
  }
  return columns;
}

/** Takes the entries out of the columns of keyed objects. What stays are the fields beside them. */
function takeEntries(columns: Map<string, unknown[]>, count: number): Map<string, unknown[]> {
  const entries = new Map(columns);
  const kind = usualKind([...columns.values()].map(([value]) => value));
  const odd = count > 1 ? [] : [...columns].filter(([, [value]]) => kindOf(value) !== kind);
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

export function descendantsOf(shape: Shape): Shape[] {
  return shape.children.flatMap((child) => [child, ...descendantsOf(child)]);
}

/** The list that most of the values are in, among those that the JSON has once. */
export function mainListOf(shapes: Shape[]): Shape | undefined {
  const weights = new Map(shapes.map((shape) => [shape, shape.count]));
  for (const shape of shapes.toReversed()) {
    if (shape.parent) weights.set(shape.parent, (weights.get(shape.parent) ?? 0) + (weights.get(shape) ?? 0));
  }
  const lists = shapes.filter(({ isLone, items }) => isLone && items && items.count > 1);
  return lists.sort((a, b) => (weights.get(b) ?? 0) - (weights.get(a) ?? 0))[0];
}
