import { type BaseMessage, type ContentBlock, HumanMessage, ToolMessage } from "@langchain/core/messages";
import {
  DynamicStructuredTool,
  type StructuredToolInterface,
  type ToolRunnableConfig,
} from "@langchain/core/tools";
import { mediaHeading } from "./call.js";
import { anthropicLimits } from "./limits.js";
import { bindTools, type McpClient, type McpToolsOptions } from "./tools.js";
import { withTrailing } from "./trailing.js";
import { isMedia, type Part, type Target, textOfView } from "./view.js";

export type { McpToolsOptions };

/** The provider isn't known here. `@langchain/anthropic` passes on neither a message's status nor its audio. */
const TARGET: Target = {
  limits: { ...anthropicLimits, mimeTypes: [...anthropicLimits.mimeTypes, "audio/wav", "audio/mpeg"] },
  marksErrors: true,
  hasTextErrors: true,
  announcesMedia: true,
};

/**
 * A client's tools as LangChain tools. Each `ToolMessage` has the whole result as its `artifact`.
 *
 * @example
 * const agent = createAgent({ model, tools: await mcpTools(client) });
 */
export async function mcpTools(
  client: McpClient,
  options: McpToolsOptions = {},
): Promise<StructuredToolInterface[]> {
  return (await bindTools(client, options, TARGET)).map(
    ({ name, description, schema, call }) =>
      new DynamicStructuredTool({
        name,
        description,
        schema,
        responseFormat: "content_and_artifact",
        async func(input: unknown, _run: unknown, { toolCall, signal }: ToolRunnableConfig = {}) {
          const { result: artifact, parts } = await call(input, toolCall?.id, signal);
          const content = parts.some(isMedia) ? parts.map(toBlock) : textOfView(parts);
          if (!artifact.isError || !toolCall?.id) return [content, artifact];
          return [
            new ToolMessage({ status: "error", content, artifact, name, tool_call_id: toolCall.id }),
            artifact,
          ];
        },
      }),
  );
}

function toBlock(part: Part): ContentBlock.Standard {
  if (part.type === "text") return part;
  const { type, data, mimeType, filename } = part;
  return { type, data, mimeType, ...(type === "file" && { metadata: { filename } }) };
}

/**
 * A middleware for `createAgent` with a provider that takes only text from a tool, as `@langchain/openai` does:
 * moves the media of tool results into user messages.
 *
 * @example
 * const agent = createAgent({ model, tools, middleware: [mediaInUserMessages] });
 */
export const mediaInUserMessages = {
  name: "mediaInUserMessages",
  wrapModelCall<Request extends { messages: BaseMessage[] }, Response>(
    request: Request,
    handler: (request: Request) => Response,
  ): Response {
    return handler({ ...request, messages: withTrailing(request.messages, splitMedia) });
  },
};

function splitMedia(message: BaseMessage): [BaseMessage, ...BaseMessage[]] | undefined {
  if (!ToolMessage.isInstance(message)) return undefined;
  const { content, tool_call_id, name, status, id } = message;
  const media = Array.isArray(content) ? content.filter(({ type }) => type !== "text") : [];
  if (media.length === 0) return [message];
  const contentBlocks = [
    { type: "text", text: mediaHeading(tool_call_id) },
    ...media,
  ] as ContentBlock.Standard[];
  return [
    new ToolMessage({ content: message.text, tool_call_id, name, status, id }),
    new HumanMessage({ contentBlocks }),
  ];
}
