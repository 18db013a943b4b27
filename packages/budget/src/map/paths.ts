// Chooses which jq paths appear in the map (the outline in a cut result's note) of JSON or a table. As room
// allows, each path gets its own line, is only named along with its siblings, or is left out.

import { hasWorkers } from "../query/worker-module.js";
import { keyInBraces } from "../text/path.js";
import { describe, type PathDescription, typeNames } from "./describe.js";
import { descendantsOf, mainListOf, type PathShape } from "./shape.js";

/** The usual limit on the lines' characters. Only what a query can't do without may exceed it. */
const USUAL_LENGTH = 3400;
/** Matches the keys that usually hold a cursor, a total or a status, whose values come early. */
export const PAGING_KEY = /cursor|next|total|count|more|page|token|offset|truncat|complete|error|status/i;
/** An object is described as having the paths of another only if that saves this many paths. */
const MIN_SHARED_PATHS = 8;
const LEFT_OUT_LENGTH = 160;

/**
 * One possible use of the room: naming a path or, with `line`, giving it its own line. Choices of lower rank
 * are taken first.
 */
interface PathChoice {
  shape: PathShape;
  line?: string;
  rank: number;
  /** Whether it may use the room beyond `USUAL_LENGTH`. */
  isNeeded: boolean;
}

export class PathMap {
  /** The paths depth first, in the order of the JSON. */
  readonly #shapes: PathShape[];
  /** How many steps each path is from the main list. It is the base of the path's rank. */
  readonly #distances = new Map<PathShape, number>();
  readonly #descriptions = new Map<PathShape, PathDescription>();
  readonly root: PathShape;
  readonly mainList: PathShape | undefined;

