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
import { REFERENCE_PATTERN } from "./address.js";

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
/** The lengths between which every reference lies, unless its query is a very long one. */
const LENGTH = { least: "toolpipe://file/a".length, most: 10_000 };

/** The schema with a reference allowed wherever a string is. A host that checks a call would refuse it otherwise. */
function widen(given: Schema): Schema {
  // A hop further in may have done this already.
  if (Array.isArray(given.anyOf) && given.anyOf.some((each) => each?.pattern === REFERENCE_PATTERN))
    return given;
  let schema = mapSubschemas(given, (each, keyword) => (NOT_WIDENED.includes(keyword) ? each : widen(each)));
  // One reference fits every branch that takes a string.
  const isForText = (branch: unknown): boolean =>
    isRecord(branch) && (takesText(branch) || limitsOn(branch).length > 0);
  if (Array.isArray(given.oneOf) && given.oneOf.filter(isForText).length > 1)
    schema = withChoice(omit(schema, "oneOf"), schema.oneOf as unknown[]);
  const limits = limitsOn(schema);
  if (limits.length === 0) return schema;
  const type = schema.type !== undefined && { type: schema.type };
  const content = { ...type, ...Object.fromEntries(limits.map((keyword) => [keyword, schema[keyword]])) };
  return withChoice(limits.reduce(omit, schema), [content, { type: "string", pattern: REFERENCE_PATTERN }]);
}

/** The keywords by which a schema may refuse a reference. */
function limitsOn(schema: Schema): string[] {
  const { type = "string", pattern, format, minLength, maxLength } = schema;
  if (!takesText({ ...schema, type })) return [];
  return Object.entries({
    pattern: pattern !== undefined,
    format: format !== undefined,
    minLength: Number(minLength) > LENGTH.least,
    maxLength: Number(maxLength) < LENGTH.most,
  }).flatMap(([keyword, refuses]) => (refuses ? keyword : []));
}

function withChoice(schema: Schema, anyOf: unknown[]): Schema {
  if (schema.anyOf === undefined) return { ...schema, anyOf };
  return { ...schema, allOf: [schema.allOf ?? [], { anyOf }].flat() };
}
