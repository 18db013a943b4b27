// Keeps redacted structured content valid. A client rejects a result that doesn't fit the tool's
// `outputSchema`, and the marker `[redacted]` is not a number, an e-mail address or a UUID. Where the marker
// doesn't fit, a stand-in is used: a dummy value that the schema accepts.
// https://modelcontextprotocol.io/specification/2025-11-25/server/tools#output-schema

import { encodePointer, type Schema, Validator } from "@cfworker/json-schema";
import type { ToolResult } from "@toolpipe/core";
import { mapMembers, mapShared, withoutRequiredStructuredContent } from "@toolpipe/core/internal";
import { addedText, appendBlocks, isRecord, moveStructuredToText } from "@toolpipe/core/kit";
import { asUri, MARKER } from "./marker.js";

/** The most paths that the note about stand-ins lists. */
const MAX_NAMED = 10;

/**
 * Makes a redacted result fit the schema again. `before` is its structured content before redaction; if that
 * didn't fit either, nothing is done. Each round tries the next stand-in for every value that still fails.
 *
 * If no stand-in fits, as with a required `enum`, the data is sent as text, in an error which says that the
 * tool ran. The same happens if more values fail than the validator can handle: 40,000 work, and 400,000
 * don't.
 */
export function fitSchema(result: ToolResult, before: unknown, schema: object): ToolResult {
  const misfitsOf = misfitFinder(schema);
  const original = asSent(before);
  if (misfitsOf(original)?.size !== 0) return result;

  const schemaText = JSON.stringify(schema);
  const standIns = new Map<string, { value: unknown; round: number }>();
  let data = result.structuredContent;
  for (let misfits = misfitsOf(asSent(data)); misfits?.size !== 0; misfits = misfitsOf(asSent(data))) {
    let isExhausted = true;
    let serial = 0;
    data = mapChanged(result.structuredContent, original, "#", (marked, was, pointer) => {
      serial++;
      const tried = standIns.get(pointer);
      const round = tried ? tried.round + 1 : 0;
      // A pointer that ends in `/*` covers every item of an array that has duplicates.
      const isMisfit = misfits?.has(pointer) || misfits?.has(pointer.replace(/[^/]*$/, "*"));
      const choices = isMisfit ? standInsFor(marked, was, schemaText, serial) : [];
      if (round >= choices.length) return tried ? tried.value : marked;
      isExhausted = false;
      standIns.set(pointer, { value: choices[round], round });
      return choices[round];
    });
    if (isExhausted)
      return withoutRequiredStructuredContent(
        moveStructuredToText(result),
        "its data, with the secrets redacted, no longer fits its schema",
      );
  }
  const unmarked = [...standIns].filter(([, { value }]) => !/redacted/.test(String(value)));
  const fitted = { ...result, structuredContent: data };
  return unmarked.length === 0
    ? fitted
    : appendBlocks(fitted, [addedText(standInNote(unmarked.map(([pointer]) => pointer)))]);
}

/**
 * The note that lists the stand-ins which don't say "redacted". A model could mistake a value such as 0 for
 * real data.
 */
function standInNote(pointers: string[]): string {
  const named = pointers.slice(0, MAX_NAMED).map((pointer) => decodeURIComponent(pointer.slice(1)) || "/");
  const more = pointers.length > MAX_NAMED ? ` and ${pointers.length - MAX_NAMED} more` : "";
  return `[In the structured content, these are redacted, and hold only a stand-in or nothing: ${named.join(", ")}${more}]`;
}

/**
 * The values to try in place of a secret, in order. Those that still say "redacted" come first, and
 * `undefined` removes the property. `marked` is the redacted value and `was` the original. `serial` makes
 * values differ, for `uniqueItems`.
 */
function standInsFor(marked: unknown, was: unknown, schemaText: string, serial: number): unknown[] {
  // The third number has as many digits as the original, for a schema that sets a range.
  if (typeof was !== "string") return [0, 1, 10 ** (String(was).length - 1), null, undefined];
  // A prefix that the schema's own pattern spells out, as in `^ghp_`, is not secret and can stay.
  let known = 0;
  while (known < was.length && schemaText.includes(`^${was.slice(0, known + 1)}`)) known++;
  const masked = (letter: (each: string) => string): string =>
    was.slice(0, known) + was.slice(known).replace(/\p{N}/gu, "0").replace(/\p{L}/gu, letter);
  return [
    ...(was.includes("://") ? [asUri(String(marked))] : []),
    MARKER,
    `[redacted ${serial}]`,
    MARKER.padEnd(was.length, "*"),
    "redacted",
    "redacted@redacted.invalid",
    "https://redacted.invalid/",
    masked((letter) => (letter === letter.toLowerCase() ? "x" : "X")),
    masked(() => "0"),
    "00000000-0000-4000-8000-000000000000",
    "1970-01-01",
    "1970-01-01T00:00:00Z",
    "0.0.0.0",
    "",
    null,
    undefined,
  ];
}

/**
 * Walks the redacted value beside the original (`was`), and maps each string or number that redaction has
 * changed.
 */
function mapChanged(
  value: unknown,
  was: unknown,
  pointer: string,
  map: (marked: unknown, was: unknown, pointer: string) => unknown,
): unknown {
  const member = (item: unknown, key: string | number): unknown =>
    mapChanged(item, Object(was)[key], `${pointer}/${encodePointer(String(key).toWellFormed())}`, map);
  if (Array.isArray(value)) return mapShared(value, member);
  if (isRecord(value)) return mapMembers(value, member);
  return typeof value === "string" && value !== was && was !== undefined ? map(value, was, pointer) : value;
}

/**
 * Makes a function that returns the JSON Pointers at which a value fails the schema. A pointer that ends in
 * `/*` means all items of an array that fails `uniqueItems`. The function returns `undefined` if the
 * validator throws on the schema or the value.
 */
function misfitFinder(schema: object): (value: unknown) => Set<string> | undefined {
  let validator: Validator | undefined;
  return (value) => {
    try {
      // The validator mutates the schema, so it gets a copy.
      // `false` makes the validator report every error, and not only the first.
      validator ??= new Validator(structuredClone(schema) as Schema, "2020-12", false);
      const { errors } = validator.validate(value);
      return new Set(
        errors.map(
          ({ instanceLocation, keyword }) => instanceLocation + (keyword === "uniqueItems" ? "/*" : ""),
        ),
      );
    } catch {
      return undefined;
    }
  };
}

/** The value as a client receives it, after serialisation to JSON. */
function asSent(value: unknown): unknown {
  return JSON.parse(JSON.stringify(value) ?? "null");
}
