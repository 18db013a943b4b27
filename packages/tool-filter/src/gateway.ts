// A gateway further in lists four meta-tools, and names its other tools only in their arguments and answers.
import type { Tool, ToolCall, ToolResult } from "@toolpipe/core";
import { CALL_TOOL, MAX_ENVELOPES, parseJson, unpack } from "@toolpipe/core/internal";
import { isRecord, isText, jsonIn, mapBlocks, omit } from "@toolpipe/core/kit";
import type { Policy } from "./policy.js";

/** A hop with several servers puts a prefix before these names, and the options have that before the gateway's tools. */
const NAMES_A_TOOL = /^(.*__)?(?:call|describe)_tool$/s;
const GIVES_TOOLS = /^(.*__)?(?:list_tools|filter_tools|describe_tool)$/s;

/** A call with the server's own name for the tool that its arguments name, or that name if the tool is hidden. */
export function callThroughGateway(
  call: ToolCall,
  policy: Policy,
  outerPrefix = "",
  depth = 0,
): ToolCall | string {
  const match = NAMES_A_TOOL.exec(call.name);
  // A stage further in may turn a string into the object that the schema asks for.
  const args: unknown =
    match && (typeof call.arguments === "string" ? parseJson(call.arguments) : call.arguments);
  if (!match || !isRecord(args) || args.name === undefined) return call;
  const prefix = outerPrefix + (match[1] ?? "");
  const called = String(args.name);
  const own = policy.ownName(prefix + called);
  if (
    own === undefined ||
    !own.startsWith(prefix) ||
    !policy.offers(own, undefined) ||
    depth === MAX_ENVELOPES
  )
    return called;
  const name = own.slice(prefix.length);
  const inner = callThroughGateway(
    (name === args.name ? args : { ...args, name }) as ToolCall,
    policy,
    prefix,
    depth + 1,
  );
  return typeof inner === "string" ? inner : inner === args ? call : { ...call, arguments: inner };
}

/** The answer of a meta-tool that lists or describes tools, with those alone that are offered. */
export function answerOfGateway(outer: ToolResult, call: ToolCall, policy: Policy): ToolResult {
  const match = GIVES_TOOLS.exec(innermostName(call));
  if (!match) return outer;
  const unpacked = unpack(outer, call);
  const result = withOfferedTools(unpacked?.result ?? outer, match[1] ?? "", policy);
  return unpacked ? unpacked.repack(result) : result;
}

/** One gateway's meta-tools may be hidden behind another's. */
function innermostName({ name, arguments: args }: ToolCall, depth = 0): string {
  if (!name.endsWith(CALL_TOOL) || typeof args?.name !== "string" || depth === MAX_ENVELOPES) return name;
  return name.slice(0, -CALL_TOOL.length) + innermostName(args as ToolCall, depth + 1);
}

function withOfferedTools(result: ToolResult, prefix: string, policy: Policy): ToolResult {
  const isTool = (value: unknown): value is Tool => isRecord(value) && typeof value.name === "string";

  function present(tool: Tool): Tool {
    const presented = policy.present(tool, prefix);
    // A summary is the start of the old description.
    return presented.description === tool.description ? presented : omit(presented, "summary");
  }

  function filter(answer: unknown): unknown {
    if (isTool(answer)) return present(answer);
    if (!isRecord(answer) || !Array.isArray(answer.tools)) return answer;
    const all: unknown[] = answer.tools;
    const tools = all
      .filter(isTool)
      .filter((tool) => policy.offers(prefix + tool.name, undefined))
      .map(present);
    if (tools.length === all.length && tools.every((tool, index) => tool === all[index])) return answer;
    return { ...answer, tools, ...("filtered_count" in answer && { filtered_count: tools.length }) };
  }

  const filtered = mapBlocks(result, (block) => {
    const answer = isText(block) ? jsonIn(block.text)?.value : undefined;
    const shown = filter(answer);
    return shown === answer ? block : { ...block, text: JSON.stringify(shown, null, 2) };
  });
  const structuredContent = filter(result?.structuredContent);
  return structuredContent === result?.structuredContent ? filtered : { ...filtered, structuredContent };
}
