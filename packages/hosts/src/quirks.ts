import type { ContentBlock, Middleware, Tool, ToolResult } from "@toolpipe/core";
import { addedText, blocksOf, mapBlocks, mapTools, omit } from "@toolpipe/core/kit";
import type { Traits } from "./profile.js";
import { parsedFirstText, shownOf } from "./reading.js";

/** Keeps a result and a listing clear of what trips one host up. */
export function hostQuirks(host: Traits): Middleware {
  return {
    name: "hostQuirks",
    result(received) {
      if (!blocksOf(received)) return received;
      const result = shownOf(host, received) === "json" ? withoutMeta(received) : received;
      if (parsedFirstText(host, result) === undefined) return result;
      return { ...result, content: [addedText("[The result, as JSON:]"), ...result.content] };
    },
    listTools: host.rejectsDraft07
      ? async (params, next) => mapTools(await next(params), withoutDraft07)
      : undefined,
  };
}

export function namesDraft07({ outputSchema }: Tool): boolean {
  return String(outputSchema?.$schema).includes("draft-07");
}

function withoutDraft07(tool: Tool): Tool {
  return namesDraft07(tool) ? { ...tool, outputSchema: omit(tool.outputSchema ?? {}, "$schema") } : tool;
}

/** `_meta` is for programs, and this host would show it to the model. */
export function withoutMeta(result: ToolResult): ToolResult {
  return mapBlocks(omit(result, "_meta"), (block): ContentBlock => {
    const bare = omit(block, "_meta");
    return bare.type === "resource" && bare.resource?._meta
      ? { ...bare, resource: omit(bare.resource, "_meta") }
      : bare;
  });
}
