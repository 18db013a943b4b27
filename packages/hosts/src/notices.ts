// A proxy ends a result with a notice when something has happened on the way: a restart, or an answer that it had to
// mend. A model reads those. A program would take one for a part of its data.
import type { ContentBlock, ToolResult } from "@toolpipe/core";
import { NOTICE_KEY } from "@toolpipe/core/internal";
import { blocksOf } from "@toolpipe/core/kit";

const kindOfNotice = (block: ContentBlock | undefined): unknown => block?._meta?.[NOTICE_KEY];

/** The result without the notices that are of use only to a model. The proxy's log has them too. */
export function withoutRemarks(result: ToolResult): ToolResult {
  const blocks = blocksOf(result);
  if (!blocks?.some((block) => kindOfNotice(block) === "remark")) return result;
  return { ...result, content: blocks.filter((block) => kindOfNotice(block) !== "remark") };
}

/** The notices that say that a result may be wrong. */
export function warningsIn(result: ToolResult): ContentBlock[] {
  return blocksOf(result)?.filter((block) => kindOfNotice(block) === "warning") ?? [];
}
