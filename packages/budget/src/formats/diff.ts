// Finds a unified diff, as `diff -u`, `git diff` and `git log -p` write it:
// https://git-scm.com/docs/diff-format
// For jq it becomes an array with `{path, added, removed}` for each file, which the remarks (warnings to the
// model) call ".". Its outline lists those files.

import { counted, tryOr } from "@toolpipe/core/internal";
import type { parsePatch } from "diff";
import { eachLine } from "../text/lines.js";
import type { OffsetRange } from "../text/range.js";
import { type CountedLines, countLine, remarkOnLines } from "./counted-lines.js";
import { titleOf } from "./structure.js";
import { convertedPart } from "./values/converted-part.js";
import { wholeFormat } from "./whole-text.js";

const HUNK = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/;
const FILE_NAME_LINES = /--- .*\r?\n\+\+\+ .*\r?\n@@ /y;
const COMMIT = /^(?:commit [\da-f]{7}|From [\da-f]{40} )/;
const HEADER =
  /^(?:index|(?:old|new|deleted file|new file) mode|(?:dis)?similarity index|(?:rename|copy) (?:from|to)|Binary files|---|\+\+\+) /;
const MISCOUNTED =
  "Hunks that don't have as many lines as they say, whose lines are counted as they stand in .";
const UNLISTED_FILES = "Lines on files that have no diff, and are not in .";

interface ChangedFile extends OffsetRange {
  /** The file's lines before its first hunk. */
  header: string[];
  added: number;
  removed: number;
}

export const findDiff = wholeFormat({
  opening: /^(?:diff -|--- .*\r?\n\+\+\+ |commit [\da-f]{7}|From [\da-f]{40} |Index: |Only in )/m,
  hasFormFeeds: true,
  async read(source, body) {
    const noted = new Map<string, CountedLines>();
    const { files = [], commits = 0 } = filesIn(source.text, body, noted) ?? {};
    // A lone line that merely starts with "diff -" is not the diff of a file.
    if (files.length === 0 || files.some(({ header }) => header.length < 2)) return undefined;
    const { parsePatch } = await import("diff");
    const changes = files.map(({ header, added, removed }) => ({
      path: pathOf(header, parsePatch),
      added,
      removed,
    }));
    if (changes.some(({ path }) => !path)) return undefined;
    const sum = (field: "added" | "removed"): number => changes.reduce((all, each) => all + each[field], 0);
    const remarks = [
      ...(commits > 1
        ? [`It has ${commits} commits, and a file is in . once for each that changes it.`]
        : []),
      ...[...noted].map(([what, lines]) => remarkOnLines(source, what, lines)),
    ];
    const part = convertedPart(body, JSON.stringify(changes), {
      subject: "the array of its files, each as {path, added, removed}",
      remarks: remarks.map((text) => ({ text })),
      isLikeRecord: (line) => /^(?:@@ |[-+](?![-+ ]|$))/.test(line),
    });
    part.structure = {
      ...body,
      notation: `a diff of ${counted(files.length, "file")}, +${sum("added")} -${sum("removed")}`,
      noun: "files",
      omittedLabel: "with no changed line",
      outlineItems: files.map(({ start, end, added, removed }, index) => {
        const path = changes[index]?.path ?? "";
        const title = `${path.length > 80 ? `…${titleOf(path.slice(-79))}` : titleOf(path)} +${added} -${removed}`;
        // An outline that is too long drops level 1 first: the files with no changed line.
        return { start, end, level: Number(added + removed === 0), title };
      }),
    };
    return { parts: [part] };
  },
});

/**
 * Reads a file's path from its header. The `diff` library parses only the header, because it rejects hunks
 * that miscount their lines, as those written by people and models do.
 */
function pathOf(header: string[], parse: typeof parsePatch): string | undefined {
  const { oldFileName: old = "", newFileName: name = "" } =
    tryOr(() => parse(header.join("\n")), [])[0] ?? {};
  const hasPrefixes = /^(?:a\/|\/dev\/null$)/.test(old) && /^(?:b\/|\/dev\/null$)/.test(name);
  return (name === "/dev/null" ? old : name).slice(hasPrefixes ? 2 : 0);
}

/**
 * Splits a diff into its files. Returns `undefined` if a line belongs to no file or commit, or if a diff of
 * several files is truncated. Irregular lines are counted in `noted`.
 */
function filesIn(
  text: string,
  body: OffsetRange,
  noted: Map<string, CountedLines>,
): { files: ChangedFile[]; commits: number } | undefined {
  const files: ChangedFile[] = [];
  let state = "between" as "between" | "header" | "hunk" | "binary" | "message";
  let commits = 0;
  /** The current hunk's header, and how many more lines of the old and the new file that header announces. */
  let [hunk, oldLeft, newLeft] = [body, 0, 0];
  for (const [line, start] of eachLine(text, body)) {
    const file = files.at(-1) as ChangedFile;
    const place = { start, end: start + line.length };
    FILE_NAME_LINES.lastIndex = start;
    // A hunk's last two lines may remove "-- a" and add "++ b", which look like the names of the next file.
    const hasNames =
      line[0] === "-" && FILE_NAME_LINES.test(text) && !(state === "hunk" && oldLeft === 1 && newLeft === 1);
    if (state === "hunk") {
      const isOver = oldLeft <= 0 && newLeft <= 0;
      if (line === "" && isOver) continue;
      // After a complete hunk, "-- " is not a removed line. It starts the signature of `git format-patch`.
      if (/^[-+ \\]|^$/.test(line) && !hasNames && !(isOver && line === "-- ")) {
        if (line[0] === "+") file.added++;
        else if (line[0] !== "\\") oldLeft--;
        if (line[0] === "-") file.removed++;
        else if (line[0] !== "\\") newLeft--;
        file.end = place.end;
        continue;
      }
      if (oldLeft !== 0 || newLeft !== 0) countLine(noted, MISCOUNTED, hunk);
    }
    const counts: string[] | null = state === "hunk" || state === "header" ? HUNK.exec(line) : null;
    if (counts)
      [state, hunk, oldLeft, newLeft] = ["hunk", place, Number(counts[1] ?? 1), Number(counts[2] ?? 1)];
    else if (line.startsWith("diff -") || (hasNames && state !== "header")) {
      files.push({ ...place, header: [line], added: 0, removed: 0 });
      state = "header";
    } else if (state === "header" && HEADER.test(line)) {
      file.header.push(line);
      file.end = place.end;
    } else if (COMMIT.test(line) || line === "-- ")
      [state, commits] = ["message", commits + Number(line !== "-- ")];
    else if (state === "header" && line === "GIT binary patch") state = "binary";
    else if (state !== "message" && state !== "binary") {
      if (/^(?:Only in|Binary files|Files) /.test(line)) countLine(noted, UNLISTED_FILES, place);
      else if (!/^(?:Index: |=+$|$)/.test(line)) return undefined;
      state = "between";
    }
  }
  if (state !== "hunk" || (oldLeft === 0 && newLeft === 0)) return { files, commits };
  // The last lines of a hunk may be blank, and so have been trimmed off the end of the body.
  const lost = /^[ \r\n]*/.exec(text.slice(body.end, body.end + 100))?.[0].split("\n").length ?? 0;
  if (oldLeft === newLeft && oldLeft > 0 && oldLeft < lost) return { files, commits };
  // If only the last hunk of several files is short, the diff is truncated, and its totals would be wrong.
  if (oldLeft >= 0 && newLeft >= 0 && !noted.has(MISCOUNTED) && files.length > 1) return undefined;
  countLine(noted, MISCOUNTED, hunk);
  return { files, commits };
}
