// Finds the secrets that are known by their own form, or by the command or header that they stand in.

import { looksRandom } from "./looks.js";
import type { Span } from "./marker.js";
import { matchesIn } from "./scan.js";
import { COOKIES, KEY_AS_STRINGS, PRIVATE_KEY, WELL_KNOWN } from "./secrets.js";
import { secretStart } from "./values.js";

export function privateKeysIn(text: string): Span[] {
  if (!text.includes("PRIVATE KEY")) return [];
  const whole = [...matchesIn(text, PRIVATE_KEY)].map(
    ({ 0: key, index }): Span => [index, index + key.length],
  );
  const lines = [...matchesIn(text, KEY_AS_STRINGS)].flatMap(({ 0: key, index }) =>
    within(key, index, /(?<=["'])[A-Za-z0-9+/=]+(?=\\n|["']|$)/g, (line) => line !== "+"),
  );
  return [...whole, ...lines];
}

/** `onFound` is told of those that are known only by their place, since the text may repeat them elsewhere. */
export function wellKnownIn(text: string, onFound: (value: string) => void): Span[] {
  const spans: Span[] = [];
  WELL_KNOWN.lastIndex = 0;
  for (let match = WELL_KNOWN.exec(text); match; match = WELL_KNOWN.exec(text)) {
    const { 0: whole, index } = match;
    const lead = match.slice(1).join("");
    const value = whole.slice(lead.length);
    // A command's line may have other secrets before this one.
    if (lead) WELL_KNOWN.lastIndex = index + 1;
    if (lead && !isPassword(value)) continue;
    if (lead) onFound(value);
    spans.push([index + whole.length - value.length, index + whole.length]);
  }
  for (const { 0: header, index } of matchesIn(text, COOKIES))
    spans.push(...within(header, index, /(?<=[\s;:"']([\w.-]{1,80})=)[^\s;,"'\\]+/g, isSessionCookie));
  return spans;
}

/** A manual has `user:password@host` and `-p"$PASSWORD"` in the same places. */
function isPassword(value: string): boolean {
  return (
    !/^[<{]|^pass$/i.test(value) &&
    (value.length < 4 || secretStart({ name: "password", kind: "secret" }, value, "literal") !== undefined) &&
    /\w/.test(value)
  );
}

function isSessionCookie(value: string, name = ""): boolean {
  const isNamed = /sess|sid$|auth|token|jwt|remember/i.test(name);
  return (
    looksRandom(value) || (isNamed && secretStart({ name, kind: "token" }, value, "setting") !== undefined)
  );
}

/** `isSecret` is given the start of each match, and its group. */
function within(
  text: string,
  offset: number,
  pattern: RegExp,
  isSecret: (value: string, group?: string) => boolean,
): Span[] {
  return [...text.matchAll(pattern)]
    .filter(([value, group]) => isSecret(value.slice(0, 256), group))
    .map(({ 0: value, index }) => [offset + index, offset + index + value.length]);
}
