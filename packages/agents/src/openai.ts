import type { ToolResult } from "@toolpipe/core";
import type {
  ChatCompletionContentPart,
  ChatCompletionToolMessageParam,
  ChatCompletionUserMessageParam,
} from "openai/resources/chat/completions";
import type { ResponseFunctionCallOutputItem, ResponseInputItem } from "openai/resources/responses/responses";
import { checkCall, type ModelCall, mediaHeading } from "./call.js";
import { openaiLimits } from "./limits.js";
import {
  dataUrlOf,
  isMedia,
  type ModelMedia,
  type ModelPart,
  type ModelTarget,
  textOfView,
  viewOf,
} from "./view.js";

export { openaiLimits };

const TARGET: ModelTarget = { limits: openaiLimits, marksErrors: true };

/**
 * Converts a tool result to a `function_call_output` item of OpenAI's Responses API. `id` is the call's
 * `call_id`. Images, PDF, WAV and MP3 are sent natively, within `openaiLimits`. The API has no error flag, so
 * an error is marked in the text.
 *
 * @example
 * input.push(toResponses(result, { id: call.call_id }));
 */
export function toResponses(
  result: Partial<ToolResult>,
  call: ModelCall,
): ResponseInputItem.FunctionCallOutput {
  checkCall("toResponses", call, "id");
  const parts = viewOf(result, TARGET, call.limits);
  const output = parts.some(isMedia) ? parts.map(toResponsesItem) : textOfView(parts);
  return { type: "function_call_output", call_id: call.id, output };
}

function toResponsesItem(part: ModelPart): ResponseFunctionCallOutputItem {
  if (part.type === "text") return { type: "input_text", text: part.text };
  if (part.type === "image") return { type: "input_image", image_url: dataUrlOf(part) };
  if (part.type === "audio") return { type: "input_audio", audio_url: dataUrlOf(part) };
  return { type: "input_file", filename: part.filename, file_data: dataUrlOf(part) };
}

/**
 * Converts a tool result to messages of OpenAI's Chat Completions API. A tool message holds only text, so any
 * media follows in a user message. With parallel calls, put all the tool messages before any of the user
 * messages.
 *
 * @example
 * messages.push(...toChatCompletions(result, toolCall));
 */
export function toChatCompletions(
  result: Partial<ToolResult>,
  call: ModelCall,
): [ChatCompletionToolMessageParam] | [ChatCompletionToolMessageParam, ChatCompletionUserMessageParam] {
  checkCall("toChatCompletions", call, "id");
  const parts = viewOf(result, TARGET, call.limits);
  const lines = parts.map((part) =>
    isMedia(part) ? `[${part.mimeType} follows in a user message]` : part.text,
  );
  const toolMessage = { role: "tool", tool_call_id: call.id, content: lines.join("\n") } as const;
  const media = parts.filter(isMedia).map(toChatPart);
  if (media.length === 0) return [toolMessage];
  return [toolMessage, { role: "user", content: [{ type: "text", text: mediaHeading(call.id) }, ...media] }];
}

function toChatPart(part: ModelMedia): ChatCompletionContentPart {
  if (part.type === "image") return { type: "image_url", image_url: { url: dataUrlOf(part) } };
  if (part.type === "file")
    return { type: "file", file: { filename: part.filename, file_data: dataUrlOf(part) } };
  return {
    type: "input_audio",
    input_audio: { data: part.data, format: part.mimeType === "audio/wav" ? "wav" : "mp3" },
  };
}
