// The checks of `checkMiddleware` on results. Each compares the result that the tool sent with the output of
// the stage under test, and says which rules the stage has broken.

import type { ContentBlock, ToolResult } from "../contract/mcp.js";
import { isRecord } from "../json/values.js";
import { payloadOf } from "../payload/payload.js";
import { isPlaceholder } from "../payload/placeholder.js";
import { blocksOf, bodyOf, isAddedText, isBlock, isText, textOf } from "../protocol/blocks.js";
import { holds } from "../structured/holds.js";

const FIELD = "unknownField";

/** Shorter base64 could occur in a text by chance. */
const MIN_BASE64_LENGTH = 64;

/**
 * Adds a block of an unknown type ("hologram"), and an unknown field with a unique value to the result and to
 * each block.
 */
export function withUnknowns(result: ToolResult): ToolResult {
  const blocks = [...(blocksOf(result) ?? []), { type: "hologram" }];
  const content = blocks.map(
    (block, index) => ({ ...block, [FIELD]: `unknown-${index}-marker` }) as unknown as ContentBlock,
  );
  return { ...result, content, [FIELD]: "unknown-result-marker" };
}

/**
 * Checks that the additions of `withUnknowns` have survived. A field may move, as into a gateway's JSON text.
 * It may disappear with a block that is withheld, but not from a block that is rebuilt.
 */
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

/**
 * Checks that nothing was removed without a note. Any new text counts as a note. Content needs none if it is
 * still there in another form, or has moved between the blocks and the structured content.
 */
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
    !!blocksOf(result)?.some((block) => textOf(block)?.includes(data.slice(0, MIN_BASE64_LENGTH)));
  const isPasted = (blocksOf(sent) ?? []).some((block) => {
    const { data = "" } = payloadOf(block) ?? {};
    return data.length >= MIN_BASE64_LENGTH && isInText(output, data) && !isInText(sent, data);
  });
  return isPasted ? ["it puts base64 in text"] : [];
}

/**
 * Whether a client would reject a result because of the listed `outputSchema`. Only the required top-level
 * keys are checked.
 */
export function missesItsSchema(output: ToolResult, schema: unknown): boolean {
  if (!isRecord(schema) || output.isError) return false;
  const { structuredContent } = output;
  const required = Array.isArray(schema.required) ? schema.required : [];
  return (
    structuredContent === undefined || required.some((key) => !Object.hasOwn(Object(structuredContent), key))
  );
}
