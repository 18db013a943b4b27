import {
  type Tool,
  type ToolOutputFileContent,
  type ToolOutputImage,
  type ToolOutputText,
  tool,
} from "@openai/agents";
import type { ToolResult } from "@toolpipe/core";
import type { McpClient } from "./client.js";
import { openaiLimits } from "./limits.js";
import type { CompactHistoryOptions, McpClients, McpToolsOptions } from "./options.js";
import { isAddedReader, madeOf } from "./reading/registry.js";
import { bindTools } from "./tools.js";
import { dataUrlOf, isMedia, type Part, type Target, textOfView } from "./view.js";

export { compactHistory, mediaInUserMessages } from "./messages/openai-agents.js";
export type { CompactHistoryOptions, McpToolsOptions };

/** The SDK's tool outputs have no audio, and on Chat Completions it drops their other media. */
const TARGET: Target = {
  limits: { ...openaiLimits, mimeTypes: openaiLimits.mimeTypes.filter((type) => !type.startsWith("audio/")) },
  marksErrors: true,
  announcesMedia: true,
};

/**
 * A client's tools as function tools of the OpenAI Agents SDK. Each output item has the whole result as its
 * `customData`.
 * Several clients share one `read_result`.
 *
 * @example
 * const agent = new Agent({ name: "Baker", tools: await mcpTools(client) });
 */
export async function mcpTools(
  client: McpClient | McpClients,
  options: McpToolsOptions = {},
): Promise<Tool[]> {
  // The SDK makes underscores of hyphens too.
  return (await bindTools(client, options, TARGET, /\W/g)).map((bound) => {
    const { name, description, schema, call } = bound;
    const results = new WeakMap<object, Map<unknown, ToolResult>>();
    const made: Tool = tool({
      name,
      description,
      parameters: { required: [], additionalProperties: true, ...schema } as never,
      strict: false,
      // An agent may be given several lists, each with a `read_result`, and any of those reads for all.
      isEnabled: ({ agent }) => !bound.isReader || (agent.tools.findLast(isAddedReader) ?? made) === made,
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
    return madeOf(bound, made);
  });
}

function toOutput(part: Part, index: number): ToolOutputText | ToolOutputImage | ToolOutputFileContent {
  // On Chat Completions, the texts are run together.
  if (part.type === "text") return { type: "text", text: (index > 0 ? "\n" : "") + part.text };
  if (part.type === "image") return { type: "image", image: dataUrlOf(part) };
  return { type: "file", file: { data: part.data, mediaType: part.mimeType, filename: part.filename } };
}
