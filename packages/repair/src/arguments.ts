// Repairs the arguments of a tool call before the server sees them. Some hosts send `"4"` for a number, or an
// object as a JSON string, and the server would reject the call.

import type { Context, Tool, ToolCall } from "@toolpipe/core";
import { isTooDeep, mapSchemas, own, patternOf } from "@toolpipe/core/internal";
import { isRecord, knownTools, omit } from "@toolpipe/core/kit";
import { ArgumentConverter, mayBeConvertible } from "./convert.js";
import type { RawFields } from "./draft.js";
import { repairInputSchema } from "./listing/input.js";
import { toolDraftOf } from "./listing/tool.js";
import { propertiesOf, requiredOf } from "./schema/read.js";
import { checkerFor } from "./schema/validator.js";

/**
 * A cheap test of whether a call may have anything to convert. Few calls do, and the others are forwarded
 * without looking up their tool.
 */
export function mayNeedRepair({ arguments: args }: ToolCall): boolean {
  return !isRecord(args) || mayBeConvertible(args);
}

/**
 * Converts each argument that fails the tool's `inputSchema`, if the converted value passes. Missing
 * arguments become `{}`, unless the schema requires some. `dropsNulls` is the option `nulls: "drop"`.
 *
 * The call never waits for a listing. It uses the latest one, and nothing is converted if there was none or
 * the tools have changed since. A stateless HTTP server never sees a listing, so it requests one from itself,
 * and continues without it if the response is not there at once.
 */
export async function repairCall(call: ToolCall, context: Context, dropsNulls: boolean): Promise<ToolCall> {
  const given: unknown = call.arguments;
  const isMissing =
    given === undefined || given === null || given === "" || (Array.isArray(given) && !given.length);
  const tool = (await knownTools(context))?.get(call.name);
  const schema = tool && inputSchemaOf(tool);
  if (isMissing) {
    const needsSome = schema && requiredOf(schema).length > 0;
    return needsSome ? call : { ...call, arguments: {} };
  }
  if (!schema || isTooDeep(given) || (isRecord(given) && areDeclaredAsStrings(schema, given))) return call;
  const checker = await checkerFor(schema);
  const converter = new ArgumentConverter(checker, dropsNulls);
  const repaired = converter.convert(given, checker.schema);
  return repaired === given ? call : { ...call, arguments: repaired as RawFields };
}

/**
 * Whether every convertible argument is a string that the schema declares as a string, such as an id of
 * digits or the text of a JSON file. This is the usual case, and detecting it avoids loading a validator.
 */
function areDeclaredAsStrings(schema: RawFields, args: RawFields): boolean {
  return Object.entries(args).every(
    ([name, value]) =>
      !mayBeConvertible(value) ||
      (typeof value === "string" &&
        (own(propertiesOf(schema), name) as RawFields | undefined)?.type === "string"),
  );
}

/**
 * Caches the results of `inputSchemaOf`. The key is the schema object that the server listed, or else the
 * tool.
 */
const schemas = new WeakMap<object, RawFields>();

/** The tool's `inputSchema`, repaired as it is in a listing and made compilable. */
function inputSchemaOf(tool: Tool): RawFields {
  const key = isRecord(tool.inputSchema) ? tool.inputSchema : tool;
  let schema = schemas.get(key);
  schema ??= mapSchemas(
    repairInputSchema(toolDraftOf(tool)?.fields.inputSchema, () => {}),
    compilable,
  );
  schemas.set(key, schema);
  return schema;
}

/**
 * Removes the keywords that Ajv would fail to compile, so that one bad subschema doesn't prevent the
 * conversion of the other arguments.
 */
function compilable(part: RawFields): RawFields {
  // Ajv refuses draft-04's `id`, and `nullable` without a `type`.
  const unusable = ["id", ...(part.type === undefined ? ["nullable"] : [])];
  if (typeof part.pattern === "string" && !patternOf(part.pattern)) unusable.push("pattern");
  return unusable.reduce(omit, part);
}
