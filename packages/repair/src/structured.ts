import type { Awaitable, Tool, ToolResult } from "@toolpipe/core";
import { keysOf, serialisable, withoutPromisedData } from "@toolpipe/core/internal";
import { inexactNumbers, isRecord, isText, jsonIn, moveStructuredToText, omit } from "@toolpipe/core/kit";
import { toJson } from "./content.js";
import type { Fields } from "./draft.js";
import { mendOutput, needsWrapper } from "./listing/output.js";
import { draftOf } from "./listing/tool.js";
import { checkerFor, type Validator } from "./schema/validator.js";

/** A tool's `outputSchema` as it is listed, before any wrapper. */
interface Promised {
  schema: Fields;
  fits: Validator;
}

/** JSON has no such numbers, so they come as strings, which no schema for a number takes. */
const NOT_FINITE = /"(?:NaN|-?Infinity)"/;

/** Makes the structured content fit the tool's schema where that takes no edit, and the peer's revision. */
export function mendStructured(
  result: ToolResult,
  tool: Tool | undefined,
  objectsOnly: boolean,
  misfitsAsErrors?: boolean,
): Awaitable<ToolResult> {
  if (!tool || !(tool.outputSchema ?? tool.output_schema)) return objectsOnly ? asObject(result) : result;
  return promisedBy(tool, objectsOnly).then((promised) => {
    if (!promised) return objectsOnly ? asObject(result) : result;
    const { schema, fits } = promised;
    const value = result.structuredContent;
    const wraps = objectsOnly && needsWrapper(schema);
    // It is as the peer will expect it: mended before, or wrapped by the server's SDK.
    if (
      wraps &&
      isWrapper(value) &&
      fits(value.result) !== false &&
      (!fits(value) || keysOf(schema).length === 0)
    )
      return result;
    // A value that can't be judged is left as it is.
    const fitsAsItIs = value !== undefined && fits(value) !== false;
    const fitted = fitsAsItIs ? result : refit(result, fits);
    const data = fitted.structuredContent;
    const fitsNow = fitsAsItIs || (data !== undefined && fits(data));
    if (!fitsNow && !fitted.isError && (misfitsAsErrors ?? NOT_FINITE.test(toJson(data))))
      return withoutPromisedData(intoText(fitted), "it doesn't fit the tool's outputSchema");
    if (wraps && fitsNow) return { ...fitted, structuredContent: { result: data } };
    return objectsOnly ? asObject(fitted) : fitted;
  });
}

/** By the schema as the server gave it, for each kind of peer. */
const promisedToObjectsOnly = new WeakMap<object, Promise<Promised | undefined>>();
const promisedToOthers = new WeakMap<object, Promise<Promised | undefined>>();

function promisedBy(tool: Tool, objectsOnly: boolean): Promise<Promised | undefined> {
  const known = objectsOnly ? promisedToObjectsOnly : promisedToOthers;
  const key = isRecord(tool.outputSchema) ? tool.outputSchema : tool;
  const promised = known.get(key) ?? readPromised(tool, objectsOnly);
  known.set(key, promised);
  return promised;
}

async function readPromised(tool: Tool, objectsOnly: boolean): Promise<Promised | undefined> {
  const given = draftOf(tool)?.fields.outputSchema;
  const schema = given === undefined ? given : await mendOutput(given, objectsOnly, () => {});
  return schema && { schema, fits: (await checkerFor(schema)).validatorOf() ?? (() => true) };
}

/** Before 2026-07-28 it has to be an object, and `null` is a way to say that there is none. */
function asObject(result: ToolResult): ToolResult {
  const value = result.structuredContent;
  if (value === undefined || isRecord(serialisable(value))) return result;
  return value === null
    ? omit(result, "structuredContent")
    : { ...result, structuredContent: { result: value } };
}

/** For a result that doesn't fit its schema. One for which nothing can be done comes back as it is. */
function refit(result: ToolResult, fits: Validator): ToolResult {
  const value = result.structuredContent;
  // An error need not have structured content, but SDK v1 rejects one whose structured content doesn't fit.
  if (result.isError) return intoText(result);
  const repackaged = value === undefined || value === null ? undefined : readings(value).find(fits);
  if (repackaged !== undefined) return { ...result, structuredContent: repackaged };
  const said = result.content.filter(isText).flatMap(({ text }) => readings(text).filter(fits).slice(0, 1));
  return said.length === 1 ? { ...intoText(result), structuredContent: said[0] } : result;
}

/** The same data in other containers: parsed if it is JSON text, and with a `result` wrapper taken off or put on. */
function readings(value: unknown): unknown[] {
  const json = typeof value === "string" ? jsonIn(value) : undefined;
  const values = json && inexactNumbers(json.source).length === 0 ? [json.value, value] : [value];
  return values.flatMap((each) => [each, isWrapper(each) ? each.result : { result: each }]);
}

function isWrapper(value: unknown): value is { result: unknown } {
  return isRecord(value) && value.result !== undefined && keysOf(value).length === 1;
}

/** Moves the structured content into the content, unless that holds it. */
function intoText(result: ToolResult): ToolResult {
  if (result.structuredContent === null) return omit(result, "structuredContent");
  return moveStructuredToText(result, toJson);
}
