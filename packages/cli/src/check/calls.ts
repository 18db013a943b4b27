// Which tools a check calls, and with what.
import type { Tool } from "@toolpipe/core";
import type { Fields } from "@toolpipe/core/jsonrpc";
import { isRecord, parseExact } from "@toolpipe/core/kit";
import { messageOf, printable } from "@toolpipe/proxy/kit";
import type { Flags } from "../arguments.js";
import { didYouMean } from "../nearest.js";
import { UsageError } from "../usage-error.js";

export interface Call {
  name: string;
  arguments: Fields;
}

/** The named calls and, with `readOnly`, one of each other tool that is safe to call. */
export function withTools(named: Call[], tools: Tool[], readOnly = false): { call: Call; tool: Tool }[] {
  const safe = tools.filter(
    (tool) => readOnly && isSafe(tool) && !named.some(({ name }) => name === tool.name),
  );
  return [...named, ...safe.map(({ name }) => ({ name, arguments: {} }))].map((call) => ({
    call,
    tool: find(tools, call.name),
  }));
}

export function callsIn({ order }: Flags): Call[] {
  const calls: { name: string; arguments?: Fields }[] = [];
  const names = order.filter(({ name }) => name === "tool");
  // With one tool there is no doubt whose the arguments are, wherever they stand.
  const options = names.length === 1 ? [...names, ...order.filter(({ name }) => name === "args")] : order;
  for (const { name, value = "" } of options) {
    if (name === "tool") calls.push({ name: value });
    if (name !== "args") continue;
    const call = calls.at(-1);
    if (!call || call.arguments) throw new UsageError("Each --args needs a --tool before it");
    call.arguments = argumentsIn(value);
  }
  return calls.map((call) => ({ arguments: {}, ...call }));
}

function argumentsIn(json: string): Fields {
  try {
    const value = parseExact(json);
    if (isRecord(value)) return value;
  } catch (error) {
    throw new UsageError(`--args takes a JSON object: ${messageOf(error)}`);
  }
  throw new UsageError("--args takes a JSON object");
}

function isSafe({ annotations, inputSchema }: Tool): boolean {
  const required = isRecord(inputSchema) && inputSchema.required;
  return (
    isRecord(annotations) &&
    annotations.readOnlyHint === true &&
    !(Array.isArray(required) && required.length > 0)
  );
}

function find(tools: Tool[], name: string): Tool {
  const tool = tools.find((listed) => listed.name === name);
  if (tool) return tool;
  const names = tools.map((listed) => listed.name);
  const hint = names.length > 0 ? didYouMean(name, names) : "it lists none";
  throw new UsageError(printable(`The server has no tool "${name}"; ${hint}`, 2000));
}
