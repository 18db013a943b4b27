import type { ToolResult } from "@toolpipe/core";
import { checkOptions, isRecord, rules } from "@toolpipe/core/kit";

export interface ToolOutputOptions {
  /** Whether the structured content follows the content. Off by default: most tools repeat it as text. */
  useStructuredContent?: boolean;
}

/**
 * What an agent's function tool returns for a result: one item as itself, several as an array, and never
 * anything stringified. With `useStructuredContent`, the structured content counts as the last item.
 *
 * @example
 * toToolOutput({ content: [text], structuredContent: data }); // text
 * toToolOutput({ content: [text], structuredContent: data }, { useStructuredContent: true }); // [text, data]
 */
export function toToolOutput(result: Partial<ToolResult>, options: ToolOutputOptions = {}): unknown {
  const { useStructuredContent } = checkOptions("toToolOutput", options, {
    useStructuredContent: rules.boolean,
  });
  const { content, structuredContent } = isRecord(result)
    ? result
    : { content: result, structuredContent: undefined };
  const items: unknown[] = [content ?? []].flat();
  if (useStructuredContent && structuredContent !== undefined) items.push(structuredContent);
  return items.length === 1 ? items[0] : items;
}
