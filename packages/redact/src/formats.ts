// Finds the secrets that can be recognised without a name: by their own format, or by the command or header
// that contains them. The regular expressions are in `credential-patterns.ts`.

import { looksRandom } from "./appearance.js";
import { COOKIES, KEY_AS_STRINGS, PRIVATE_KEY, WELL_KNOWN } from "./credential-patterns.js";
import type { SecretSpan } from "./marker.js";
import { matchesIn } from "./scan.js";
import { secretStart } from "./values.js";

/**
 * The positions of the PEM private keys in a text. A key that is written as a list of strings gets one span
 * for each line.
 */
export function privateKeysIn(text: string): SecretSpan[] {
  if (!text.includes("PRIVATE KEY")) return [];
  const whole = [...matchesIn(text, PRIVATE_KEY)].map(
    ({ 0: key, index }): SecretSpan => [index, index + key.length],
  );
  const lines = [...matchesIn(text, KEY_AS_STRINGS)].flatMap(({ 0: key, index }) =>
    secretMatches(key, index, /(?<=["'])[A-Za-z0-9+/=]+(?=\\n|["']|$)/g, (line) => line !== "+"),
  );
  return [...whole, ...lines];
}

/**
 * The positions of the well-known credentials and session cookies in a text. `onFound` is called for each
 * secret that was recognised only by the text before it (its "lead"), since it may be repeated elsewhere
 * without that lead.
 */
export function wellKnownIn(text: string, onFound: (value: string) => void): SecretSpan[] {
  const spans: SecretSpan[] = [];
  WELL_KNOWN.lastIndex = 0;
  for (let match = WELL_KNOWN.exec(text); match; match = WELL_KNOWN.exec(text)) {
    const { 0: whole, index } = match;
    const lead = match.slice(1).join("");
    const value = whole.slice(lead.length);
    // The lead may span a command line that has other secrets in it, so the search continues inside the
    // match.
    if (lead) WELL_KNOWN.lastIndex = index + 1;
    if (lead && !isPassword(value)) continue;
    if (lead) onFound(value);
    spans.push([index + whole.length - value.length, index + whole.length]);
  }
  for (const { 0: header, index } of matchesIn(text, COOKIES))
    spans.push(...secretMatches(header, index, /(?<=[\s;:"']([\w.-]{1,80})=)[^\s;,"'\\]+/g, isSessionCookie));
  return spans;
}

/**
 * Whether a value after a lead is a real password. Manuals have placeholders and variables in the same
 * positions, such as `user:password@host` and `-p"$PASSWORD"`. A longer value is judged as if it were a
 * string assigned to the name "password".
 */
function isPassword(value: string): boolean {
  return (
    !/^[<{]|^pass$/i.test(value) &&
    (value.length < 4 || secretStart({ name: "password", kind: "secret" }, value, "literal") !== undefined) &&
    /\w/.test(value)
  );
}

/**
 * A cookie is a secret if it looks random, or if its name suggests a session and its value could be a token.
 */
function isSessionCookie(value: string, name = ""): boolean {
  const isNamed = /sess|sid$|auth|token|jwt|remember/i.test(name);
  return (
    looksRandom(value) || (isNamed && secretStart({ name, kind: "token" }, value, "setting") !== undefined)
  );
}

/**
 * The spans of the matches that `isSecret` accepts, shifted by `offset`. `isSecret` gets the first 256
 * characters of each match, and its first capture group.
 */
function secretMatches(
  text: string,
  offset: number,
  pattern: RegExp,
  isSecret: (value: string, group?: string) => boolean,
): SecretSpan[] {
  return [...text.matchAll(pattern)]
    .filter(([value, group]) => isSecret(value.slice(0, 256), group))
    .map(({ 0: value, index }) => [offset + index, offset + index + value.length]);
}
