// Implements the `grep` query of `read_result`. `linear-grep.ts` reuses all of it but the regular expression
// engine.

import { clip, clipAround } from "../slice.js";
import { spelledAsIn } from "../text/accents.js";
import { formsOf, hasEscapes, mentionsColour, withoutColour, withoutNeedlessEscapes } from "../text/forms.js";
import { linesOf } from "../text/lines.js";
import { type GrepJob, MAX_OUTPUT_LENGTH, type QueryOutput, TOO_MUCH_OUTPUT } from "./jobs.js";
import { sectionNamer } from "./sections.js";

/** Longer lines are shortened around their match, since one line may be the whole result. */
const MAX_LINE_LENGTH = 1000;
/**
 * Matches are labelled with their sections only if there are at most this many. More are wanted as a plain
 * list, which the labels would make twice as long.
 */
const MAX_WITH_SECTION = 50;

/**
 * Searches with JavaScript's own engine. A match can take unbounded time, so call this only in a worker
 * thread.
 */
export function grep(job: GrepJob): QueryOutput {
  const expression = compile(job);
  if (typeof expression === "string") return { text: "", error: expression };
  const lines = linesFor(job);
  const matchColumnIn = lineSearch(job, (text) => text.search(expression));
  return formatMatches(job, expression, lines, lines.map(matchColumnIn));
}

/**
 * The lines as they are searched and shown: without terminal colour codes, unless the pattern contains one.
 */
export function linesFor({ input, pattern }: GrepJob): string[] {
  return linesOf(mentionsColour(pattern) ? input : withoutColour(input));
}

/**
 * Returns a function that gives the index of the first match in a line, or -1. It tries the line as written
 * and with its escapes decoded. `find` searches one such form.
 */
export function lineSearch({ pattern }: GrepJob, find: (text: string) => number): (line: string) => number {
  const keepsColour = mentionsColour(pattern);
  // A pattern with a negative lookaround is tried on one form only. Otherwise it would match the escaped
  // spelling of a word that it is meant to exclude.
  const isNegative = /\(\?<?!/.test(pattern);
  return (written) => {
    // A form feed that starts a page is not part of the page's first line.
    const line = written.replace(/^\f/, "");
    if (!hasEscapes(line)) return find(line);
    if (isNegative) return find(withoutNeedlessEscapes(line));
    for (const form of formsOf(line, keepsColour)) {
      const place = find(form.text);
      if (place >= 0) return form.offsetMapper()(place);
    }
    return -1;
  };
}

/**
 * Formats the matches as `grep -n -C` would: a colon after the number of a matching line, and a dash after
 * that of a context line. `matchColumns` has the index of the first match in each line, or -1.
 */
export function formatMatches(
  { input, firstLine, firstOffset, context, hasPages, sectionIndex }: GrepJob,
  expression: RegExp,
  lines: string[],
  matchColumns: number[],
): QueryOutput {
  const output: string[] = [];
  let [total, length, clipped, written, page, lastPage] = [0, 0, 0, -1, 1, 0];

  const showsSections =
    sectionIndex !== undefined && matchColumns.filter((place) => place >= 0).length <= MAX_WITH_SECTION;
  const sectionAt = sectionNamer(showsSections ? sectionIndex : undefined);
  let [lineStart, lastSection]: [number, string | undefined] = [0, undefined];

  function write(index: number): void {
    const [line, place] = [lines[index] as string, matchColumns[index] as number];
    if (line.length > MAX_LINE_LENGTH) clipped++;
    output.push(
      `${index + firstLine}${place < 0 ? "-" : ":"} ${clipAround(line, Math.max(place, 0), MAX_LINE_LENGTH)}`,
    );
    length += (output.at(-1) as string).length + 1;
    written = index;
  }

  for (const [index, place] of matchColumns.entries()) {
    if (hasPages) page += (lines[index] as string).split("\f").length - 1;
    if (showsSections && index > 0) lineStart = input.indexOf("\n", lineStart) + 1;
    if (place < 0) continue;
    total++;
    const section = sectionAt(firstOffset + lineStart + place);
    const from = Math.max(index - context, written + 1);
    if (hasPages && page !== lastPage) output.push(`-- page ${page}`);
    else if (section !== lastSection) output.push(section ? `-- in ${section}` : "--");
    else if (context > 0 && written >= 0 && from > written + 1) output.push("--");
    [lastPage, lastSection] = [page, section];
    for (let each = from; each <= Math.min(index + context, lines.length - 1); each++) write(each);
    if (length > MAX_OUTPUT_LENGTH) return TOO_MUCH_OUTPUT;
  }

  const hints = [
    `${total} of ${lines.length} lines match.`,
    total === 0 && !expression.ignoreCase && "Case counts, unless the expression starts with (?i).",
    total === 0 &&
      sectionIndex?.isTree &&
      "A node's words may stand in the lines under it, so give the words alone.",
    sectionIndex && !showsSections && `Up to ${MAX_WITH_SECTION} would each be given with their section.`,
    clipped > 0 &&
      `Lines of over ${MAX_LINE_LENGTH} characters are shortened: lines gives one whole, and search each match in it.`,
  ];
  return { text: output.join("\n"), hint: hints.filter(Boolean).join(" ") };
}

/**
 * Compiles the pattern, in which a leading `(?i)` means to ignore case. Returns an error message if it is
 * invalid.
 */
export function compile({ input, pattern: given }: GrepJob): RegExp | string {
  const pattern = spelledAsIn(input, given);
  // JavaScript would silently read a POSIX class as a set of the letters in its name.
  const [posixClass] = /\[:(?:alnum|alpha|blank|digit|lower|punct|space|upper|xdigit):\]/.exec(pattern) ?? [];
  if (posixClass)
    return `grep takes a JavaScript regular expression, which has no ${posixClass}; use \\d, \\w, \\s or a range.`;
  const source = pattern.replace(/^\(\?i\)/, "");
  const flags = source === pattern ? "" : "i";
  // The `u` flag is set only where it is needed, as for \p{L}, because it rejects needless escapes such as \-
  // and \".
  try {
    return new RegExp(source, /\\[pPu]\{|\p{Extended_Pictographic}/u.test(source) ? `${flags}u` : flags);
  } catch (error) {
    const { message } = error as Error;
    const cause = message.slice(message.lastIndexOf(": ") + 2);
    return `Invalid regular expression: /${clip(source, 100)}/: ${cause}. To find plain text, use search.`;
  }
}
