// Implements the `diff` query of `read_result`: a unified diff of two stored texts, shortened for a model to
// read.
import { diffArrays } from "diff";
import { clip, clipAround } from "../slice.js";
import { eachLine } from "../text/lines.js";
import { withoutNodeIds } from "../text/node-ids.js";
import { type DiffJob, MAX_OUTPUT_LENGTH, type QueryOutput, TOO_MUCH_OUTPUT } from "./jobs.js";
import { sectionNamer } from "./sections.js";

/**
 * A changed line that is longer than this may be the whole result, so only the pieces that differ are shown.
 */
const MAX_LINE_LENGTH = 1000;
/** Unchanged lines are truncated to this length. */
const CONTEXT_LENGTH = 160;
/**
 * Lines of a page's tree that differ only in their node's id are shown if there are at most this many, and
 * otherwise only counted.
 */
const MAX_RENAMED_SHOWN = 5;
/**
 * A long line is compared in pieces, which end after an object, an array, a tag, a sentence or an escaped
 * line break.
 */
const AFTER_PIECE = /(?<=[}\])],|>(?=<)|\. |\\n)/;
const AFTER_WORD = /(?<=[, ])/;

const SHORTENED = `Of a line with over ${MAX_LINE_LENGTH} characters, only the pieces that differ are shown.`;

/**
 * One change: the items from `oldStart` to `oldEnd` of the old list are replaced by those from `start` to
 * `end` of the new list.
 */
interface DiffChange {
  oldStart: number;
  oldEnd: number;
  start: number;
  end: number;
}

export function diff({ old, text, names, context, sectionIndex, timeoutMs }: DiffJob): QueryOutput {
  const deadline = Date.now() + timeoutMs;
  const [before, after] = [old, text].map((each) => [...eachLine(each, { start: 0, end: each.length })]) as [
    LineWithOffset[],
    LineWithOffset[],
  ];
  const [oldLines, lines] = [before.map(([line]) => line), after.map(([line]) => line)];
  // A web page's accessibility tree gets new node ids on each load, so lines are first compared without them.
  let changes = changesBetween(oldLines.map(withoutNodeIds), lines.map(withoutNodeIds), deadline);
  let renamed = changes ? renamedCount(oldLines, lines, changes) : 0;
  // If nearly all nodes have kept their ids, the ids are the best guide to which lines correspond, so compare
  // again with them.
  if (renamed > 0 && renamed <= MAX_RENAMED_SHOWN)
    [changes, renamed] = [changesBetween(oldLines, lines, deadline), 0];
  if (!changes)
    return { text: "", error: "The two results differ in too much for a diff. Ask each with grep or lines." };

  const remarks = new Set<string>();
  const sectionAt = sectionNamer(sectionIndex);
  const output = [`--- ${names[0]}`, `+++ ${names[1]}`];
  const unchanged = (from: number, to: number): void => {
    for (const line of lines.slice(from, to)) output.push(` ${clip(line, CONTEXT_LENGTH)}`);
  };
  for (const hunk of hunksOf(changes, context)) {
    const [first, last] = [hunk[0], hunk.at(-1)] as [DiffChange, DiffChange];
    const [lead, trail] = [Math.min(context, first.start), Math.min(context, lines.length - last.end)];
    const range = (start: number, end: number): string => {
      const count = end - start + lead + trail;
      // Lines count from 1, but a unified diff gives an empty range the number of the line before it.
      return `${start - lead + Math.min(count, 1)},${count}`;
    };
    const place = sectionAt(after[first.start]?.[1] ?? text.length);
    output.push(
      `@@ -${range(first.oldStart, last.oldEnd)} +${range(first.start, last.end)} @@${place ? ` ${place}` : ""}`,
    );
    let written = first.start - lead;
    for (const { oldStart, oldEnd, start, end } of hunk) {
      unchanged(written, start);
      const [removed, added] = [oldLines.slice(oldStart, oldEnd), lines.slice(start, end)];
      const isLong = (line: string): boolean => line.length > MAX_LINE_LENGTH;
      const pieces =
        removed.some(isLong) && added.some(isLong) ? diffOfPieces(removed, added, deadline) : undefined;
      if (pieces) remarks.add(SHORTENED);
      for (const line of pieces ?? [...removed.map((each) => `-${each}`), ...added.map((each) => `+${each}`)])
        output.push(line);
      written = end;
    }
    unchanged(written, written + trail);
  }

  if (renamed > 0)
    remarks.add(`${renamed} other lines differ only in the id of their node. Use the ids of ${names[1]}.`);
  if (changes.length === 0) {
    const verdict =
      old === text
        ? "The two results are the same."
        : `No line differs${renamed > 0 ? " in its content" : ", but for line ends"}.`;
    return { text: "", hint: verdict, remarks: [...remarks] };
  }
  const sum = (size: (change: DiffChange) => number): number =>
    changes.reduce((all, change) => all + size(change), 0);
  const hint = `Lines removed: ${sum(({ oldStart, oldEnd }) => oldEnd - oldStart)}. Lines added: ${sum(({ start, end }) => end - start)}.`;
  const written = output.join("\n");
  return written.length > MAX_OUTPUT_LENGTH
    ? TOO_MUCH_OUTPUT
    : { text: written, hint, remarks: [...remarks] };
}

