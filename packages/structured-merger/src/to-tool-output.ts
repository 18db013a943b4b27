import type { ToolResult } from "@toolpipe/core";
import { checkOptions, isRecord, rules } from "@toolpipe/core/kit";

export interface ToolOutputOptions {
  /**
   * Whether to append the structured content after the blocks. Off by default, since most tools repeat it as
   * text.
   */
  useStructuredContent?: boolean;
}

/**
 * Converts a result into the return value of an agent's function tool: a single block as itself, and none or
 * several as an array. With `useStructuredContent`, the structured content counts as the last item. Nothing
 * is stringified, since an image that has become a JSON string can no longer be sent to a model as an image.
 *
 * @example
 * toToolOutput({ content: [text], structuredContent: data }); // text
 * toToolOutput({ content: [text], structuredContent: data }, { useStructuredContent: true }); // [text, data]
 */
export function toToolOutput(result: Partial<ToolResult>, options: ToolOutputOptions = {}): unknown {
  const { useStructuredContent } = checkOptions("toToolOutput", options, {
    useStructuredContent: rules.boolean,
  });
  // A value that is no result, such as a bare array of blocks, is taken as the content.
  const { content, structuredContent } = isRecord(result)
    ? result
    : { content: result, structuredContent: undefined };
  const items: unknown[] = [content ?? []].flat();
  if (useStructuredContent && structuredContent !== undefined) items.push(structuredContent);
  return items.length === 1 ? items[0] : items;
}
