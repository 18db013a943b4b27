import type { Awaitable, Context, ToolResult } from "@toolpipe/core";
import { BASE64_PLACEHOLDER, isText, mapBlocks, mapStrings, replacePayload } from "@toolpipe/core/kit";

/** A payload, and the text that stands for it. */
export interface Replacement {
  data: string;
  text: string;
}

/** Replaces the copies of payloads in text blocks and in the structured content, string for string. */
export function replaceCopies(
  result: ToolResult,
  replacements: Replacement[],
  context: Context,
): Awaitable<ToolResult> {
  const replace = (source: string, standIn?: string): string =>
    replacements.reduce((rest, { data, text }) => replacePayload(rest, data, standIn ?? text), source);

  const inText = mapBlocks(result, (block) => {
    if (!isText(block)) return block;
    const text = replace(block.text);
    return text === block.text ? block : { ...block, text };
  });
  const structuredContent = inStructured(result, (text) => replace(text));
  if (structuredContent === result.structuredContent) return inText;
  return context.tool().then((tool) => ({
    ...inText,
    structuredContent: demandsBase64(tool?.outputSchema)
      ? inStructured(result, (text) => replace(text, BASE64_PLACEHOLDER))
      : structuredContent,
  }));
}

function inStructured({ structuredContent }: ToolResult, map: (text: string) => string): unknown {
  try {
    return mapStrings(structuredContent, map);
  } catch {
    return structuredContent; // Cyclic, or nested too deep to be serialised.
  }
}

function demandsBase64(schema: unknown): boolean {
  return (
    schema !== undefined &&
    /"(?:pattern|contentEncoding)":"|"format":"(?:byte|base64|uri)/.test(JSON.stringify(schema))
  );
}
