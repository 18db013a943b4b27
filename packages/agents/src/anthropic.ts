import type { Base64ImageSource, ToolResultBlockParam } from "@anthropic-ai/sdk/resources/messages";
import type { ToolResult } from "@toolpipe/core";
import { checkCall, type ModelCall } from "./call.js";
import { anthropicLimits } from "./limits.js";
import { type ModelPart, type ModelTarget, viewOf } from "./view.js";

export { anthropicLimits };

/**
 * An error has to be text. The API refuses media in one with status 400: "all content must be type `text` if
 * `is_error` is true".
 */
const TARGET: ModelTarget = {
  limits: anthropicLimits,
  maxFileBytes: anthropicLimits.maxTotalBytes,
  hasTextErrors: true,
};

/**
 * Converts a tool result to a `tool_result` block of Anthropic's Messages API. JPEG, PNG, GIF, WebP and PDF
 * are sent natively, within `anthropicLimits`. Other media, and any media in an error, leaves a placeholder.
 *
 * @example
 * messages.push({ role: "user", content: [toAnthropic(result, toolUse)] });
 */
export function toAnthropic(result: Partial<ToolResult>, call: ModelCall): ToolResultBlockParam {
  checkCall("toAnthropic", call, "id");
  return {
    type: "tool_result",
    tool_use_id: call.id,
    content: viewOf(result, TARGET, call.limits).map(toAnthropicBlock),
    ...(result.isError && { is_error: true }),
  };
}

function toAnthropicBlock(
  part: ModelPart,
): Exclude<ToolResultBlockParam["content"], string | undefined>[number] {
  if (part.type === "text") return part;
  const { data, mimeType } = part;
  return part.type === "image"
    ? {
        type: "image",
        source: { type: "base64", media_type: mimeType as Base64ImageSource["media_type"], data },
      }
    : { type: "document", source: { type: "base64", media_type: mimeType as "application/pdf", data } };
}
