// What a stage may not do to a result, judged by comparing what it was given with what it gave.

import type { ContentBlock, ToolResult } from "../contract/mcp.js";
import { isRecord } from "../json/values.js";
import { payloadOf } from "../payload/payload.js";
import { isPlaceholder } from "../payload/placeholder.js";
import { blocksOf, bodyOf, isAddedText, isBlock, isText, textOf } from "../protocol/blocks.js";
import { holds } from "../structured/holds.js";

const FIELD = "unknownField";

/** A shorter payload may stand in a text by chance. */
const LEAST_BASE64 = 64;

export function withUnknowns(result: ToolResult): ToolResult {
  const blocks = [...(blocksOf(result) ?? []), { type: "hologram" }];
  const content = blocks.map(
    (block, index) => ({ ...block, [FIELD]: `unknown-${index}-marker` }) as unknown as ContentBlock,
  );
  return { ...result, content, [FIELD]: "unknown-result-marker" };
}

/** A field may move, as into an envelope. It may go with a block that is withheld, but not from one that is rebuilt. */
export function unknownsLost(sent: ToolResult, output: ToolResult): string[] {
  const json = JSON.stringify(output);
  const isLost = (holder: object): boolean => !json.includes((holder as Record<string, string>)[FIELD] ?? "");
  const rebuilt = (blocksOf(output) ?? []).filter(
    (block) => isBlock(block) && !(FIELD in block) && !isAddedText(block) && !isPlaceholder(block),
  );
  const hasNote = blocksOf(output)?.some((block) => isText(block) && !(FIELD in block));
  return [
    ...(isLost(sent) ? ["it drops an unknown field of the result"] : []),
    ...sent.content.filter(isLost).flatMap(({ type }: { type: string }) => {
      if (type === "hologram") return hasNote ? [] : "it drops a block of an unknown type";
      return rebuilt.some((block) => block.type === type)
        ? `it drops an unknown field of a block of the type ${type}`
        : [];
    }),
  ];
}

/** Any new text counts as a note. A block that is still there in another form, or in the other half, needs none. */
export function lostWithNoNote(sent: ToolResult, output: ToolResult): string[] {
  const [before, after] = [blocksOf(sent) ?? [], (blocksOf(output) ?? []).filter(isBlock)];
  const oldTexts = new Set(before.map(textOf));
  if (after.some((block) => isText(block) && !oldTexts.has(block.text))) return [];
  const json = JSON.stringify(output);
  const count = (blocks: ContentBlock[], type: string): number =>
    blocks.filter((block) => block.type === type).length;
  const isKept = (block: ContentBlock): boolean =>
    count(after, block.type) >= count(before, block.type) ||
    json.includes(JSON.stringify(bodyOf(block) ?? "").slice(1, -1)) ||
    (isText(block) && output.structuredContent !== undefined && holds([block], output.structuredContent));
  const isDataLost =
    sent.structuredContent !== undefined &&
    output.structuredContent === undefined &&
    !holds(after, sent.structuredContent);
  return [
    ...before
      .filter((block) => !isKept(block))
      .map(({ type }) => `it drops a block of the type ${type} with no note`),
    ...(isDataLost ? ["it drops the structured content with no note"] : []),
  ];
}

export function base64InText(sent: ToolResult, output: ToolResult): string[] {
  const isInText = (result: ToolResult, data: string): boolean =>
    !!blocksOf(result)?.some((block) => textOf(block)?.includes(data.slice(0, LEAST_BASE64)));
  const isPasted = (blocksOf(sent) ?? []).some((block) => {
    const { data = "" } = payloadOf(block) ?? {};
    return data.length >= LEAST_BASE64 && isInText(output, data) && !isInText(sent, data);
  });
  return isPasted ? ["it puts base64 in text"] : [];
}

/** Whether a client would throw a result away for the `outputSchema` that is listed with it. */
export function missesItsSchema(output: ToolResult, schema: unknown): boolean {
  if (!isRecord(schema) || output.isError) return false;
  const { structuredContent } = output;
  const required = Array.isArray(schema.required) ? schema.required : [];
  return (
    structuredContent === undefined || required.some((key) => !Object.hasOwn(Object(structuredContent), key))
  );
}
