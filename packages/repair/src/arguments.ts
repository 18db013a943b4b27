import type { Context, Tool, ToolCall } from "@toolpipe/core";
import { isTooDeep, mapSchemas, own, patternOf } from "@toolpipe/core/internal";
import { isRecord, knownTools, omit } from "@toolpipe/core/kit";
import { Converter, hasCandidate } from "./convert.js";
import type { Fields } from "./draft.js";
import { mendInput } from "./listing/input.js";
import { draftOf } from "./listing/tool.js";
import { propertiesOf, requiredOf } from "./schema/read.js";
import { checkerFor } from "./schema/validator.js";

/** Whether a call may have anything to convert. Few do, and the others go on without a look at their tool. */
export function mayNeedMending({ arguments: args }: ToolCall): boolean {
  return !isRecord(args) || hasCandidate(args);
}

/** Converts each value that fails the listed schema, if the converted one fits. */
export async function mendCall(call: ToolCall, context: Context, dropsNulls: boolean): Promise<ToolCall> {
  const given: unknown = call.arguments;
  const isMissing =
    given === undefined || given === null || given === "" || (Array.isArray(given) && !given.length);
  const tool = (await knownTools(context))?.get(call.name);
  const schema = tool && schemaOf(tool);
  if (isMissing) {
    const needsSome = schema && requiredOf(schema).length > 0;
    return needsSome ? call : { ...call, arguments: {} };
  }
  if (!schema || isTooDeep(given) || (isRecord(given) && wantsTheStrings(schema, given))) return call;
  const checker = await checkerFor(schema);
  const converter = new Converter(checker, dropsNulls);
  const mended = converter.convert(given, checker.schema);
  return mended === given ? call : { ...call, arguments: mended as Fields };
}

/** The usual case, an id of digits or a file of JSON, takes no validator to see. */
function wantsTheStrings(schema: Fields, args: Fields): boolean {
  return Object.entries(args).every(
    ([name, value]) =>
      !hasCandidate(value) ||
      (typeof value === "string" &&
        (own(propertiesOf(schema), name) as Fields | undefined)?.type === "string"),
  );
}

/** By the schema as the server gave it. */
const schemas = new WeakMap<object, Fields>();

function schemaOf(tool: Tool): Fields {
  const key = isRecord(tool.inputSchema) ? tool.inputSchema : tool;
  let schema = schemas.get(key);
  schema ??= mapSchemas(
    mendInput(draftOf(tool)?.fields.inputSchema, () => {}),
    compilable,
  );
  schemas.set(key, schema);
  return schema;
}

/** Leaves out what Ajv would fail on, so that it doesn't cost the other arguments their conversion. */
function compilable(part: Fields): Fields {
  const unusable = ["id", ...(part.type === undefined ? ["nullable"] : [])];
  if (typeof part.pattern === "string" && !patternOf(part.pattern)) unusable.push("pattern");
  return unusable.reduce(omit, part);
}
