// Servers often repeat a payload (base64 media) in a text or in structured content. This file finds and
// replaces those copies, so that base64 which a stage has withheld doesn't reach the model in another place.

import { mapStrings } from "../json/values.js";
import { hasBase64Run } from "./base64.js";

/**
 * A payload shorter than this could occur in a longer string by chance, so it is replaced only where it is
 * the whole string.
 */
const MIN_DISTINCTIVE_LENGTH = 32;

/**
 * Each text is searched directly for this many of the largest payloads. The others are found by looking up
 * each run of base64 in an index.
 */
const MAX_SEARCHED = 16;

/**
 * Returns a function that replaces each copy of these payloads in a text with `standInFor(payload)`. It also
 * finds copies that JSON has escaped or that are broken into lines. Its cost grows with the text, and not
 * with the number of payloads.
 */
export function copyReplacer<Found extends { data: string }>(
  payloads: readonly Found[],
  standInFor: (payload: Found) => string,
): (text: string) => string {
  const shortest = payloads.reduce((least, { data }) => Math.min(least, data.length || least), Infinity);
  let replace: ((text: string) => string) | undefined;
  return (text) => {
    // Most texts are shorter than any payload, so the index is built only when needed. A copy may lack two
    // characters of padding.
    if (text.length < shortest - 2) return text;
    replace ??= indexedReplacer(payloads, standInFor);
    return replace(text);
  };
}

/** The payloads that have a copy in any string of a JSON value. */
export function copiedIn<Found extends { data: string }>(
  value: unknown,
  payloads: readonly Found[],
): Set<Found> {
  const found = new Set<Found>();
  const replace = copyReplacer(payloads, (payload) => {
    found.add(payload);
    return "";
  });
  mapStrings(value, replace);
  return found;
}

function indexedReplacer<Found extends { data: string }>(
  payloads: readonly Found[],
  standInFor: (payload: Found) => string,
): (text: string) => string {
  const byData = new Map(payloads.toReversed().map((payload) => [payload.data, payload]));
  byData.delete("");
  const distinctive = [...byData.values()]
    .filter(({ data }) => data.length >= MIN_DISTINCTIVE_LENGTH)
    .sort((a, b) => b.data.length - a.data.length);
  const searched = distinctive
    .slice(0, MAX_SEARCHED)
    .map((payload) => ({ payload, start: startPatternOf(payload.data) }));
  const shortestLength = distinctive.at(-1)?.data.length ?? 0;
  const lengthsByEnd = new Map<string, Set<number>>();
  for (const { data } of distinctive.slice(MAX_SEARCHED)) {
    const end = data.slice(-MIN_DISTINCTIVE_LENGTH);
    lengthsByEnd.set(end, (lengthsByEnd.get(end) ?? new Set()).add(data.length));
  }

  /** Looks up one run of base64. A copy ends where its run does, but may follow other letters, such as the `n` of `\n`. */
  function replaceRun(run: string): string {
    const plain = run.replaceAll("\\/", "/");
    const lengths = lengthsByEnd.get(plain.slice(-MIN_DISTINCTIVE_LENGTH));
    for (const length of lengths?.has(plain.length) ? [plain.length] : (lengths ?? [])) {
      const payload = byData.get(plain.slice(-length));
      if (payload) return plain.slice(0, -length) + standInFor(payload);
    }
    return run;
  }

  return (text) => {
    const whole = byData.get(text);
    if (whole) return standInFor(whole);
    let rest = text;
    for (const { payload, start } of searched) {
      if (rest.length < payload.data.length - 2) continue;
      rest = rest.replaceAll(payload.data, () => standInFor(payload));
      rest = replaceRespelt(rest, payload.data, start, () => standInFor(payload));
    }
    if (lengthsByEnd.size === 0 || !hasBase64Run(rest, shortestLength)) return rest;
    return rest.replace(BASE64_RUN, (run) => run.split(OTHER_ESCAPE).map(replaceRun).join("\\"));
  };
}

const BASE64_RUN = /[\w+/=\\-]{32}[\w+/=\\-]*/g;
const OTHER_ESCAPE = /\\(?!\/)/;

/**
 * The ways in which base64's `/` and `+` may be written: PHP escapes the slash, .NET escapes the plus, and
 * base64url has `_` and `-`.
 */
const SPELLINGS: Record<string, string> = {
  "/": String.raw`(?:\\{0,7}/|_)`,
  "+": String.raw`(?:\+|\\{1,8}u002[bB]|-)`,
};

/** A pattern for the first characters of a payload, in any of those spellings. */
function startPatternOf(data: string): RegExp {
  const characters = [...data.slice(0, 24)];
  return new RegExp(
    characters.map((each) => SPELLINGS[each] ?? (/\w/.test(each) ? each : "[^]")).join(""),
    "g",
  );
}

/**
 * Replaces the copies of `data` that are escaped, in base64url or broken into lines. `start` finds the
 * candidates.
 */
function replaceRespelt(text: string, data: string, start: RegExp, standIn: () => string): string {
  let replaced = "";
  let copied = 0;
  start.lastIndex = 0;
  for (let match = start.exec(text); match; match = start.exec(text)) {
    const { end, isWhole } = matchPayloadAt(text, match.index, data);
    if (isWhole) {
      replaced += text.slice(copied, match.index) + standIn();
      copied = end;
    }
    // Continuing from the first mismatch keeps the search linear.
    start.lastIndex = Math.max(end, match.index + 1);
  }
  return replaced + text.slice(copied);
}

const RESPELT = /\\{1,8}(?:(\/)|u00(2[bBfF]|3[dD])|[rn])|\s|([-_])/y;

/**
 * Compares the text at `from` with the payload, allowing for escapes and white space. Returns where the match
 * ends, and whether all of the payload matched.
 */
function matchPayloadAt(text: string, from: number, data: string): { end: number; isWhole: boolean } {
  let at = from;
  for (let index = 0; index < data.length; ) {
    const wanted = data[index] as string;
    if (text[at] === wanted) {
      at++;
      index++;
    } else if (wanted === "\n" || wanted === "\r") index++;
    else {
      RESPELT.lastIndex = at;
      const [written, slash, code, urlSafe] = RESPELT.exec(text) ?? [];
      // The base64 character that the text spells here; `undefined` for white space or an escaped line break.
      const meant = code
        ? String.fromCharCode(Number.parseInt(code, 16))
        : urlSafe === "-"
          ? "+"
          : (slash ?? (urlSafe && "/"));
      // A copy may lack its padding.
      if (wanted === "=" && meant !== "=") return { end: at, isWhole: data.length - index <= 2 };
      if (!written || (meant && meant !== wanted)) return { end: at, isWhole: false };
      at += written.length;
      if (meant) index++;
    }
  }
  return { end: at, isWhole: true };
}
