// Models sometimes put a tool's arguments beside `arguments`, or under another name. The tool would then run without
// them, and a lost `dry_run` can't be taken back.
import type { Tool } from "@toolpipe/core";
import { CALL_TOOL, CALL_TOOL_ARGUMENTS, own } from "@toolpipe/core/internal";
import { isRecord, jsonEqual, stringifyExact } from "@toolpipe/core/kit";
import { type Arguments, argumentsIn, Refusal } from "./arguments.js";

/** A model has its own call before it, so the right form need not repeat a long value. */
const MAX_VALUE_LENGTH = 200;
const MAX_NAMED = 20;

/** Refuses a call of `call_tool` that has something which the hidden tool would not get, and shows the right form. */
export function refuseStrays(call: Arguments, { name, inputSchema }: Tool): void {
  const given = argumentsIn(call);
  const declared = isRecord(inputSchema?.properties) ? inputSchema.properties : {};
  // `reason` is the gateway's, unless the tool takes one too and would go without.
  const isGateways = (key: string): boolean =>
    CALL_TOOL_ARGUMENTS.includes(key) &&
    !(key === "reason" && Object.hasOwn(declared, key) && !Object.hasOwn(given, key));
  // Models in strict mode send `null` for what they leave out.
  const strays = Object.entries(call).filter(
    ([key, value]) => !isGateways(key) && (value ?? null) !== null && !jsonEqual(value, own(given, key)),
  );
  if (strays.length === 0) return;

  // An object that the tool doesn't take, such as `args`, stands for `arguments` itself.
  const meant = strays.flatMap(([key, value]) =>
    isRecord(value) && !Object.hasOwn(declared, key) ? Object.entries(value) : [[key, value] as const],
  );
  const members = Object.entries({ ...given, ...Object.fromEntries(meant) }).map(
    ([key, value]) => `${written(key)}:${written(value)}`,
  );
  const names = strays.map(([key]) => written(key));
  throw new Refusal(
    `The tool did not run: ${CALL_TOOL} passes on only what is inside "arguments", and ${listed(names, ", ")} stood beside that. ` +
      `Call it as {"name":${JSON.stringify(name)},"arguments":{${listed(members, ",")}}}`,
  );
}

function written(value: unknown): string {
  const json = stringifyExact(value) ?? "null";
  return json.length > MAX_VALUE_LENGTH ? "…" : json;
}

function listed(items: string[], separator: string): string {
  return [...items.slice(0, MAX_NAMED), ...(items.length > MAX_NAMED ? ["…"] : [])].join(separator);
}
