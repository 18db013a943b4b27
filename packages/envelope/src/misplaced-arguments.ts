// A gateway's `call_tool` passes only its `arguments` object to the hidden tool. Models sometimes put a
// tool's arguments next to that object, or under another name. The tool would then run without them, and a
// run that has lost its `dry_run` can't be undone.

import type { Tool } from "@toolpipe/core";
import { CALL_TOOL, CALL_TOOL_ARGUMENTS, own } from "@toolpipe/core/internal";
import { isRecord, jsonEqual, stringifyExact } from "@toolpipe/core/kit";
import { argumentsIn, type MetaToolArguments, MetaToolError } from "./arguments.js";

/**
 * The error shows a longer value as `…`. The model can see its own call, so the value need not be repeated.
 */
const MAX_VALUE_LENGTH = 200;
/** The most names or arguments that the error lists. */
const MAX_NAMED = 20;

/**
 * Refuses a call of `call_tool` that has arguments which the hidden tool would not receive. The error shows
 * the call in its correct form.
 */
export function refuseMisplacedArguments(call: MetaToolArguments, { name, inputSchema }: Tool): void {
  const given = argumentsIn(call);
  const declared = isRecord(inputSchema?.properties) ? inputSchema.properties : {};
  // `reason` is an argument of `call_tool` itself, which some gateways log, unless the hidden tool also
  // declares a `reason` and `arguments` lacks it.
  const belongsToGateway = (key: string): boolean =>
    CALL_TOOL_ARGUMENTS.includes(key) &&
    !(key === "reason" && Object.hasOwn(declared, key) && !Object.hasOwn(given, key));
  // Models in strict mode send `null` for what they omit, so that is ignored. So is a value that `arguments`
  // also has.
  const misplaced = Object.entries(call).filter(
    ([key, value]) =>
      !belongsToGateway(key) && (value ?? null) !== null && !jsonEqual(value, own(given, key)),
  );
  if (misplaced.length === 0) return;

  // An object that the tool doesn't declare, such as `args`, was meant to be `arguments` itself.
  const meant = misplaced.flatMap(([key, value]) =>
    isRecord(value) && !Object.hasOwn(declared, key) ? Object.entries(value) : [[key, value] as const],
  );
  const members = Object.entries({ ...given, ...Object.fromEntries(meant) }).map(
    ([key, value]) => `${shortJson(key)}:${shortJson(value)}`,
  );
  const names = misplaced.map(([key]) => shortJson(key));
  throw new MetaToolError(
    `The tool did not run: ${CALL_TOOL} passes on only what is inside "arguments", and ${shortList(names, ", ")} stood beside that. ` +
      `Call it as {"name":${JSON.stringify(name)},"arguments":{${shortList(members, ",")}}}`,
  );
}

function shortJson(value: unknown): string {
  const json = stringifyExact(value) ?? "null";
  return json.length > MAX_VALUE_LENGTH ? "…" : json;
}

function shortList(items: string[], separator: string): string {
  return [...items.slice(0, MAX_NAMED), ...(items.length > MAX_NAMED ? ["…"] : [])].join(separator);
}
