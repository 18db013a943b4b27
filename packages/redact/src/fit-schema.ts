// A client throws a result away if its structured content doesn't fit the listed schema, and the marker is no number,
// e-mail address or UUID.
import { encodePointer, type Schema, Validator } from "@cfworker/json-schema";
import type { ToolResult } from "@toolpipe/core";
import { mapMembers, mapShared, withoutPromisedData } from "@toolpipe/core/internal";
import { addedText, appendBlocks, isRecord, moveStructuredToText } from "@toolpipe/core/kit";
import { asUri, MARKER } from "./marker.js";

const MAX_NAMED = 10;

/** Makes redacted structured content fit the schema that it fitted `before`, with stand-ins where the marker doesn't. */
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
      const isMisfit = misfits?.has(pointer) || misfits?.has(pointer.replace(/[^/]*$/, "*"));
      const choices = isMisfit ? standInsFor(marked, was, schemaText, serial) : [];
      if (round >= choices.length) return tried ? tried.value : marked;
      isExhausted = false;
      standIns.set(pointer, { value: choices[round], round });
      return choices[round];
    });
    if (isExhausted)
      return withoutPromisedData(
        moveStructuredToText(result),
        "its data, with the secrets redacted, no longer fits its schema",
      );
  }
  const unmarked = [...standIns].filter(([, { value }]) => !/redacted/.test(String(value)));
  const fitted = { ...result, structuredContent: data };
  return unmarked.length === 0
    ? fitted
    : appendBlocks(fitted, [addedText(noteOn(unmarked.map(([pointer]) => pointer)))]);
}

/** A value such as 0 looks like data. */
function noteOn(pointers: string[]): string {
  const named = pointers.slice(0, MAX_NAMED).map((pointer) => decodeURIComponent(pointer.slice(1)) || "/");
  const more = pointers.length > MAX_NAMED ? ` and ${pointers.length - MAX_NAMED} more` : "";
  return `[In the structured content, these are redacted, and hold only a stand-in or nothing: ${named.join(", ")}${more}]`;
}

/** What to try in a secret's place, those first that still say "redacted". `undefined` leaves the member out. */
function standInsFor(marked: unknown, was: unknown, schemaText: string, serial: number): unknown[] {
  if (typeof was !== "string") return [0, 1, 10 ** (String(was).length - 1), null, undefined];
  // A start that the schema itself spells out, as in `^ghp_`, is no secret.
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

/** Maps the strings and numbers that redacting has changed. */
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
 * Makes a function that gives the pointers at which a value doesn't fit, with `/*` for all items of an array that
 * have to differ. It gives `undefined` if the schema or the value is more than the validator can take.
 */
function misfitFinder(schema: object): (value: unknown) => Set<string> | undefined {
  let validator: Validator | undefined;
  return (value) => {
    try {
      // The validator writes to the schema.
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

function asSent(value: unknown): unknown {
  return JSON.parse(JSON.stringify(value) ?? "null");
}
