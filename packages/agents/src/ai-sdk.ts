import type { FilePart, ModelMessage, ToolResultPart, ToolSet } from "ai";
import * as ai from "ai";
import { mediaHeading } from "./call.js";
import { anthropicLimits } from "./limits.js";
import { bindTools, type McpClient, type McpToolsOptions } from "./tools.js";
import { withTrailing } from "./trailing.js";
import { isMedia, type Part, type Target, textOfView } from "./view.js";

export type { McpToolsOptions };

type Output = ToolResultPart["output"];
type Item = Extract<Output, { type: "content" }>["value"][number];

/** The provider isn't known here, so the limits are the strictest of the usual ones. Not all pass an error's flag on. */
const TARGET: Target = { limits: anthropicLimits, marksErrors: true, hasTextErrors: true };

/**
 * A client's tools as tools of the AI SDK, 6 or 7. A tool's output is only what the model sees, since the SDK
 * may replay it as it is; `onResult` gets the whole result.
 *
 * @example
 * await generateText({ model, prompt, tools: await mcpTools(client), stopWhen: stepCountIs(5) });
 */
export async function mcpTools(client: McpClient, options: McpToolsOptions = {}): Promise<ToolSet> {
  const tools = (await bindTools(client, options, TARGET)).map(({ name, description, schema, call }) => [
    name,
    ai.dynamicTool({
      description,
      inputSchema: ai.jsonSchema(schema),
      async execute(input, { toolCallId, abortSignal }): Promise<Output> {
        const { result, parts } = await call(input, toolCallId, abortSignal);
        if (parts.some(isMedia)) return { type: "content", value: parts.map(toItem) };
        return { type: result.isError ? "error-text" : "text", value: textOfView(parts) };
      },
      toModelOutput: ({ output }) => inThisVersion(output as Output),
    }),
  ]);
  return Object.fromEntries(tools);
}

function toItem(part: Part): Item {
  if (part.type === "text") return part;
  const { data, mimeType: mediaType, filename } = part;
  return part.type === "image"
    ? { type: "image-data", data, mediaType }
    : { type: "file-data", data, mediaType, filename };
}

/** Outputs are stored in the form of version 6. Version 7, the first with `isStepCount`, warns of that form. */
function inThisVersion(output: Output): Output {
  if (!("isStepCount" in ai) || output.type !== "content") return output;
  const value = output.value.map((item) =>
    "data" in item ? { ...item, type: "file", data: { type: "data", data: item.data } } : item,
  );
  return { ...output, value } as Output;
}

/**
 * For providers that would stringify a tool's media, as those of Chat Completions do: moves it into user messages.
 *
 * @example
 * await generateText({ model, prompt, tools, prepareStep: mediaInUserMessages });
 */
export function mediaInUserMessages({ messages }: { messages: ModelMessage[] }): {
  messages: ModelMessage[];
} {
  return {
    messages: withTrailing<ModelMessage>(messages, (message) => {
      if (message.role !== "tool") return undefined;
      const trailing: ModelMessage[] = [];
      const content = message.content.map((part) => {
        if (part.type !== "tool-result" || part.output.type !== "content") return part;
        const items = part.output.value;
        const files = items.flatMap(toFile);
        const texts = items.flatMap((item) => (item.type === "text" ? item.text : []));
        if (files.length === 0 || files.length + texts.length < items.length) return part;
        trailing.push({
          role: "user",
          content: [{ type: "text", text: mediaHeading(part.toolCallId) }, ...files],
        });
        const value = [...texts, "[The media follows in a user message.]"].join("\n");
        return { ...part, output: { type: "text", value } } satisfies ToolResultPart;
      });
      return [{ ...message, content }, ...trailing];
    }),
  };
}

function toFile(item: Item): FilePart[] {
  return "data" in item ? [{ ...item, type: "file" }] : [];
}
