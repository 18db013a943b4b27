import type { ContentBlock, ToolResult } from "@toolpipe/core";
import { isForUserAlone, NOTICE_KEY, readerCallsIn } from "@toolpipe/core/internal";
import { textOf } from "@toolpipe/core/kit";

/**
 * Longer notices stay among the blocks. Another proxy's notices may be of any length, and the note has to
 * stay short.
 */
const MAX_LENGTH = 1200;

/**
 * Takes the notices out of a result that is about to be cut, and returns them as lines for its note. A notice
 * is a text block that toolpipe has added, such as a warning. Left among the blocks, it could be cut off, and
 * a query would count it as one more line or row.
 */
export function takeNotices(result: ToolResult): { rest: ToolResult; advice?: string; otherIds?: string[] } {
  const isNotice = (block: ContentBlock): boolean =>
    block?._meta?.[NOTICE_KEY] !== undefined && textOf(block) !== undefined && !isForUserAlone(block);
  const advice = result.content.filter(isNotice).map(textOf).join("\n");
  if (advice === "" || advice.length > MAX_LENGTH) return { rest: result };
  const content = result.content.filter((block) => !isNotice(block));
  return { rest: { ...result, content }, advice, otherIds: readerCallsIn(result)?.ids };
}
