import { isComplete, type Tool, type ToolResult } from "@toolpipe/core";
import type { Fields } from "@toolpipe/core/jsonrpc";
import { blocksOf, bodyOf, isRecord, parseExact, stringifyExact, toolsOn } from "@toolpipe/core/kit";
import { messageOf, printable, type Target, WIRE_FAULTS } from "@toolpipe/proxy/kit";
import type { Flags } from "../arguments.js";
import { didYouMean } from "../nearest.js";
import { UsageError } from "../usage-error.js";
import { BareClient } from "./client.js";
import { type Finding, findingsInResult } from "./findings.js";
import { type HostLosses, linesOfLosses, lossesByHost } from "./host-losses.js";
import { checkListing } from "./listing.js";
import type { Report } from "./report.js";

interface Call {
  name: string;
  arguments: Fields;
}

interface CheckedResult extends HostLosses {
  tool: string;
  isError?: true;
  /** `bytes` is the size of a block's text or base64. */
  blocks: { type: string; mimeType?: string; bytes: number }[];
  structuredBytes?: number;
  findings: Finding[];
}

/** Lists a server's tools, calls those that were asked for, and says what is wrong with the answers. */
export async function checkServer(target: Target, flags: Flags, timeoutSeconds: number): Promise<Report> {
  const named = callsIn(flags);
  const client = await BareClient.connect(target, timeoutSeconds);
  try {
    const { protocolVersion } = client;
    const pages = await client.listPages();
    const tools = toolsOn(pages);
    const safe = tools.filter(
      (tool) => flags["read-only"] && isSafe(tool) && !named.some(({ name }) => name === tool.name),
    );
    const calls = [...named, ...safe.map(({ name }) => ({ name, arguments: {} }))].map((call) => ({
      call,
      tool: find(tools, call.name),
    }));
    const { findings, remarks } = await checkListing(pages, protocolVersion);
    const results: CheckedResult[] = [];
    for (const { call, tool } of calls) results.push(await checkCall(client, call, tool, tools));
    for (const fault of client.wireFaults)
      findings.push({
        kind: "wire",
        message: `The server ${WIRE_FAULTS[fault]}`,
        mendedBy: "toolpipe proxy",
      });

    const count = findings.length + results.reduce((sum, result) => sum + result.findings.length, 0);
    const names = tools.map(({ name }) => name);
    const lines = [
      `${tools.length} tools, on revision ${printable(protocolVersion)}: ${names.map((name) => printable(name)).join(", ")}`,
      ...findings.flatMap((finding) => linesOfFinding(finding)),
      ...remarks.flatMap((remark) => linesOfFinding(remark, "~")),
      ...results.flatMap(linesOfResult),
      "",
      ...(results.length === 0 ? ["No tool was called. Name one with --tool, or give --read-only."] : []),
      count === 0 ? "No findings." : `${count} finding${count === 1 ? "" : "s"}.`,
    ];
    return {
      isClean: count === 0,
      data: { protocolVersion, tools: names, findings, remarks, results },
      text: lines.join("\n"),
    };
  } finally {
    await client.close();
  }
}

function callsIn({ order }: Flags): Call[] {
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
  const hint =
    tools.length > 0
      ? didYouMean(
          name,
          tools.map((listed) => listed.name),
        )
      : "it lists none";
  throw new UsageError(printable(`The server has no tool "${name}"; ${hint}`, 2000));
}

async function checkCall(client: BareClient, call: Call, tool: Tool, tools: Tool[]): Promise<CheckedResult> {
  const response = await client.ask("tools/call", { ...call });
  const result = response?.result as ToolResult;
  if (!response || response.error || (isRecord(result) && !isComplete(result))) {
    const answer = response?.error
      ? `the error ${response.error.code}: ${response.error.message}`
      : "a request for input, or a task";
    const message = response ? `The call gave ${answer}` : "The call had no answer in time";
    return { tool: tool.name, blocks: [], findings: [{ kind: "no-result", message }] };
  }
  const blocks = (blocksOf(result) ?? []).map((block) => {
    const mimeType = ((block?.type === "resource" ? block.resource : block) as Fields | undefined)?.mimeType;
    const bytes = Buffer.byteLength(bodyOf(block) ?? stringifyExact(block));
    return {
      type: String(block?.type ?? "unknown"),
      ...(typeof mimeType === "string" && { mimeType }),
      bytes,
    };
  });
  const structured = result?.structuredContent;
  return {
    tool: tool.name,
    ...(result?.isError === true && { isError: true }),
    blocks,
    ...(structured !== undefined && { structuredBytes: Buffer.byteLength(stringifyExact(structured)) }),
    findings: await findingsInResult(result, tool, client.protocolVersion),
    ...(await lossesByHost(result, tool, tools)),
  };
}

function linesOfResult({
  tool,
  isError,
  blocks,
  structuredBytes,
  findings,
  ...losses
}: CheckedResult): string[] {
  return [
    "",
    printable(tool) + (isError ? " (an error result)" : ""),
    ...blocks.map(
      ({ type, mimeType, bytes }) =>
        `  ${printable([type, mimeType, `${bytes} bytes`].filter(Boolean).join(", "))}`,
    ),
    ...(structuredBytes === undefined ? [] : [`  structured content, ${structuredBytes} bytes`]),
    ...findings.flatMap((finding) => linesOfFinding(finding)),
    ...linesOfLosses(losses),
  ];
}

function linesOfFinding({ message, mendedBy }: Finding, mark = "!"): string[] {
  return [
    `  ${mark} ${printable(message, 500)}`,
    `    ${mendedBy ? `mended by ${mendedBy}` : "no middleware mends this"}`,
  ];
}
