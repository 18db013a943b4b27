import { isComplete, type Tool, type ToolResult } from "@toolpipe/core";
import type { Fields } from "@toolpipe/core/jsonrpc";
import { blocksOf, bodyOf, isRecord, stringifyExact, textOf } from "@toolpipe/core/kit";
import { printable } from "@toolpipe/proxy/kit";
import type { Audience } from "./audience.js";
import type { Call } from "./calls.js";
import type { BareClient } from "./client.js";
import { type Finding, findingsInResult } from "./findings.js";
import { type HostLosses, linesOfLosses, lossesByHost } from "./host-losses.js";
import { markOn } from "./proxy-mark.js";
import { linesOfFinding, type Situation } from "./remedies.js";
import { linesOfShown, type Presenter, type Shown } from "./show.js";

export interface CheckedResult extends HostLosses {
  tool: string;
  isError?: true;
  /** What an error result says. */
  error?: string;
  /** `bytes` is the size of a block's text or base64. */
  blocks: { type: string; mimeType?: string; bytes: number }[];
  structuredBytes?: number;
  findings: Finding[];
  shown?: Shown[];
}

export interface Checking {
  client: BareClient;
  tools: Tool[];
  audience: Audience;
  conceal: Presenter["conceal"];
  show?: Presenter["show"];
}

const MAX_ERROR_LENGTH = 2000;

export async function checkCall(call: Call, tool: Tool, checking: Checking): Promise<CheckedResult> {
  const { client, tools, audience, conceal, show } = checking;
  const { protocolVersion } = client;
  const response = await client.ask("tools/call", { ...call });
  const result = response?.result as ToolResult;
  if (!response || response.error || (isRecord(result) && !isComplete(result))) {
    const answer = response?.error
      ? `the error ${response.error.code}: ${conceal(response.error.message)}`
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
  const { profile, host = "" } = audience;
  // The proxy lists the schema for such a host's scripts, and a direct call's result is not held to it.
  const isForScripts = profile?.reader === "either" && markOn(tool) !== undefined;
  const promised = isForScripts ? { ...tool, outputSchema: undefined } : tool;
  const findings = await findingsInResult(result, promised, protocolVersion);
  // A proxy that goes by its caller has given the check another form than it gives any host.
  const losses =
    markOn(tool) === "by caller" && !profile ? {} : await lossesByHost(result, tool, tools, audience);
  const lost = (profile ? (losses.hosts?.[host] ?? []) : []).map(
    (loss): Finding => ({ kind: "lost", message: `${profile?.title} ${loss}`, mendedBy: "forHost()" }),
  );
  // For one host it is known what becomes of the two halves, and its losses say that.
  const isKnown = ({ kind }: Finding): boolean =>
    !!(profile?.shows ?? profile?.showsJson) && (kind === "duplicated" || kind === "structured-only");
  const isRejected = findings.some(({ kind }) => kind === "rejected");
  return {
    tool: tool.name,
    ...(result?.isError === true && { isError: true, error: messageIn(conceal(result)) }),
    blocks,
    ...(structured !== undefined && { structuredBytes: Buffer.byteLength(stringifyExact(structured)) }),
    findings: [...findings.filter((finding) => !isKnown(finding)), ...lost],
    ...losses,
    ...(show && { shown: await show({ ...call }, result, tool, { tools, protocolVersion, isRejected }) }),
  };
}

function messageIn(result: ToolResult): string {
  const text = (blocksOf(result) ?? []).flatMap((block) => textOf(block) || []).join("\n");
  const message =
    text || (result.structuredContent === undefined ? "" : stringifyExact(result.structuredContent));
  return message.length > MAX_ERROR_LENGTH ? `${message.slice(0, MAX_ERROR_LENGTH)}…` : message;
}

export function linesOfResult(checked: CheckedResult, audience: Audience, situation: Situation): string[] {
  const { tool, isError, error, blocks, structuredBytes, findings, shown = [] } = checked;
  return [
    "",
    printable(tool) +
      (isError ? ` (an error result): ${printable(error || "it has no message", Infinity)}` : ""),
    ...blocks.map(
      ({ type, mimeType, bytes }) =>
        `  ${printable([type, mimeType, `${bytes} bytes`].filter(Boolean).join(", "))}`,
    ),
    ...(structuredBytes === undefined ? [] : [`  structured content, ${structuredBytes} bytes`]),
    ...findings.flatMap((finding) => linesOfFinding(finding, situation)),
    ...linesOfLosses(checked, audience, situation),
    ...shown.flatMap(linesOfShown),
  ];
}
