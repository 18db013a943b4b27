// Changes a tool's definition in `tools/list` so that the tool can be given references (addresses of stored
// results or files). The description tells the model about them, and the input schema accepts them.

import type { Tool } from "@toolpipe/core";
import {
  mapSubschemas,
  REFERENCES_KEY,
  someSchema,
  unlessTooDeep,
  withMetaKey,
} from "@toolpipe/core/internal";
import { isRecord, omit } from "@toolpipe/core/kit";

type ListedSchema = Record<string, unknown>;

/**
 * Returns the sentence that is added to a tool's description to tell the model about references. It is sent
 * with each tool in every request to the model, so it has to stay short.
 */
export function referenceHint(folders: string[]): string {
  const files =
    folders.length > 0
      ? ` or toolpipe://file/ABSOLUTE/PATH (a file in ${folders.join(", ")}; base64 if binary)`
      : "";
  return `To pass data without retyping it, give as a whole string toolpipe://store/ID (a cut result or stored file; may end in ?jq=… or ?lines=…)${files}.`;
}

/**
 * Marks a tool as taking references, so that an outer toolpipe passes on those that it can't resolve. If the
 * tool takes a free-form string anywhere, `hint` is added to its description and its schema is widened.
 */
export function withReferences(tool: Tool, hint: string): Tool {
  const marked = withMetaKey(tool, REFERENCES_KEY, true);
  const { inputSchema, description } = tool;
  const widened =
    isRecord(inputSchema) &&
    unlessTooDeep(inputSchema, () => someSchema(inputSchema, takesText) && widen(inputSchema));
  if (!widened) return marked;
  const before = typeof description === "string" ? description : "";
  return {
    ...marked,
    // Another toolpipe closer to the server may already have added the same hint.
    description: before.includes(hint) ? before : [before, hint].filter(Boolean).join("\n\n"),
    inputSchema: widened as Tool["inputSchema"],
  };
}

/** Whether a schema's type includes strings, and it doesn't restrict them to fixed values. */
function takesText(schema: ListedSchema): boolean {
  return [schema.type].flat().includes("string") && schema.enum === undefined && schema.const === undefined;
}

/**
 * Subschemas under these keywords are left alone, since widening them would not make the whole schema accept
 * more values.
 */
const NOT_WIDENED = ["not", "if", "propertyNames"];
/** The alternative that is appended to a string's `pattern`. */
const OR_REFERENCE = "|^toolpipe://";
/** The range of a reference's length, in characters. Only a very long query exceeds it. */
const REFERENCE_LENGTH = { least: "toolpipe://file/a".length, most: 10_000 };

/**
 * Returns the schema with a reference allowed wherever a string is, since a host that validates arguments
 * would otherwise refuse the call. It does not add the reference as an `anyOf` alternative, since Vertex AI
 * refuses the whole request if an `anyOf` has other keywords beside it.
 */
function widen(given: ListedSchema): ListedSchema {
  const schema = mapSubschemas(given, (each, keyword) =>
    NOT_WIDENED.includes(keyword) ? each : widen(each),
  );
  const { oneOf, anyOf, allOf = [] } = schema;
  // `oneOf` can stay if at most one branch takes strings, or if widening has changed no branch.
  if (!Array.isArray(oneOf) || oneOf.filter(mayTakeText).length < 2 || oneOf === given.oneOf)
    return relaxStringLimits(schema);
  // A reference would match several of the widened branches, which `oneOf` forbids, so `anyOf` replaces it.
  const choice = anyOf === undefined ? { anyOf: oneOf } : { allOf: [allOf, { anyOf: oneOf }].flat() };
  return relaxStringLimits({ ...omit(schema, "oneOf"), ...choice });
}

/** Like `takesText`, but also true of a schema with no `type`. */
function mayTakeText(schema: unknown): boolean {
  return isRecord(schema) && takesText({ type: "string", ...schema });
}

/**
 * Relaxes the constraints of one string schema that would reject a reference. `pattern` is extended to match
 * references. `format`, `minLength` and `maxLength` move into the description, and the server still validates
 * the real content against them.
 */
function relaxStringLimits(schema: ListedSchema): ListedSchema {
  if (!mayTakeText(schema)) return schema;
  const { pattern, format, minLength, maxLength, description } = schema;
  const isStrict = typeof pattern === "string" && !pattern.endsWith(OR_REFERENCE);
  const widened = isStrict ? { ...schema, pattern: pattern + OR_REFERENCE } : schema;
  const limits = Object.entries({
    format: format !== undefined,
    minLength: Number(minLength) > REFERENCE_LENGTH.least,
    maxLength: Number(maxLength) < REFERENCE_LENGTH.most,
  }).flatMap(([keyword, refusesReference]) => (refusesReference ? keyword : []));
  if (limits.length === 0) return widened;
  const limitsText = `(${limits.map((keyword) => `${keyword}: ${schema[keyword]}`).join(", ")})`;
  return {
    ...limits.reduce(omit, widened),
    description: description ? `${description} ${limitsText}` : limitsText,
  };
}
