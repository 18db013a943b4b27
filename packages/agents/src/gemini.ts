import type { FunctionResponse } from "@google/genai";
import type { ToolResult } from "@toolpipe/core";
import { checkCall, type ModelCall } from "./call.js";
import { geminiLimits } from "./limits.js";
import { isMedia, textOfView, viewOf } from "./view.js";

export { geminiLimits };

/**
 * Converts a tool result to a `functionResponse` part for Gemini 3. PNG, JPEG, WebP, PDF and plain text files
 * are sent natively, within `geminiLimits`, and an error goes in `response.error`. Structured content is sent
 * as text, since the API would read a `$ref` key in `response` as a reference to media.
 *
 * @example
 * contents.push({ role: "user", parts: [toGemini(result, { id: call.id, name: "screenshot" })] });
 */
export function toGemini(
  result: Partial<ToolResult>,
  call: Partial<ModelCall> & { name: string },
): { functionResponse: FunctionResponse } {
  checkCall("toGemini", call, "name");
  const { id, name, limits } = call;
  const view = viewOf(result, { limits: geminiLimits }, limits);
  const parts = view.filter(isMedia).map(({ mimeType, data }) => ({ inlineData: { mimeType, data } }));
  const response = { [result.isError ? "error" : "output"]: textOfView(view) || "[See the attached media.]" };
  return { functionResponse: { ...(id && { id }), name, response, ...(parts.length > 0 && { parts }) } };
}
