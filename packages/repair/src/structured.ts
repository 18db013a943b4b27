// Makes a result's `structuredContent` agree with the tool's `outputSchema` and with the protocol version,
// because SDK clients throw when it doesn't. Data is only moved, parsed, wrapped or unwrapped; its values are
// never edited.
// https://modelcontextprotocol.io/specification/2025-11-25/server/tools#output-schema

import type { Awaitable, Tool, ToolResult } from "@toolpipe/core";
import { keysOf, serialisable, withoutRequiredStructuredContent } from "@toolpipe/core/internal";
import { inexactNumbers, isRecord, isText, jsonIn, moveStructuredToText, omit } from "@toolpipe/core/kit";
import { toJson } from "./content.js";
import type { RawFields } from "./draft.js";
import { needsWrapper, repairOutputSchema } from "./listing/output.js";
import { toolDraftOf } from "./listing/tool.js";
import { checkerFor, type Validator } from "./schema/validator.js";

/** A tool's repaired `outputSchema`, before any `{ result: … }` wrapper is added, and its validator. */
interface CompiledOutputSchema {
  schema: RawFields;
  fits: Validator;
}

/** JSON has no such numbers, so servers send them as strings, which fail every schema for a number. */
const NOT_FINITE = /"(?:NaN|-?Infinity)"/;

/**
 * Returns the result with structured content that the client will accept, where that is possible.
 * `objectsOnly` is true before 2026-07-28, when structured content has to be an object; any other value is
 * then wrapped as `{ result: … }`. For `misfitsAsErrors`, see `RepairOptions`.
 */
export function repairStructured(
  result: ToolResult,
  tool: Tool | undefined,
  objectsOnly: boolean,
  misfitsAsErrors?: boolean,
): Awaitable<ToolResult> {
  if (!tool || !(tool.outputSchema ?? tool.output_schema)) return objectsOnly ? asObject(result) : result;
  return outputSchemaOf(tool, objectsOnly).then((compiled) => {
    if (!compiled) return objectsOnly ? asObject(result) : result;
    const { schema, fits } = compiled;
    const value = result.structuredContent;
    const wraps = objectsOnly && needsWrapper(schema);
    // The value already has the wrapper that the client expects, from an earlier repair or from the server's
    // SDK. If the wrapper itself fits the schema, it may be the data, and is wrapped again unless the schema
    // is empty.
    if (
      wraps &&
      isWrapper(value) &&
      fits(value.result) !== false &&
      (!fits(value) || keysOf(schema).length === 0)
    )
      return result;
    // A value that the validator can't judge is left as it is.
    const fitsAsItIs = value !== undefined && fits(value) !== false;
    const fitted = fitsAsItIs ? result : refit(result, fits);
    const data = fitted.structuredContent;
    const fitsNow = fitsAsItIs || (data !== undefined && fits(data));
    if (!fitsNow && !fitted.isError && (misfitsAsErrors ?? NOT_FINITE.test(toJson(data))))
      return withoutRequiredStructuredContent(intoText(fitted), "it doesn't fit the tool's outputSchema");
    if (wraps && fitsNow) return { ...fitted, structuredContent: { result: data } };
    return objectsOnly ? asObject(fitted) : fitted;
  });
}

/**
 * Caches of compiled schemas, one for each value of `objectsOnly`. The key is the schema object that the
 * server listed, or else the tool.
 */
const compiledForObjectsOnly = new WeakMap<object, Promise<CompiledOutputSchema | undefined>>();
const compiledForAnyValue = new WeakMap<object, Promise<CompiledOutputSchema | undefined>>();

function outputSchemaOf(tool: Tool, objectsOnly: boolean): Promise<CompiledOutputSchema | undefined> {
  const known = objectsOnly ? compiledForObjectsOnly : compiledForAnyValue;
  const key = isRecord(tool.outputSchema) ? tool.outputSchema : tool;
  const compiled = known.get(key) ?? compileOutputSchema(tool, objectsOnly);
  known.set(key, compiled);
  return compiled;
}

async function compileOutputSchema(
  tool: Tool,
  objectsOnly: boolean,
): Promise<CompiledOutputSchema | undefined> {
  const given = toolDraftOf(tool)?.fields.outputSchema;
  const schema = given === undefined ? given : await repairOutputSchema(given, objectsOnly, () => {});
  return schema && { schema, fits: (await checkerFor(schema)).validatorOf() ?? (() => true) };
}

/**
 * Wraps structured content that is not an object, as versions before 2026-07-28 require. `null` means that
 * there is none, and is removed.
 */
function asObject(result: ToolResult): ToolResult {
  const value = result.structuredContent;
  if (value === undefined || isRecord(serialisable(value))) return result;
  return value === null
    ? omit(result, "structuredContent")
    : { ...result, structuredContent: { result: value } };
}

/**
 * Repairs a result that doesn't fit its schema. A successful result gets its structured content from the same
 * data in another container, or else from the only text block that fits. If neither exists, it is returned
 * unchanged.
 */
function refit(result: ToolResult, fits: Validator): ToolResult {
  const value = result.structuredContent;
  // An error need not have structured content, but SDK v1 rejects one whose structured content doesn't fit.
  if (result.isError) return intoText(result);
  const repackaged = value === undefined || value === null ? undefined : repackagings(value).find(fits);
  if (repackaged !== undefined) return { ...result, structuredContent: repackaged };
  const fromText = result.content
    .filter(isText)
    .flatMap(({ text }) => repackagings(text).filter(fits).slice(0, 1));
  return fromText.length === 1 ? { ...intoText(result), structuredContent: fromText[0] } : result;
}

/**
 * The candidates for the same data in other containers: parsed if it is JSON text, and with a `result`
 * wrapper removed or added.
 */
function repackagings(value: unknown): unknown[] {
  const json = typeof value === "string" ? jsonIn(value) : undefined;
  const values = json && inexactNumbers(json.source).length === 0 ? [json.value, value] : [value];
  return values.flatMap((each) => [each, isWrapper(each) ? each.result : { result: each }]);
}

function isWrapper(value: unknown): value is { result: unknown } {
  return isRecord(value) && value.result !== undefined && keysOf(value).length === 1;
}

/**
 * Moves the structured content into a text block, or just removes it if the content already has that data.
 */
function intoText(result: ToolResult): ToolResult {
  if (result.structuredContent === null) return omit(result, "structuredContent");
  return moveStructuredToText(result, toJson);
}
