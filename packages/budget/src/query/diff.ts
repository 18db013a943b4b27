// What has changed between two texts, as a unified diff.
import { diffArrays } from "diff";
import { clip, clipAround } from "../slice.js";
import { eachLine } from "../text/lines.js";
import { withoutNodeIds } from "../text/node-ids.js";
import { type DiffJob, MAX_OUTPUT_LENGTH, type Output, TOO_MUCH_OUTPUT } from "./jobs.js";
import { placeNamer } from "./places.js";

/** A changed line that is longer may be all of a result, and is shown only where it differs. */
const MAX_LINE_LENGTH = 1000;
const CONTEXT_LENGTH = 160;
const MAX_RENAMED_SHOWN = 5;
/** A long line is compared in pieces, which end after an object, a list, a tag, a sentence or an escaped line break. */
const AFTER_PIECE = /(?<=[}\])],|>(?=<)|\. |\\n)/;
const AFTER_WORD = /(?<=[, ])/;

const SHORTENED = `Of a line with over ${MAX_LINE_LENGTH} characters, only the pieces that differ are shown.`;

/** Where a run of items of the old list has given way to a run of the new one's. Both are given by their indexes. */
interface Change {
  oldStart: number;
  oldEnd: number;
  start: number;
  end: number;
}

export function diff({ old, text, names, context, places, timeoutMs }: DiffJob): Output {
  const deadline = Date.now() + timeoutMs;
  const [before, after] = [old, text].map((each) => [...eachLine(each, { start: 0, end: each.length })]) as [
    Line[],
    Line[],
  ];
  const [oldLines, lines] = [before.map(([line]) => line), after.map(([line]) => line)];
  let changes = changesBetween(oldLines.map(withoutNodeIds), lines.map(withoutNodeIds), deadline);
  let renamed = changes ? renamedCount(oldLines, lines, changes) : 0;
  // Where nearly all nodes have kept their ids, those tell best which line has become which.
  if (renamed > 0 && renamed <= MAX_RENAMED_SHOWN)
    [changes, renamed] = [changesBetween(oldLines, lines, deadline), 0];
  if (!changes)
    return { text: "", error: "The two results differ in too much for a diff. Ask each with grep or lines." };

  const remarks = new Set<string>();
  const placeAt = placeNamer(places);
  const output = [`--- ${names[0]}`, `+++ ${names[1]}`];
  const unchanged = (from: number, to: number): void => {
    for (const line of lines.slice(from, to)) output.push(` ${clip(line, CONTEXT_LENGTH)}`);
  };
  for (const hunk of hunksOf(changes, context)) {
    const [first, last] = [hunk[0], hunk.at(-1)] as [Change, Change];
    const [lead, trail] = [Math.min(context, first.start), Math.min(context, lines.length - last.end)];
    const range = (start: number, end: number): string => {
      const count = end - start + lead + trail;
      return `${start - lead + Math.min(count, 1)},${count}`;
    };
    const place = placeAt(after[first.start]?.[1] ?? text.length);
    output.push(
      `@@ -${range(first.oldStart, last.oldEnd)} +${range(first.start, last.end)} @@${place ? ` ${place}` : ""}`,
    );
    let written = first.start - lead;
    for (const { oldStart, oldEnd, start, end } of hunk) {
      unchanged(written, start);
      const [removed, added] = [oldLines.slice(oldStart, oldEnd), lines.slice(start, end)];
      const isLong = (line: string): boolean => line.length > MAX_LINE_LENGTH;
      const pieces =
        removed.some(isLong) && added.some(isLong) ? inPieces(removed, added, deadline) : undefined;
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
  const sum = (size: (change: Change) => number): number =>
    changes.reduce((all, change) => all + size(change), 0);
  const hint = `Lines removed: ${sum(({ oldStart, oldEnd }) => oldEnd - oldStart)}. Lines added: ${sum(({ start, end }) => end - start)}.`;
  const written = output.join("\n");
  return written.length > MAX_OUTPUT_LENGTH
    ? TOO_MUCH_OUTPUT
    : { text: written, hint, remarks: [...remarks] };
}

type Line = [line: string, start: number];

/** Gives nothing if that can't be worked out by the deadline. */
function changesBetween(old: string[], items: string[], deadline: number): Change[] | undefined {
  const runs = diffArrays(old, items, { timeout: deadline - Date.now() });
  if (!runs) return undefined;
  const changes: Change[] = [];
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

/** Groups the changes whose lines of context would meet. */
function hunksOf(changes: Change[], context: number): Change[][] {
  const hunks: Change[][] = [];
  for (const [index, change] of changes.entries()) {
    if (change.start - (changes[index - 1]?.end ?? -Infinity) > context * 2) hunks.push([]);
    hunks.at(-1)?.push(change);
  }
  return hunks;
}

/** The lines of a diff for the pieces in which long lines differ, each after the piece before it, which may say whose it is. */
function inPieces(removed: string[], added: string[], deadline: number): string[] | undefined {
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

/** How many of the lines that count as unchanged have another id. */
function renamedCount(old: string[], lines: string[], changes: Change[]): number {
  let [count, oldAt, at] = [0, 0, 0];
  for (const change of [...changes, { start: lines.length, end: 0, oldEnd: 0 }]) {
    while (at < change.start) count += Number(old[oldAt++] !== lines[at++]);
    [oldAt, at] = [change.oldEnd, change.end];
  }
  return count;
}
