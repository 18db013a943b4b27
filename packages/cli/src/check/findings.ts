// Finds what is wrong with one tool result for `toolpipe check`, on any host, and names the middleware that
// fixes it.

import { diff, pipeline, type Tool, type ToolResult } from "@toolpipe/core";
import { PayloadLifter } from "@toolpipe/core/internal";
import {
  blocksOf,
  holds,
  isEmptyResult,
  isRecord,
  isText,
  jsonIn,
  omit,
  stringifyExact,
  textOf,
} from "@toolpipe/core/kit";
import { repair } from "@toolpipe/repair";
import { listedBy } from "./listed.js";
import { replay } from "./replay.js";

/** Values of `mendedBy` for the two fixes that the proxy doesn't apply for every host by default. */
export const FIX_WITH_ALIASES = "forHost(undefined, { aliases: true })";
export const FIX_BY_DROPPING_SCHEMAS = 'repair({ outputSchemas: "drop" })';

/** One problem that the check has found. It is printed as it is by `--json`. */
export interface CheckFinding {
  kind:
    | "rejected"
    | "stripped"
    | "oversized"
    | "duplicated"
    | "structured-only"
    | "base64-in-text"
    | "empty"
    | "lost"
    | "no-result"
    | "invalid"
    | "output-schema"
    | "no-tools"
    | "endless"
    | "awkward"
    | "arguments"
    | "wire";
  message: string;
  /** For a finding about the listing, the tools that it affects. */
  tools?: string[];
  /** The code of the middleware that fixes the problem, if any does. */
  mendedBy?: string;
}

const EMPTY: CheckFinding = {
  kind: "empty",
  message: "The result is empty: it has no text, no other block and no structured content",
  mendedBy: "forHost()",
};

/** SDK clients close a stdio connection on a larger message. */
const SDK_MESSAGE_LIMIT = 10 * 2 ** 20;

export async function findingsInResult(
  result: ToolResult,
  listed: Tool,
  protocolVersion: string,
): Promise<CheckFinding[]> {
  // The result is judged against the repaired definition, because faults in the listing are reported
  // separately.
  const [tool = listed] = await listedBy(repair(), [listed], protocolVersion);
  const repaired = await pipeline([repair()]).transform(result, {
    call: { name: tool.name },
    tools: [listed],
    protocolVersion,
  });
  const refusals = await sdkFindings(result, repaired, tool, protocolVersion);
  return [
    ...refusals,
    ...sizeFindings(result),
    ...(refusals.length === 0 && isEmptyResult(repaired) ? [EMPTY] : []),
    ...structuredContentFindings(repaired),
    ...base64Findings(blocksOf(result) ? result : repaired),
  ];
}

/**
 * Finds out whether a real SDK client rejects the result or strips fields from it, and whether `repair` would
 * help.
 */
async function sdkFindings(
  result: ToolResult,
  repaired: ToolResult,
  tool: Tool,
  protocolVersion: string,
): Promise<CheckFinding[]> {
  async function judge(candidate: ToolResult, listed: Tool): ReturnType<typeof replay> {
    const play = (result: ToolResult): ReturnType<typeof replay> =>
      replay(protocolVersion, { tools: [listed] }, { call: { name: listed.name, result } });
    const verdict = await play(candidate);
    if ("rejected" in verdict || !candidate.isError || candidate.structuredContent === undefined)
      return verdict;
    // SDK v1 validates an error's structured content against the schema too, so the result is also tried as a
    // success.
    const asSuccess = await play(omit(candidate, "isError"));
    return "rejected" in asSuccess ? { rejected: `${asSuccess.rejected} (SDK v1 only)` } : verdict;
  }

  const verdict = await judge(result, tool);
  if ("rejected" in verdict) {
    const finding: CheckFinding = {
      kind: "rejected",
      message: `SDK clients reject the whole result: ${verdict.rejected}`,
    };
    if ("received" in (await judge(repaired, tool))) return [{ ...finding, mendedBy: "repair()" }];
    const withoutSchema = await judge(repaired, omit(tool, "outputSchema"));
    return ["received" in withoutSchema ? { ...finding, mendedBy: FIX_BY_DROPPING_SCHEMAS } : finding];
  }
  return diff(omit(result, "resultType"), verdict.received)
    .filter(({ kind }) => kind === "removed")
    .map(({ path }) => ({
      kind: "stripped",
      message: `SDK clients strip ${path}`,
      ...(path.endsWith("/resource/annotations") && { mendedBy: "annotationPreserver()" }),
    }));
}

function sizeFindings(result: ToolResult): CheckFinding[] {
  const size = Buffer.byteLength(stringifyExact(result));
  if (size <= SDK_MESSAGE_LIMIT) return [];
  const message = `At ${size} bytes it is over the 10 MiB at which SDK clients close a stdio connection`;
  const mendedBy = "mediaGate({ maxTotalBytes, store }) for media, budget({ maxTokens, store }) for text";
  return [{ kind: "oversized", message, mendedBy }];
}

function structuredContentFindings({ content, structuredContent }: ToolResult): CheckFinding[] {
  if (structuredContent === undefined) return [];
  if (holds(content, structuredContent)) {
    const message = "The structured content is duplicated in the blocks; a host that sends both pays twice";
    return [{ kind: "duplicated", message, mendedBy: 'structuredMerger({ mode: "text-only" }) or "dedupe"' }];
  }
  if (content.some(isText)) return [];
  const message = "There is structured content but no text; a host that reads only the blocks misses it";
  return [{ kind: "structured-only", message, mendedBy: "structuredMerger()" }];
}

function base64Findings({ content }: ToolResult): CheckFinding[] {
  return (content ?? []).flatMap((block, index) => {
    const text = isRecord(block) ? textOf(block) : undefined;
    if (text === undefined) return [];
    const lifter = new PayloadLifter([]);
    const json = jsonIn(text);
    if (json) lifter.fromValue(json.value);
    else lifter.fromString(text);
    // In text that is not JSON, also try each long run of base64 characters between the words.
    if (!json) for (const [run] of text.matchAll(/[\w+/=-]{200}[\w+/=-]*/g)) lifter.fromString(run);
    const buried = lifter.blocks();
    if (buried.length === 0) return [];
    const areImages = buried.every(({ type }) => type === "image");
    const message = `/content/${index} has base64 in its text, which a model pays for and can't read`;
    const mendedBy = areImages ? "mediaGate({ extract: true })" : "budget({ maxTokens, store })";
    return [{ kind: "base64-in-text", message, mendedBy }];
  });
}
