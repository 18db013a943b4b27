import {
  type AgentInputItem,
  type Model,
  type ModelRequest,
  type Tool,
  type ToolOutputFileContent,
  type ToolOutputImage,
  type ToolOutputText,
  tool,
} from "@openai/agents";
import type { ToolResult } from "@toolpipe/core";
import { mediaHeading } from "./call.js";
import { openaiLimits } from "./limits.js";
import { bindTools, type McpClient, type McpToolsOptions } from "./tools.js";
import { withTrailing } from "./trailing.js";
import { dataUrlOf, isMedia, type Part, type Target, textOfView } from "./view.js";

export type { McpToolsOptions };

/** The SDK's tool outputs have no audio, and on Chat Completions it drops their other media. */
const TARGET: Target = {
  limits: { ...openaiLimits, mimeTypes: openaiLimits.mimeTypes.filter((type) => !type.startsWith("audio/")) },
  marksErrors: true,
  announcesMedia: true,
};

/**
 * A client's tools as function tools of the OpenAI Agents SDK. Each output item has the whole result as its
 * `customData`.
 *
 * @example
 * const agent = new Agent({ name: "Baker", tools: await mcpTools(client) });
 */
export async function mcpTools(client: McpClient, options: McpToolsOptions = {}): Promise<Tool[]> {
  // The SDK makes underscores of hyphens too.
  return (await bindTools(client, options, TARGET, /\W/g)).map(({ name, description, schema, call }) => {
    const results = new WeakMap<object, Map<unknown, ToolResult>>();
    return tool({
      name,
      description,
      parameters: { required: [], additionalProperties: true, ...schema } as never,
      strict: false,
      async execute(input, run, { toolCall, signal } = {}) {
        const { result, parts } = await call(input, toolCall?.callId, signal);
        if (run) results.set(run, (results.get(run) ?? new Map()).set(toolCall?.callId, result));
        return parts.some(isMedia) ? parts.map(toOutput) : textOfView(parts);
      },
      customDataExtractor({ runContext, toolCall: { callId } }) {
        const result = results.get(runContext)?.get(callId) ?? null;
        results.get(runContext)?.delete(callId);
        // The SDK refuses `undefined` in custom data.
        return JSON.parse(JSON.stringify(result));
      },
    });
  });
}

function toOutput(part: Part, index: number): ToolOutputText | ToolOutputImage | ToolOutputFileContent {
  // On Chat Completions, the texts are run together.
  if (part.type === "text") return { type: "text", text: (index > 0 ? "\n" : "") + part.text };
  if (part.type === "image") return { type: "image", image: dataUrlOf(part) };
  return { type: "file", file: { data: part.data, mediaType: part.mimeType, filename: part.filename } };
}

/**
 * Wraps a model of Chat Completions, whose tool messages hold only text, to get the media of tool results to it in
 * user messages. A `callModelInputFilter` could add them too, but a session would then store them, again on each run.
 *
 * @example
 * new Agent({ name: "Baker", tools, model: mediaInUserMessages(new OpenAIChatCompletionsModel(openai, "gpt-5")) });
 */
export function mediaInUserMessages(model: Model): Model {
  const moved = (request: ModelRequest): ModelRequest =>
    typeof request.input === "string"
      ? request
      : { ...request, input: withTrailing(request.input, splitMedia) };
  return {
    getResponse: (request) => model.getResponse(moved(request)),
    getStreamedResponse: (request) => model.getStreamedResponse(moved(request)),
    getRetryAdvice: model.getRetryAdvice?.bind(model),
  };
}

function splitMedia(item: AgentInputItem): [AgentInputItem, ...AgentInputItem[]] | undefined {
  if (item.type !== "function_call_result") return undefined;
  const { output, callId } = item;
  const media = Array.isArray(output) ? output.filter(({ type }) => type !== "input_text") : [];
  if (!Array.isArray(output) || media.length === 0) return [item];
  return [
    { ...item, output: output.filter(({ type }) => type === "input_text") },
    { role: "user", content: [{ type: "input_text", text: mediaHeading(callId) }, ...media] },
  ];
}
