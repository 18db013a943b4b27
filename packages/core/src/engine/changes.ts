// Finds what a stage has changed by comparing its input with its output, so that a careless stage can't hide
// a change from `onChange` and the other listeners.

import { tryOr } from "../basics/try-or.js";
import { pointerStep } from "../json/pointer.js";
import { asString, copyJson, hasToJson, isRecord, jsonEqual, keysOf, omit, own } from "../json/values.js";
import { alignBlocks } from "./align.js";

/**
 * One difference between two results, calls or tool listings. It has a path and never a value, so it is safe
 * to log.
 */
export interface Change {
  kind: "added" | "changed" | "removed";
  /**
   * A JSON Pointer: into the later value for `added`, and into the earlier value otherwise. A change to an
   * error has a path such as `/error/message`. `/error` is added when a stage throws an error of its own, and
   * removed when it returns a result in place of an error.
   */
  path: string;
  /** The name of the stage that made the change. */
  middleware?: string;
  tool?: string;
  /** Together with `sessionId`, this identifies the call that the change belongs to. */
  requestId?: string | number;
  sessionId?: string;
}

/** A change to a result, with the reason that its stage gave to `explain`. */
export interface ExplainedChange extends Change {
  reason?: string;
}

/**
 * Lists what differs between two results. Blocks are matched by their content, so an inserted block is one
 * change, and a moved one is removed in one place and added in another.
 *
 * @example
 * diff({ content: [a, b] }, { content: [b] }); // [{ kind: "removed", path: "/content/0" }]
 */
export function diff(before: unknown, after: unknown): Change[] {
  // If a value is cyclic or too deep to compare, the whole of it is reported as changed.
  return tryOr(() => [...compare(before, after, "", "")], [{ kind: "changed", path: "" }]);
}

/**
 * Lists what differs between two pages of tools. A change in a renamed tool carries the tool's earlier name.
 */
export function diffListing(before: unknown, after: unknown): Change[] {
  if (!hasTools(before) || !hasTools(after)) return diff(before, after);
  const inTools = pairTools(before.tools, after.tools).flatMap(([from, to]) => {
    const [earlier, later] = [before.tools[from], after.tools[to]];
    const tool = nameOf(earlier) ?? nameOf(later);
    return diff(earlier, later).map(({ kind, path }) => ({
      kind,
      path: `/tools/${kind === "added" ? to : from}${path}`,
      ...(tool !== undefined && { tool }),
    }));
  });
  return [...inTools, ...diff(omit(before, "tools"), omit(after, "tools"))];
}

/**
 * Pairs each tool's index on the earlier page with its index on the later one, with -1 for a missing tool. If
 * the pages are equally long, a new name at the same index counts as a rename.
 */
function pairTools(before: unknown[], after: unknown[]): [number, number][] {
  const oldNames = new Set(before.map(nameOf));
  const byName = new Map(after.map((tool, index) => [nameOf(tool), index] as const).reverse());
  const unpaired = new Set(after.keys());
  const pairs = before.map((tool, from): [number, number] => {
    const isRenamed = before.length === after.length && !oldNames.has(nameOf(after[from]));
    const to = byName.get(nameOf(tool)) ?? (isRenamed ? from : -1);
    return [from, unpaired.delete(to) ? to : -1];
  });
  return [...pairs, ...[...unpaired].map((to): [number, number] => [-1, to])];
}

function hasTools(page: unknown): page is { tools: unknown[] } {
  return isRecord(page) && Array.isArray(page.tools);
}

function nameOf(tool: unknown): string | undefined {
  return isRecord(tool) ? asString(tool.name) : undefined;
}

/** Copies a stage's input for later comparison, so that a mutation is detected too. */
export function snapshotOf<T>(value: T): T {
  return tryOr(() => copyJson(value), value); // It may be cyclic, or too deep to copy.
}

/** `from` and `to` are the value's paths in the two results, which differ below a block that has shifted. */
function* compare(before: unknown, after: unknown, from: string, to: string): Generator<Change> {
  if (jsonEqual(before, after)) return;
  if (before === undefined) yield { kind: "added", path: to };
  else if (after === undefined) yield { kind: "removed", path: from };
  else if (Array.isArray(before) && Array.isArray(after)) {
    if (to === "/content") return yield* compareBlocks(before, after);
    for (let index = 0; index < Math.max(before.length, after.length); index++)
      yield* compare(before[index], after[index], `${from}/${index}`, `${to}/${index}`);
  } else if (isRecord(before) && isRecord(after) && !hasToJson(before) && !hasToJson(after)) {
    for (const key of new Set([...keysOf(before), ...keysOf(after)])) {
      const step = `/${pointerStep(key)}`;
      yield* compare(own(before, key), own(after, key), from + step, to + step);
    }
  } else yield { kind: "changed", path: from };
}

function* compareBlocks(before: unknown[], after: unknown[]): Generator<Change> {
  for (const { from, to, match } of alignBlocks(before, after)) {
    const [fromPath, toPath] = [`/content/${from}`, `/content/${to}`];
    if (from === undefined) yield { kind: "added", path: toPath };
    else if (to === undefined) yield { kind: "removed", path: fromPath };
    else if (match === "moved") {
      yield { kind: "removed", path: fromPath };
      yield { kind: "added", path: toPath };
    } else if (typeOf(before[from]) !== typeOf(after[to])) yield { kind: "changed", path: fromPath };
    else yield* compare(before[from], after[to], fromPath, toPath);
  }
}

function typeOf(block: unknown): unknown {
  return isRecord(block) ? block.type : undefined;
}