  constructor(shapes: PathShape[]) {
    this.root = shapes[0] as PathShape;
    this.mainList = mainListOf(shapes);
    this.#shapes = [this.root, ...descendantsOf(this.root)];
    // A path matters more the nearer it is to the chain from the root to the main list's records.
    for (let shape: PathShape | undefined = this.mainList?.items ?? this.root; shape; shape = shape.parent)
      this.#distances.set(shape, 0);
    for (const shape of shapes) {
      if (this.#distances.has(shape)) continue;
      this.#distances.set(
        shape,
        // A step to a list's items has no key, and counts for little.
        (this.#distances.get(shape.parent as PathShape) ?? 0) + (shape.key === undefined ? 0.1 : 1),
      );
    }
  }

  description(shape: PathShape): PathDescription {
    const description = this.#descriptions.get(shape) ?? describe(shape);
    this.#descriptions.set(shape, description);
    return description;
  }

  lines(maxLength: number): string[] {
    // Objects with the same paths are described only once if the names alone would take most of the room.
    const names = this.#shapes.reduce((sum, { key = "" }) => sum + key.length + 2, 0);
    const copies =
      names > Math.min(maxLength, USUAL_LENGTH) * 0.7
        ? copiesIn(this.#shapes)
        : new Map<PathShape, PathShape>();
    const implied = new Set([...copies.keys()].flatMap(descendantsOf));
    const shapes = this.#shapes.filter((shape) => !implied.has(shape));
    const choices = shapes
      .flatMap((shape) => this.#choicesFor(shape, copies.get(shape)))
      .sort((a, b) => a.rank - b.rank);
    const isCutOff = shapes.some((shape) => shape.isCutOff);
    let chosen = choose(choices, maxLength);
    const leftOut = (): PathShape[] =>
      [...new Set(choices.map(({ shape }) => shape))].filter((shape) => !chosen.has(shape));
    if (!isCutOff && leftOut().length === 0) return write(shapes, chosen);
    chosen = choose(choices, maxLength - LEFT_OUT_LENGTH);
    const missing = leftOut();
    const { path } = missing[0]?.parent ?? shapes.find((shape) => shape.isCutOff) ?? this.root;
    const count = isCutOff ? "More" : `${missing.length} more`;
    const query =
      path.length > 60
        ? "PATH | keys"
        : path.includes("[]")
          ? `[${path} | objects | keys[]] | unique`
          : `${path} | keys`;
    const route = hasWorkers ? ` To list some, ask jq for: ${query}` : "";
    return [...write(shapes, chosen), `${count} paths are left out.${route}`];
  }

  #choicesFor(shape: PathShape, original: PathShape | undefined): PathChoice[] {
    const rank = this.#distances.get(shape) ?? 0;
    const choice = (rankOffset: number, isNeeded: boolean, line?: string): PathChoice => ({
      shape,
      line,
      rank: rank + rankOffset,
      isNeeded,
    });
    if (original) return [choice(0, true, `${shape.path}: has the paths of ${original.path}`)];
    const { line, detailKind } = this.description(shape);
    // An object needs no line of its own, since the paths below it show that it is an object.
    if (detailKind === "little" && shape.children.length > 0) return [];
    if (shape.key === undefined || shape.tree) return [choice(0, true, line)];
    const name = choice(0, true);
    if (detailKind === "list")
      return shape.isSingle ? [choice(-0.5, true, line)] : [name, choice(0.3, true, line)];
    if (detailKind === "value") {
      return PAGING_KEY.test(shape.key)
        ? [choice(-0.4, true, line), name]
        : [name, choice(0.5, line.length < 200, line)];
    }
    const rankOffset = { values: 1.2, presence: 1.5, range: 2, sample: 2.5, little: 6 }[detailKind];
    return [name, choice(rankOffset, detailKind === "values" && rank <= 2, line)];
  }
}

/** Maps each object that has the same paths as an earlier object to that earlier object. */
function copiesIn(shapes: PathShape[]): Map<PathShape, PathShape> {
  const originals = new Map<string, PathShape>();
  const copies = new Map<PathShape, PathShape>();
  const inCopies = new Set<PathShape | undefined>();
  for (const shape of shapes) {
    if (inCopies.has(shape.parent)) inCopies.add(shape);
    if (inCopies.has(shape) || shape.list || shape.isSingle) continue;
    const paths = descendantsOf(shape).map(({ path }) => path.slice(shape.path.length));
    if (paths.length < MIN_SHARED_PATHS) continue;
    const signature = paths.sort().join();
    const original = originals.get(signature);
    if (original) {
      inCopies.add(shape);
      copies.set(shape, original);
    } else originals.set(signature, shape);
  }
  return copies;
}

/**
 * Takes each choice that there is room for. Returns each chosen path with its line, or with `undefined` if it
 * is only named.
 */
function choose(choices: PathChoice[], maxLength: number): Map<PathShape, string | undefined> {
  const chosen = new Map<PathShape, string | undefined>();
  const groupSizes = new Map<string, number>();
  let length = 0;
  for (const isNeeded of [true, false]) {
    const room = isNeeded ? maxLength : Math.min(maxLength, USUAL_LENGTH);
    for (const { shape, line } of choices.filter((choice) => choice.isNeeded === isNeeded)) {
      const isNamed = chosen.has(shape);
      if (isNamed && (line === undefined || chosen.get(shape) !== undefined)) continue;
      const group = groupLine(shape, []);
      const others = (groupSizes.get(group) ?? 0) - Number(isNamed);
      const nameLength = keyInBraces(shape.key ?? "").length + 2 + (others === 0 ? group.length : 0);
      const growth = line === undefined ? nameLength : line.length + 1 - (isNamed ? nameLength : 0);
      if (growth > 0 && length + growth > room) continue;
      length += growth;
      chosen.set(shape, line);
      groupSizes.set(group, others + Number(line === undefined));
    }
  }
  return chosen;
}

/**
 * Writes the line that names several fields of one object that have the same type. With no `keys`, it serves
 * as the key of that group.
 */
function groupLine(shape: PathShape, keys: string[]): string {
  return `${shape.parent?.path} | {${keys.map(keyInBraces).join(", ")}}: ${typeNames(shape)}`;
}

/**
 * Writes the chosen lines. Values that occur only once come first, since a later stage may drop lines from
 * the end. Lines are written lazily, because a group's line needs the keys that are met after it.
 */
function write(shapes: PathShape[], chosen: Map<PathShape, string | undefined>): string[] {
  const groups = new Map<string, string[]>();
  const shown = shapes.filter((shape) => chosen.has(shape));
  const lines = shown
    .sort((a, b) => Number(b.isSingle) - Number(a.isSingle))
    .flatMap((shape): (() => string)[] => {
      const line = chosen.get(shape);
      if (line !== undefined) return [() => line];
      const keys = groups.get(groupLine(shape, [])) ?? [];
      groups.set(groupLine(shape, []), keys);
      if (keys.push(shape.key as string) > 1) return [];
      return [() => (keys.length > 1 ? groupLine(shape, keys) : `${shape.path}: ${typeNames(shape)}`)];
    });
  return lines.map((line) => line());
}