type LineWithOffset = [line: string, start: number];

/** Lists the changes between two lists. Returns `undefined` if the deadline passes first. */
function changesBetween(old: string[], items: string[], deadline: number): DiffChange[] | undefined {
  const runs = diffArrays(old, items, { timeout: deadline - Date.now() });
  if (!runs) return undefined;
  const changes: DiffChange[] = [];
  let [oldAt, at] = [0, 0];
  for (const { added, removed, count } of runs) {
    const last = changes.at(-1);
    const change =
      last?.oldEnd === oldAt && last.end === at
        ? last
        : { oldStart: oldAt, oldEnd: oldAt, start: at, end: at };
    if (!added) oldAt += count;
    if (!removed) at += count;
    if (!added && !removed) continue;
    Object.assign(change, { oldEnd: oldAt, end: at });
    if (change !== last) changes.push(change);
  }
  return changes;
}

/** Groups into one hunk the changes whose context lines would touch. */
function hunksOf(changes: DiffChange[], context: number): DiffChange[][] {
  const hunks: DiffChange[][] = [];
  for (const [index, change] of changes.entries()) {
    if (change.start - (changes[index - 1]?.end ?? -Infinity) > context * 2) hunks.push([]);
    hunks.at(-1)?.push(change);
  }
  return hunks;
}

/**
 * Returns diff lines for only those pieces of long lines that differ. Each change follows the text just
 * before it, which may identify its record.
 */
function diffOfPieces(removed: string[], added: string[], deadline: number): string[] | undefined {
  const [old, pieces] = [removed, added].map((lines) =>
    lines
      .flatMap((line) => line.split(AFTER_PIECE))
      .flatMap((piece) => (piece.length > MAX_LINE_LENGTH ? piece.split(AFTER_WORD) : piece)),
  ) as [string[], string[]];
  return changesBetween(old, pieces, deadline)?.flatMap(({ oldStart, oldEnd, start, end }) => {
    const before = pieces.slice(Math.max(start - 20, 0), start).join("");
    return [
      ...(before ? [` ${clipAround(before, before.length, CONTEXT_LENGTH / 2)}`] : []),
      ...(oldEnd > oldStart ? [`-…${old.slice(oldStart, oldEnd).join("")}…`] : []),
      ...(end > start ? [`+…${pieces.slice(start, end).join("")}…`] : []),
    ];
  });
}

/** Counts the lines that were treated as unchanged but have a different node id. */
function renamedCount(old: string[], lines: string[], changes: DiffChange[]): number {
  let [count, oldAt, at] = [0, 0, 0];
  for (const change of [...changes, { start: lines.length, end: 0, oldEnd: 0 }]) {
    while (at < change.start) count += Number(old[oldAt++] !== lines[at++]);
    [oldAt, at] = [change.oldEnd, change.end];
  }
  return count;
}
