// Decides which tools `toolpipe check` calls, and with which arguments.
import type { Tool } from "@toolpipe/core";
import type { Fields } from "@toolpipe/core/jsonrpc";
import { isRecord, parseExact } from "@toolpipe/core/kit";
import { messageOf, printable } from "@toolpipe/proxy/kit";
import type { Flags } from "../arguments.js";
import { didYouMean } from "../nearest.js";
import { UsageError } from "../usage-error.js";

export interface PlannedToolCall {
  name: string;
  arguments: Fields;
}

/**
 * Pairs each `named` call with its tool's definition. With `readOnly`, it adds a call of every other tool
 * that is marked read-only and has no required arguments.
 */
export function pairWithTools(
  named: PlannedToolCall[],
  tools: Tool[],
  readOnly = false,
): { call: PlannedToolCall; tool: Tool }[] {
  const safe = tools.filter(
    (tool) =>
      readOnly && isReadOnlyAndNeedsNoArguments(tool) && !named.some(({ name }) => name === tool.name),
  );
  return [...named, ...safe.map(({ name }) => ({ name, arguments: {} }))].map((call) => ({
    call,
    tool: findTool(tools, call.name),
  }));
}

/** Parses `--tool` and `--args`. Each `--args` belongs to the `--tool` before it. */
export function callsIn({ order }: Flags): PlannedToolCall[] {
  const calls: { name: string; arguments?: Fields }[] = [];
  const names = order.filter(({ name }) => name === "tool");
  // With a single tool, its `--args` may come before or after it.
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

function isReadOnlyAndNeedsNoArguments({ annotations, inputSchema }: Tool): boolean {
  const required = isRecord(inputSchema) && inputSchema.required;
  return (
    isRecord(annotations) &&
    annotations.readOnlyHint === true &&
    !(Array.isArray(required) && required.length > 0)
  );
}

function findTool(tools: Tool[], name: string): Tool {
  const tool = tools.find((listed) => listed.name === name);
  if (tool) return tool;
  const names = tools.map((listed) => listed.name);
  const hint = names.length > 0 ? didYouMean(name, names) : "it lists none";
  throw new UsageError(printable(`The server has no tool "${name}"; ${hint}`, 2000));
}
