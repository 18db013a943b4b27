// Applies the filter to the tools behind a gateway. A gateway lists only four meta-tools (`list_tools`,
// `filter_tools`, `describe_tool` and `call_tool`). Its real tools are named only in the arguments and
// results of those, so they have to be hidden and renamed there.
import type { Tool, ToolCall, ToolResult } from "@toolpipe/core";
import { CALL_TOOL, MAX_ENVELOPES, parseJson, unpack } from "@toolpipe/core/internal";
import { isRecord, isText, jsonIn, mapBlocks, omit } from "@toolpipe/core/kit";
import type { ToolFilterPolicy } from "./policy.js";

/**
 * Matches the meta-tools whose `name` argument names a tool. The group captures the `SERVER__` prefix that a
 * proxy with several servers adds. The options name the gateway's tools with that same prefix.
 */
const NAMES_A_TOOL = /^(.*__)?(?:call|describe)_tool$/s;
/** Matches the meta-tools whose result has tool definitions, and captures the same prefix. */
const RETURNS_TOOLS = /^(.*__)?(?:list_tools|filter_tools|describe_tool)$/s;

/**
 * Checks the tool that a `call_tool` or `describe_tool` call names, also through nested gateways. If that
 * tool is hidden, this returns a string: the name that was asked for. Otherwise it returns the call, with the
 * server's name for a renamed tool.
 */
export function checkGatewayCall(
  call: ToolCall,
  policy: ToolFilterPolicy,
  outerPrefix = "",
  depth = 0,
): ToolCall | string {
  const match = NAMES_A_TOOL.exec(call.name);
  // Arguments that come as a JSON string are checked too, since an inner stage may parse them into an object.
  const args: unknown =
    match && (typeof call.arguments === "string" ? parseJson(call.arguments) : call.arguments);
  if (!match || !isRecord(args) || args.name === undefined) return call;
  const prefix = outerPrefix + (match[1] ?? "");
  const called = String(args.name);
  const onServer = policy.nameOnServer(prefix + called);
  // The tools behind a gateway have no definitions here, so the name alone decides. A call that is nested too
  // deeply to check is refused, and so is a name that `rename` maps to another server's tool.
  if (
    onServer === undefined ||
    !onServer.startsWith(prefix) ||
    !policy.offers(onServer, undefined) ||
    depth === MAX_ENVELOPES
  )
    return called;
  const name = onServer.slice(prefix.length);
  const inner = checkGatewayCall(
    (name === args.name ? args : { ...args, name }) as ToolCall,
    policy,
    prefix,
    depth + 1,
  );
  return typeof inner === "string" ? inner : inner === args ? call : { ...call, arguments: inner };
}

/**
 * Removes the hidden tools from the result of a meta-tool that lists or describes tools, and applies new
 * names and descriptions. The result may be inside an envelope (a whole result serialised as JSON text by a
 * gateway). Any other result is returned as it is.
 */
export function filterGatewayResult(outer: ToolResult, call: ToolCall, policy: ToolFilterPolicy): ToolResult {
  const match = RETURNS_TOOLS.exec(innermostName(call));
  if (!match) return outer;
  const unpacked = unpack(outer, call);
  const result = withOfferedTools(unpacked?.result ?? outer, match[1] ?? "", policy);
  return unpacked ? unpacked.repack(result) : result;
}

/**
 * Returns the name of the tool that is finally called, since one gateway's meta-tools may be behind another's
 * `call_tool`. The name has the `SERVER__` prefix of each `call_tool` on the way.
 */
function innermostName({ name, arguments: args }: ToolCall, depth = 0): string {
  if (!name.endsWith(CALL_TOOL) || typeof args?.name !== "string" || depth === MAX_ENVELOPES) return name;
  return name.slice(0, -CALL_TOOL.length) + innermostName(args as ToolCall, depth + 1);
}

/**
 * Filters the tool definitions in a result's JSON text and structured content. A gateway's total still counts
 * the hidden tools.
 */
function withOfferedTools(result: ToolResult, prefix: string, policy: ToolFilterPolicy): ToolResult {
  const isTool = (value: unknown): value is Tool => isRecord(value) && typeof value.name === "string";

  function asListed(tool: Tool): Tool {
    const presented = policy.asListed(tool, prefix);
    // A gateway's `summary` is the start of the old description, so it is dropped when that is replaced.
    return presented.description === tool.description ? presented : omit(presented, "summary");
  }

  function filter(json: unknown): unknown {
    if (isTool(json)) return asListed(json);
    if (!isRecord(json) || !Array.isArray(json.tools)) return json;
    const all: unknown[] = json.tools;
    const tools = all
      .filter(isTool)
      .filter((tool) => policy.offers(prefix + tool.name, undefined))
      .map(asListed);
    if (tools.length === all.length && tools.every((tool, index) => tool === all[index])) return json;
    return { ...json, tools, ...("filtered_count" in json && { filtered_count: tools.length }) };
  }

  const filtered = mapBlocks(result, (block) => {
    const json = isText(block) ? jsonIn(block.text)?.value : undefined;
    const shown = filter(json);
    return shown === json ? block : { ...block, text: JSON.stringify(shown, null, 2) };
  });
  const structuredContent = filter(result?.structuredContent);
  return structuredContent === result?.structuredContent ? filtered : { ...filtered, structuredContent };
}
