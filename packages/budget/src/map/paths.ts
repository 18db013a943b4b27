// The lines of a map of JSON. A path is left out, named beside its siblings, or has a line of its own, as room allows.

import { canQuery } from "../query/worker-module.js";
import { keyInBraces } from "../text/path.js";
import { type Description, describe, typeNames } from "./describe.js";
import { descendantsOf, mainListOf, type Shape } from "./shape.js";

/** How much room the lines take if they can do with it. They take more only for what a query can't do without. */
const USUAL_LENGTH = 3400;
export const PAGING_KEY = /cursor|next|total|count|more|page|token|offset|truncat|complete|error|status/i;
/** Objects are told to be the same only if that saves this many names. */
const MIN_SHARED_PATHS = 8;
const LEFT_OUT_LENGTH = 160;

/** Giving a path a name, or with `line` a line of its own. Those of low rank are made first. */
interface Step {
  shape: Shape;
  line?: string;
  rank: number;
  isNeeded: boolean;
}

export class PathMap {
  /** Depth first, as they stand in the JSON. */
  readonly #shapes: Shape[];
  readonly #distances = new Map<Shape, number>();
  readonly #descriptions = new Map<Shape, Description>();
  readonly root: Shape;
  readonly mainList: Shape | undefined;

  constructor(shapes: Shape[]) {
    this.root = shapes[0] as Shape;
    this.mainList = mainListOf(shapes);
    this.#shapes = [this.root, ...descendantsOf(this.root)];
    // Paths matter more the nearer they are to the way from the root to the records.
    for (let shape: Shape | undefined = this.mainList?.items ?? this.root; shape; shape = shape.parent)
      this.#distances.set(shape, 0);
    for (const shape of shapes) {
      if (this.#distances.has(shape)) continue;
      this.#distances.set(
        shape,
        (this.#distances.get(shape.parent as Shape) ?? 0) + (shape.key === undefined ? 0.1 : 1),
      );
    }
  }

  description(shape: Shape): Description {
    const description = this.#descriptions.get(shape) ?? describe(shape);
    this.#descriptions.set(shape, description);
    return description;
  }

  lines(maxLength: number): string[] {
    const names = this.#shapes.reduce((sum, { key = "" }) => sum + key.length + 2, 0);
    const copies =
      names > Math.min(maxLength, USUAL_LENGTH) * 0.7 ? copiesIn(this.#shapes) : new Map<Shape, Shape>();
    const implied = new Set([...copies.keys()].flatMap(descendantsOf));
    const shapes = this.#shapes.filter((shape) => !implied.has(shape));
    const steps = shapes
      .flatMap((shape) => this.#stepsFor(shape, copies.get(shape)))
      .sort((a, b) => a.rank - b.rank);
    const isCutOff = shapes.some((shape) => shape.isCutOff);
    let chosen = choose(steps, maxLength);
    const leftOut = (): Shape[] =>
      [...new Set(steps.map(({ shape }) => shape))].filter((shape) => !chosen.has(shape));
    if (!isCutOff && leftOut().length === 0) return write(shapes, chosen);
    chosen = choose(steps, maxLength - LEFT_OUT_LENGTH);
    const missing = leftOut();
    const { path } = missing[0]?.parent ?? shapes.find((shape) => shape.isCutOff) ?? this.root;
    const count = isCutOff ? "More" : `${missing.length} more`;
    const query =
      path.length > 60
        ? "PATH | keys"
        : path.includes("[]")
          ? `[${path} | objects | keys[]] | unique`
          : `${path} | keys`;
    const way = canQuery ? ` To list some, ask jq for: ${query}` : "";
    return [...write(shapes, chosen), `${count} paths are left out.${way}`];
  }

  #stepsFor(shape: Shape, original: Shape | undefined): Step[] {
    const rank = this.#distances.get(shape) ?? 0;
    const step = (later: number, isNeeded: boolean, line?: string): Step => ({
      shape,
      line,
      rank: rank + later,
      isNeeded,
    });
    if (original) return [step(0, true, `${shape.path}: has the paths of ${original.path}`)];
    const { line, tells } = this.description(shape);
    // The paths below an object say that it is one.
    if (tells === "little" && shape.children.length > 0) return [];
    if (shape.key === undefined || shape.tree) return [step(0, true, line)];
    const name = step(0, true);
    if (tells === "list") return shape.isLone ? [step(-0.5, true, line)] : [name, step(0.3, true, line)];
    if (tells === "value") {
      return PAGING_KEY.test(shape.key)
        ? [step(-0.4, true, line), name]
        : [name, step(0.5, line.length < 200, line)];
    }
    const later = { values: 1.2, presence: 1.5, range: 2, sample: 2.5, little: 6 }[tells];
    return [name, step(later, tells === "values" && rank <= 2, line)];
  }
}

/** Each object that has the same paths as one before it, with that one. */
function copiesIn(shapes: Shape[]): Map<Shape, Shape> {
  const originals = new Map<string, Shape>();
  const copies = new Map<Shape, Shape>();
  const inCopies = new Set<Shape | undefined>();
  for (const shape of shapes) {
    if (inCopies.has(shape.parent)) inCopies.add(shape);
    if (inCopies.has(shape) || shape.list || shape.isLone) continue;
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

/** Makes each step that there is room for. A path that is only named has no line. */
function choose(steps: Step[], maxLength: number): Map<Shape, string | undefined> {
  const chosen = new Map<Shape, string | undefined>();
  const groupSizes = new Map<string, number>();
  let length = 0;
  for (const isNeeded of [true, false]) {
    const room = isNeeded ? maxLength : Math.min(maxLength, USUAL_LENGTH);
    for (const { shape, line } of steps.filter((step) => step.isNeeded === isNeeded)) {
      const isNamed = chosen.has(shape);
      if (isNamed && (line === undefined || chosen.get(shape) !== undefined)) continue;
      const group = groupOf(shape, []);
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

/** The line for the fields of one object that are of one type. */
function groupOf(shape: Shape, keys: string[]): string {
  return `${shape.parent?.path} | {${keys.map(keyInBraces).join(", ")}}: ${typeNames(shape)}`;
}

/** What the JSON has once comes first, since a later stage may drop lines from the end. */
function write(shapes: Shape[], chosen: Map<Shape, string | undefined>): string[] {
  const groups = new Map<string, string[]>();
  const shown = shapes.filter((shape) => chosen.has(shape));
  const lines = shown
    .sort((a, b) => Number(b.isLone) - Number(a.isLone))
    .flatMap((shape): (() => string)[] => {
      const line = chosen.get(shape);
      if (line !== undefined) return [() => line];
      const keys = groups.get(groupOf(shape, [])) ?? [];
      groups.set(groupOf(shape, []), keys);
      if (keys.push(shape.key as string) > 1) return [];
      return [() => (keys.length > 1 ? groupOf(shape, keys) : `${shape.path}: ${typeNames(shape)}`)];
    });
  return lines.map((line) => line());
}
