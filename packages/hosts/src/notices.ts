// toolpipe's proxy appends a notice block to a result when something happened on the way, such as a server
// restart or a malformed response that it had to fix. A model can read a notice, but a program would mistake
// it for data.

import type { ContentBlock, ToolResult } from "@toolpipe/core";
import { NOTICE_KEY } from "@toolpipe/core/internal";
import { blocksOf } from "@toolpipe/core/kit";

const kindOfNotice = (block: ContentBlock | undefined): unknown => block?._meta?.[NOTICE_KEY];

/** Removes the notices that are useful only to a model. The proxy's log has them too. */
export function withoutRemarks(result: ToolResult): ToolResult {
  const blocks = blocksOf(result);
  if (!blocks?.some((block) => kindOfNotice(block) === "remark")) return result;
  return { ...result, content: blocks.filter((block) => kindOfNotice(block) !== "remark") };
}

/** The notices that warn that a result may be wrong. */
export function warningsIn(result: ToolResult): ContentBlock[] {
  return blocksOf(result)?.filter((block) => kindOfNotice(block) === "warning") ?? [];
}
