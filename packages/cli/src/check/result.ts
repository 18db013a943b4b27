// Calls one tool for `toolpipe check`, and reports on its result: the blocks, the findings and what each host
// would lose.

import { isComplete, type Tool, type ToolResult } from "@toolpipe/core";
import type { Fields } from "@toolpipe/core/jsonrpc";
import { blocksOf, bodyOf, isRecord, stringifyExact, textOf } from "@toolpipe/core/kit";
import { printable } from "@toolpipe/proxy/kit";
import type { PlannedToolCall } from "./calls.js";
import type { CheckedHosts } from "./checked-hosts.js";
import type { BareClient } from "./client.js";
import { type CheckFinding, findingsInResult } from "./findings.js";
import { type HostLosses, linesOfLosses, lossesByHost } from "./host-losses.js";
import { markOn } from "./proxy-mark.js";
import { linesOfFinding, type RemedyContext } from "./remedies.js";
import { linesOfPreview, type ModelPreview, type ModelPreviewer } from "./show.js";

export interface CheckedResult extends HostLosses {
  tool: string;
  isError?: true;
  /** The message of an error result. */
  error?: string;
  /** `bytes` is the size of a block's text or base64. */
  blocks: { type: string; mimeType?: string; bytes: number }[];
  structuredBytes?: number;
  findings: CheckFinding[];
  /** What the model would get, with `--show`. */
  shown?: ModelPreview[];
}

export interface CallCheckContext {
  client: BareClient;
  tools: Tool[];
  checkedHosts: CheckedHosts;
  conceal: ModelPreviewer["conceal"];
  show?: ModelPreviewer["show"];
}

const MAX_ERROR_LENGTH = 2000;

export async function checkCall(
  call: PlannedToolCall,
  tool: Tool,
  checkContext: CallCheckContext,
): Promise<CheckedResult> {
  const { client, tools, checkedHosts, conceal, show } = checkContext;
  const { protocolVersion } = client;
  const response = await client.ask("tools/call", { ...call });
  const result = response?.result as ToolResult;
  if (!response || response.error || (isRecord(result) && !isComplete(result))) {
    const got = response?.error
      ? `the error ${response.error.code}: ${conceal(response.error.message)}`
      : "a request for input, or a task";
    const message = response ? `The call gave ${got}` : "The call got no response in time";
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
  const { profile, host = "" } = checkedHosts;
  // Where a host's models also call tools from scripts (`reader` is "either"), toolpipe's proxy lists
  // `outputSchema` for those scripts. The result of a direct call doesn't have to fit it.
  const isForScripts = profile?.reader === "either" && markOn(tool) !== undefined;
  const definition = isForScripts ? { ...tool, outputSchema: undefined } : tool;
  const findings = await findingsInResult(result, definition, protocolVersion);
  // A proxy that adapts to each caller has not treated the checker as any host, so no host's losses can be
  // told from this result.
  const losses =
    markOn(tool) === "by caller" && !profile ? {} : await lossesByHost(result, tool, tools, checkedHosts);
  const lost = (profile ? (losses.hosts?.[host] ?? []) : []).map(
    (loss): CheckFinding => ({ kind: "lost", message: `${profile?.title} ${loss}`, mendedBy: "forHost()" }),
  );
  // If the host's profile says how it shows blocks and structured content, its losses replace these two
  // general findings.
  const isReplacedByLosses = ({ kind }: CheckFinding): boolean =>
    !!(profile?.shows ?? profile?.showsJson) && (kind === "duplicated" || kind === "structured-only");
  const isRejected = findings.some(({ kind }) => kind === "rejected");
  return {
    tool: tool.name,
    ...(result?.isError === true && { isError: true, error: messageIn(conceal(result)) }),
    blocks,
    ...(structured !== undefined && { structuredBytes: Buffer.byteLength(stringifyExact(structured)) }),
    findings: [...findings.filter((finding) => !isReplacedByLosses(finding)), ...lost],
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

export function linesOfResult(
  checked: CheckedResult,
  checkedHosts: CheckedHosts,
  remedyContext: RemedyContext,
): string[] {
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
    ...findings.flatMap((finding) => linesOfFinding(finding, remedyContext)),
    ...linesOfLosses(checked, checkedHosts, remedyContext),
    ...shown.flatMap(linesOfPreview),
  ];
}
