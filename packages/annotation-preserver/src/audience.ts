// Filters a result's blocks by `annotations.audience`, which says whether a block is meant for the user, for
// the model ("assistant") or for both.

import { isFor, type Middleware, type Role, type ToolResult } from "@toolpipe/core";
import { blocksOf, explain, mapBlocks, oneOf, payloadOf, placeholderText } from "@toolpipe/core/kit";

const ROLE = oneOf("user", "assistant");

/**
 * Returns the result with only the blocks that are meant for `role`, and no placeholders for the others. A
 * block with no audience is meant for both roles.
 *
 * @example
 * render(forAudience(result, "user").content);
 */
export function forAudience<Result extends ToolResult>(result: Result, role: Role): Result {
  checkRole("forAudience", role);
  const blocks = blocksOf(result);
  const content = blocks?.filter((block) => isFor(block, role));
  return content?.length === blocks?.length ? result : { ...result, content };
}

/**
 * A middleware that replaces each block meant only for the other role with a placeholder. The placeholder
 * gives the block's type (and the MIME type and size of media), but none of its content. `structuredContent`
 * has no audience, and is not filtered. Put this inside `structuredMerger`, so that the merger sees the same
 * blocks as `role` will.
 *
 * @example
 * pipeline([structuredMerger(), audienceFilter("assistant")]).attach(client);
 */
export function audienceFilter(role: Role): Middleware {
  checkRole("audienceFilter", role);
  const advice = `it is meant for the ${otherRole(role)} only`;
  return {
    name: "audienceFilter",
    result: (result, context) =>
      mapBlocks(result, (block) => {
        if (isFor(block, role)) return block;
        explain(context, advice);
        const payload = payloadOf(block);
        const text = placeholderText(
          { type: String(block.type), mimeType: payload?.mimeType, size: payload?.data.length },
          advice,
        );
        return { type: "text", text, annotations: { audience: [role] } };
      }),
  };
}

/** Throws if `role` is not an MCP role. `functionName` names the public function in the error message. */
function checkRole(functionName: string, role: Role): void {
  if (!ROLE.test(role))
    throw new TypeError(`${functionName}: the role takes ${ROLE.takes}, but got ${JSON.stringify(role)}`);
}

function otherRole(role: Role): Role {
  return role === "user" ? "assistant" : "user";
}
