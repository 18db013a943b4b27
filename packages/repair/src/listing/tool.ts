// Repairs one tool definition of a `tools/list` result.
// https://modelcontextprotocol.io/specification/2025-11-25/server/tools

import type { Tool } from "@toolpipe/core";
import { isTooDeep } from "@toolpipe/core/internal";
import { isRecord, omit } from "@toolpipe/core/kit";
import { asBoolean, asString, Draft, type RawFields, withoutNulls } from "../draft.js";
import { asIcons } from "../link.js";
import type { KeepInvalid } from "../schema/keywords.js";
import { repairInputSchema } from "./input.js";
import { forObjectsOnly, repairOutputSchema } from "./output.js";
import { withoutBadHeaders } from "./param-headers.js";

/** The settings that decide how a listing is repaired. */
export interface ListingRepairSettings {
  /** Whether the protocol version is 2026-07-28 or later. */
  isStateless: boolean;
  /** The option `outputSchemas: "drop"`. */
  dropsOutputSchemas: boolean;
}

const HINTS = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];
const TASK_SUPPORT: unknown[] = ["required", "optional", "forbidden"];

/**
 * Returns a definition that the client accepts, with an `outputSchema` that matches the tool's repaired
 * results. Returns `undefined` for an entry that has no name.
 */
export async function repairTool(
  given: unknown,
  { isStateless, dropsOutputSchemas }: ListingRepairSettings,
): Promise<Tool | undefined> {
  const draft = toolDraftOf(given);
  const name = asString(draft?.fields.name);
  if (!draft || !name) return undefined;
  // A name that is a string stays exactly as it is, because calls have to match it.
  draft.set("name", typeof draft.fields.name === "string" ? draft.fields.name : name);
  for (const key of ["title", "description"]) draft.repairOptional(key, asString);
  draft.repairOptional("icons", asIcons);
  draft.repairOptional("annotations", (value) => (isRecord(value) ? repairHints(value, draft) : undefined));
  draft.repairOptional("execution", (value) => {
    if (!isRecord(value)) return undefined;
    if (value.taskSupport === null) return omit(value, "taskSupport");
    return TASK_SUPPORT.includes(value.taskSupport ?? "optional") ? value : undefined;
  });

  // Makes a callback that records a value removed from this schema in the tool's `_meta`.
  const keepIn =
    (field: string): KeepInvalid =>
    (pointer, value) =>
      draft.keepInvalid(field + pointer, value);
  const input = repairInputSchema(draft.fields.inputSchema, keepIn("inputSchema"));
  draft.set("inputSchema", isStateless ? withoutBadHeaders(input, keepIn("inputSchema")) : input);
  const declared = dropsOutputSchemas ? undefined : draft.fields.outputSchema;
  const output =
    declared === undefined
      ? undefined
      : await repairOutputSchema(declared, !isStateless, keepIn("outputSchema"));
  draft.set("outputSchema", output && !isStateless ? forObjectsOnly(output) : output);
  return draft.finish() as Tool;
}

/**
 * Starts the repair of a tool definition by giving its fields MCP's names. Servers also send the tool shapes
 * of the model APIs, and the snake_case names of Python's models.
 */
export function toolDraftOf(given: unknown): Draft | undefined {
  if (!isRecord(given)) return undefined;
  const draft = new Draft(
    withoutNulls(given.name === undefined && isRecord(given.function) ? given.function : given),
  );
  draft.rename("input_schema", "inputSchema");
  draft.rename("parameters", "inputSchema");
  draft.rename("output_schema", "outputSchema");
  // No client could compile or forward a schema this deep, and the failure would lose the other tools too.
  // Without its `inputSchema`, the tool accepts any arguments.
  for (const key of ["inputSchema", "outputSchema"]) {
    if (!isTooDeep(draft.fields[key])) continue;
    draft.keepInvalid(key, "[It is nested more than 500 deep.]");
    draft.set(key, undefined);
  }
  // A boolean or an empty list doesn't promise an object as output, so it counts as no schema.
  const { outputSchema } = draft.fields;
  if (typeof outputSchema === "boolean" || (Array.isArray(outputSchema) && outputSchema.length === 0))
    draft.set("outputSchema", undefined);
  return draft;
}

/** Repairs a tool's `annotations`. A value that can't be fixed is recorded in the tool's `_meta`. */
function repairHints(annotations: RawFields, tool: Draft): RawFields {
  const draft = new Draft(annotations);
  for (const key of ["title", ...HINTS]) {
    const inSnakeCase = key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
    draft.rename(inSnakeCase, key);
    const value = draft.fields[key];
    const meant = key === "title" ? asString(value) : asBoolean(value);
    if (meant === undefined && value !== undefined && value !== null)
      tool.keepInvalid(`annotations.${key}`, value);
    draft.set(key, meant);
  }
  return draft.fields;
}
