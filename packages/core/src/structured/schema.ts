// A client rejects a result whose structured content doesn't match the tool's `outputSchema`, even though the
// tool has run. These helpers keep a result acceptable when a stage replaces strings in that content, or
// removes it.

import { tryOr } from "../basics/try-or.js";
import type { ToolResult } from "../contract/mcp.js";
import { isRecord, omit } from "../json/values.js";
import { appendBlocks } from "../notes/cut.js";
import { addedText } from "../protocol/blocks.js";

type StringRule = (text: string) => boolean;

const isBase64: StringRule = (text) => !/[^A-Za-z0-9+/=\r\n]/.test(text);
const isUriText: StringRule = (text) => !/[\s[\]]/.test(text);
const isUri: StringRule = (text) => /^[a-z][a-z\d+.-]*:/i.test(text) && isUriText(text);

/** Tests for the `format` and `contentEncoding` values that a long string may have. */
const FORMATS = new Map<unknown, StringRule>([
  ["byte", isBase64],
  ["base64", isBase64],
  ["uri", isUri],
  ["url", isUri],
  ["iri", isUri],
  ["uri-reference", isUriText],
  ["iri-reference", isUriText],
]);

/**
 * Returns a function that picks the first of `standIns` that the schema is sure to accept in place of
 * `original`, or `undefined` if there is none. A stand-in has to pass every string constraint, anywhere in
 * the schema, that the original passes.
 */
export function standInPicker(schema: unknown): (original: string, standIns: string[]) => string | undefined {
  const rules = [...stringRulesIn(schema)];
  return (original, standIns) =>
    standIns.find((standIn) => rules.every((rule) => rule(standIn) || !mayPass(rule, original)));
}

/** A pattern may overflow the stack on megabytes of text. The text is then assumed to pass. */
function mayPass(rule: StringRule, text: string): boolean {
  return tryOr(() => rule(text), true);
}

function* stringRulesIn(schema: unknown): Generator<StringRule> {
  if (typeof schema !== "object" || schema === null) return;
  for (const member of Object.values(schema)) yield* stringRulesIn(member);
  if (!isRecord(schema)) return;
  const { pattern, minLength, maxLength, format, contentEncoding } = schema;
  const values = [schema.const, schema.enum].flat();
  const expression = typeof pattern === "string" && patternOf(pattern);
  if (expression) yield (text) => expression.test(text);
  if (typeof minLength === "number") yield (text) => text.length >= minLength;
  if (typeof maxLength === "number") yield (text) => text.length <= maxLength;
  if (values.some((value) => typeof value === "string")) yield (text) => values.includes(text);
  for (const name of [format, contentEncoding]) {
    const rule = FORMATS.get(name);
    if (rule) yield rule;
  }
}

/** Compiles a schema's `pattern` as the SDKs do; `undefined` if it is invalid. */
export function patternOf(pattern: string): RegExp | undefined {
  return tryOr(() => new RegExp(pattern, "u"), undefined);
}

/**
 * Removes the structured content that the tool's `outputSchema` requires. Clients accept that only in an
 * error, so a successful result is marked as one, with a note that the tool succeeded. `reason` completes
 * that note.
 */
export function withoutRequiredStructuredContent(
  result: ToolResult,
  reason = "its structured content is left out",
): ToolResult {
  const rest = omit(result, "structuredContent");
  if (result.isError) return rest;
  const note = `[The tool ran and succeeded. This is marked as an error only because ${reason}.]`;
  return { ...appendBlocks(rest, [addedText(note)]), isError: true };
}
