import type { ContentBlock, Context, ToolResult } from "@toolpipe/core";
import {
  addedText,
  heldBlocks,
  holds,
  inexactNumbers,
  isPlaceholder,
  isRecord,
  isStateless,
  isText,
  jsonIn,
  Lifter,
  omit,
  repeats,
  stringifyExact,
  utf8Length,
} from "@toolpipe/core/kit";

type Mode = (
  result: ToolResult,
  content: ContentBlock[],
  settings: { maxBytes: number; context: Context },
) => ToolResult;

export const merge: Mode = (result, content, { maxBytes }) => {
  if (result.structuredContent === undefined) return result;
  const value = new Lifter(content, { advice: "see structuredContent" }).fromValue(result.structuredContent);
  const json = missingJson(result, content, value);
  if (json === undefined) return result;
  const size = utf8Length(json);
  const text =
    size <= maxBytes
      ? json
      : `[The structured content, ${size} bytes of JSON, is too long to repeat here; see structuredContent.]`;
  if (content.some((block) => isText(block) && block.text === text)) return result;
  return { ...result, content: [...content, addedText(text)] };
};

/** A placeholder is no text of the tool's: it only says that something is missing. */
export const fallback: Mode = (result, content, settings) =>
  content.some((block) => isText(block) && !isPlaceholder(block)) ? result : merge(result, content, settings);

/** The text becomes the only copy, so no limit applies, and payloads that have no block are given one. */
export const textOnly: Mode = (result, content) => {
  if (result.structuredContent === undefined) return result;
  const lifter = new Lifter(content);
  const json = missingJson(result, content, lifter.fromValue(result.structuredContent));
  const added = json === undefined ? [] : [addedText(json), ...lifter.blocks()];
  return { ...omit(result, "structuredContent"), content: [...content, ...added] };
};

export const dedupe: Mode = (result, content) => {
  const { structuredContent } = result;
  if (structuredContent === undefined) return result;
  const copied = heldBlocks(content, structuredContent);
  const onlyRepeats = (block: ContentBlock): boolean => {
    // Annotations, `_meta` and unknown fields say something that the structured content doesn't.
    if (!isText(block) || Object.values(block).filter((field) => field !== undefined).length > 2)
      return false;
    const how = copied?.includes(block) ? "verbatim" : repeats(block.text, structuredContent);
    return how === "verbatim" || (how === "json" && inexactNumbers(block.text).length === 0);
  };
  const kept = content.filter((block) => !onlyRepeats(block));
  return kept.length === content.length ? result : { ...result, content: kept };
};

export const derive: Mode = (result, content, { context }) => {
  // An error's JSON is seldom what the tool's schema describes, and SDK v1 would reject it for that.
  if (result.structuredContent !== undefined || result.isError) return result;
  const [only, ...others] = content.filter(isText).filter((block) => !isPlaceholder(block));
  const json = only && others.length === 0 ? jsonIn(only.text) : undefined;
  if (!json || inexactNumbers(json.source).length > 0) return result;
  const { side, protocolVersion } = context;
  const objectsOnly = (side !== undefined || protocolVersion !== undefined) && !isStateless(protocolVersion);
  return {
    ...result,
    structuredContent: objectsOnly && !isRecord(json.value) ? { result: json.value } : json.value,
  };
};

/** The JSON of `value`, which is the structured content less its payloads, unless the content holds either. */
function missingJson(
  { structuredContent }: ToolResult,
  content: ContentBlock[],
  value: unknown,
): string | undefined {
  const held = holds(content, structuredContent) || (value !== structuredContent && holds(content, value));
  return held ? undefined : stringifyExact(value);
}
