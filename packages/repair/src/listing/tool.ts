import type { Tool } from "@toolpipe/core";
import { isTooDeep } from "@toolpipe/core/internal";
import { isRecord, omit } from "@toolpipe/core/kit";
import { asBoolean, asString, Draft, type Fields, withoutNulls } from "../draft.js";
import { asIcons } from "../link.js";
import type { Keep } from "../schema/keywords.js";
import { mendInput } from "./input.js";
import { forObjectsOnly, mendOutput } from "./output.js";
import { withoutBadHeaders } from "./param-headers.js";

/** Who a listing is mended for. */
export interface Peer {
  /** Whether it speaks 2026-07-28 or later. */
  isStateless: boolean;
  dropsOutputSchemas: boolean;
}

const HINTS = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];
const TASK_SUPPORT: unknown[] = ["required", "optional", "forbidden"];

/** A tool's definition as the peer accepts it, and as its mended results will fit it. `undefined` for what has no name. */
export async function mendTool(
  given: unknown,
  { isStateless, dropsOutputSchemas }: Peer,
): Promise<Tool | undefined> {
  const draft = draftOf(given);
  const name = asString(draft?.fields.name);
  if (!draft || !name) return undefined;
  draft.set("name", typeof draft.fields.name === "string" ? draft.fields.name : name);
  for (const key of ["title", "description"]) draft.optional(key, asString);
  draft.optional("icons", asIcons);
  draft.optional("annotations", (value) => (isRecord(value) ? mendHints(value, draft) : undefined));
  draft.optional("execution", (value) => {
    if (!isRecord(value)) return undefined;
    if (value.taskSupport === null) return omit(value, "taskSupport");
    return TASK_SUPPORT.includes(value.taskSupport ?? "optional") ? value : undefined;
  });

  const keepIn =
    (field: string): Keep =>
    (pointer, value) =>
      draft.keep(field + pointer, value);
  const input = mendInput(draft.fields.inputSchema, keepIn("inputSchema"));
  draft.set("inputSchema", isStateless ? withoutBadHeaders(input, keepIn("inputSchema")) : input);
  const promised = dropsOutputSchemas ? undefined : draft.fields.outputSchema;
  const output =
    promised === undefined ? undefined : await mendOutput(promised, !isStateless, keepIn("outputSchema"));
  draft.set("outputSchema", output && !isStateless ? forObjectsOnly(output) : output);
  return draft.finish() as Tool;
}

/** A definition with its fields under MCP's names, from the shapes of the model APIs and of Python's models too. */
export function draftOf(given: unknown): Draft | undefined {
  if (!isRecord(given)) return undefined;
  const draft = new Draft(
    withoutNulls(given.name === undefined && isRecord(given.function) ? given.function : given),
  );
  draft.rename("input_schema", "inputSchema");
  draft.rename("parameters", "inputSchema");
  draft.rename("output_schema", "outputSchema");
  // No client could compile or pass on such a schema, and it would take the other tools with it.
  for (const key of ["inputSchema", "outputSchema"]) {
    if (!isTooDeep(draft.fields[key])) continue;
    draft.keep(key, "[It is nested more than 500 deep.]");
    draft.set(key, undefined);
  }
  // An empty list is no promise of an object.
  const { outputSchema } = draft.fields;
  if (typeof outputSchema === "boolean" || (Array.isArray(outputSchema) && outputSchema.length === 0))
    draft.set("outputSchema", undefined);
  return draft;
}

function mendHints(annotations: Fields, tool: Draft): Fields {
  const draft = new Draft(annotations);
  for (const key of ["title", ...HINTS]) {
    const inSnakeCase = key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
    draft.rename(inSnakeCase, key);
    const value = draft.fields[key];
    const meant = key === "title" ? asString(value) : asBoolean(value);
    if (meant === undefined && value !== undefined && value !== null) tool.keep(`annotations.${key}`, value);
    draft.set(key, meant);
  }
  return draft.fields;
}
