// How a tool that takes references is listed.

import type { Tool } from "@toolpipe/core";
import {
  mapSubschemas,
  REFERENCES_KEY,
  someSchema,
  unlessTooDeep,
  withMetaKey,
} from "@toolpipe/core/internal";
import { isRecord, omit } from "@toolpipe/core/kit";

type Schema = Record<string, unknown>;

/** The line that tells a model of references. It goes with each tool in every request, so it has to stay short. */
export function lineFor(folders: string[]): string {
  const files =
    folders.length > 0
      ? ` or toolpipe://file/ABSOLUTE/PATH (a file in ${folders.join(", ")}; base64 if binary)`
      : "";
  return `To pass data without retyping it, give as a whole string toolpipe://store/ID (a cut result or stored file; may end in ?jq=… or ?lines=…)${files}.`;
}

export function withReferences(tool: Tool, line: string): Tool {
  const marked = withMetaKey(tool, REFERENCES_KEY, true);
  const { inputSchema, description } = tool;
  const widened =
    isRecord(inputSchema) &&
    unlessTooDeep(inputSchema, () => someSchema(inputSchema, takesText) && widen(inputSchema));
  if (!widened) return marked;
  const before = typeof description === "string" ? description : "";
  return {
    ...marked,
    // A hop further in may have said the same.
    description: before.includes(line) ? before : [before, line].filter(Boolean).join("\n\n"),
    inputSchema: widened as Tool["inputSchema"],
  };
}

function takesText(schema: Schema): boolean {
  return [schema.type].flat().includes("string") && schema.enum === undefined && schema.const === undefined;
}

/** Under these keywords, a schema that takes more would not make the whole take more. */
const NOT_WIDENED = ["not", "if", "propertyNames"];
const OR_REFERENCE = "|^toolpipe://";
/** The lengths between which every reference lies, unless its query is a very long one. */
const LENGTH = { least: "toolpipe://file/a".length, most: 10_000 };

/**
 * The schema with a reference allowed wherever a string is. A host that checks a call would refuse it otherwise. This adds
 * no `anyOf`, since Vertex AI refuses a whole request for one that has other keywords beside it.
 */
function widen(given: Schema): Schema {
  const schema = mapSubschemas(given, (each, keyword) =>
    NOT_WIDENED.includes(keyword) ? each : widen(each),
  );
  const { oneOf, anyOf, allOf = [] } = schema;
  if (!Array.isArray(oneOf) || oneOf.filter(mayTakeText).length < 2 || oneOf === given.oneOf)
    return withoutLimits(schema);
  // One reference now fits several branches.
  const choice = anyOf === undefined ? { anyOf: oneOf } : { allOf: [allOf, { anyOf: oneOf }].flat() };
  return withoutLimits({ ...omit(schema, "oneOf"), ...choice });
}

function mayTakeText(schema: unknown): boolean {
  return isRecord(schema) && takesText({ type: "string", ...schema });
}

/** A pattern is made to take a reference too. The other limits go into the description, and the server still checks them. */
function withoutLimits(schema: Schema): Schema {
  if (!mayTakeText(schema)) return schema;
  const { pattern, format, minLength, maxLength, description } = schema;
  const isStrict = typeof pattern === "string" && !pattern.endsWith(OR_REFERENCE);
  const widened = isStrict ? { ...schema, pattern: pattern + OR_REFERENCE } : schema;
  const limits = Object.entries({
    format: format !== undefined,
    minLength: Number(minLength) > LENGTH.least,
    maxLength: Number(maxLength) < LENGTH.most,
  }).flatMap(([keyword, refusesReference]) => (refusesReference ? keyword : []));
  if (limits.length === 0) return widened;
  const told = `(${limits.map((keyword) => `${keyword}: ${schema[keyword]}`).join(", ")})`;
  return { ...limits.reduce(omit, widened), description: description ? `${description} ${told}` : told };
}
