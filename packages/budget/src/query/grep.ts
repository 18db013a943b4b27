import { clip, clipAround } from "../slice.js";
import { spelledAsIn } from "../text/accents.js";
import { formsOf, hasEscapes, namesColour, withoutColour, withoutNeedlessEscapes } from "../text/forms.js";
import { linesOf } from "../text/lines.js";
import { type GrepJob, MAX_OUTPUT_LENGTH, type Output, TOO_MUCH_OUTPUT } from "./jobs.js";
import { placeNamer } from "./places.js";

/** One line may be all of a result. */
const MAX_LINE_LENGTH = 1000;
/** More matches are wanted as a list, which their sections would make twice as long. */
const MAX_PLACED = 50;

/** Searches with JavaScript's own engine, which may take any time, so this is for a worker thread alone. */
export function grep(job: GrepJob): Output {
  const expression = compile(job);
  if (typeof expression === "string") return { text: "", error: expression };
  const lines = linesFor(job);
  const placeIn = lineSearch(job, (text) => text.search(expression));
  return report(job, expression, lines, lines.map(placeIn));
}

/** The lines as they are searched and shown: without colour codes, unless the expression asks for those. */
export function linesFor({ input, pattern }: GrepJob): string[] {
  return linesOf(namesColour(pattern) ? input : withoutColour(input));
}

/** Gives the function that finds the first match in any form of a line, or gives -1. `find` does so in one form. */
export function lineSearch({ pattern }: GrepJob, find: (text: string) => number): (line: string) => number {
  const keepsColour = namesColour(pattern);
  // A line that has a word only with escapes does have it, so an expression that rules words out is tried on one form.
  const isNegative = /\(\?<?!/.test(pattern);
  return (written) => {
    // A form feed that starts a page is no part of the page's first line.
    const line = written.replace(/^\f/, "");
    if (!hasEscapes(line)) return find(line);
    if (isNegative) return find(withoutNeedlessEscapes(line));
    for (const form of formsOf(line, keepsColour)) {
      const place = find(form.text);
      if (place >= 0) return form.places()(place);
    }
    return -1;
  };
}

/**
 * Writes what `grep -n -C` would: a colon after the number of a match, a dash after that of a line round it. `places`
 * has the index of the first match in each line, or -1.
 */
export function report(
  { input, firstLine, firstOffset, context, hasPages, places: sections }: GrepJob,
  expression: RegExp,
  lines: string[],
  places: number[],
): Output {
  const output: string[] = [];
  let [total, length, clipped, written, page, toldPage] = [0, 0, 0, -1, 1, 0];

  const isPlaced = sections !== undefined && places.filter((place) => place >= 0).length <= MAX_PLACED;
  const sectionAt = placeNamer(isPlaced ? sections : undefined);
  let [lineStart, toldSection]: [number, string | undefined] = [0, undefined];

  function write(index: number): void {
    const [line, place] = [lines[index] as string, places[index] as number];
    if (line.length > MAX_LINE_LENGTH) clipped++;
    output.push(
      `${index + firstLine}${place < 0 ? "-" : ":"} ${clipAround(line, Math.max(place, 0), MAX_LINE_LENGTH)}`,
    );
    length += (output.at(-1) as string).length + 1;
    written = index;
  }

  for (const [index, place] of places.entries()) {
    if (hasPages) page += (lines[index] as string).split("\f").length - 1;
    if (isPlaced && index > 0) lineStart = input.indexOf("\n", lineStart) + 1;
    if (place < 0) continue;
    total++;
    const section = sectionAt(firstOffset + lineStart + place);
    const from = Math.max(index - context, written + 1);
    if (hasPages && page !== toldPage) output.push(`-- page ${page}`);
    else if (section !== toldSection) output.push(section ? `-- in ${section}` : "--");
    else if (context > 0 && written >= 0 && from > written + 1) output.push("--");
    [toldPage, toldSection] = [page, section];
    for (let each = from; each <= Math.min(index + context, lines.length - 1); each++) write(each);
    if (length > MAX_OUTPUT_LENGTH) return TOO_MUCH_OUTPUT;
  }

  const hints = [
    `${total} of ${lines.length} lines match.`,
    total === 0 && !expression.ignoreCase && "Case counts, unless the expression starts with (?i).",
    total === 0 &&
      sections?.isTree &&
      "A node's words may stand in the lines under it, so give the words alone.",
    sections && !isPlaced && `Up to ${MAX_PLACED} would each be given with their section.`,
    clipped > 0 &&
      `Lines of over ${MAX_LINE_LENGTH} characters are shortened: lines gives one whole, and search each match in it.`,
  ];
  return { text: output.join("\n"), hint: hints.filter(Boolean).join(" ") };
}

/** The expression, or what is wrong with it. */
export function compile({ input, pattern: given }: GrepJob): RegExp | string {
  const pattern = spelledAsIn(input, given);
  // JavaScript would read it as a set of the letters in its name.
  const [posixClass] = /\[:(?:alnum|alpha|blank|digit|lower|punct|space|upper|xdigit):\]/.exec(pattern) ?? [];
  if (posixClass)
    return `grep takes a JavaScript regular expression, which has no ${posixClass}; use \\d, \\w, \\s or a range.`;
  const source = pattern.replace(/^\(\?i\)/, "");
  const flags = source === pattern ? "" : "i";
  // The `u` flag refuses escapes that need none, such as \- and \", but only with it is \p{L} a letter.
  try {
    return new RegExp(source, /\\[pPu]\{|\p{Extended_Pictographic}/u.test(source) ? `${flags}u` : flags);
  } catch (error) {
    const { message } = error as Error;
    const cause = message.slice(message.lastIndexOf(": ") + 2);
    return `Invalid regular expression: /${clip(source, 100)}/: ${cause}. To find plain text, use search.`;
  }
}
