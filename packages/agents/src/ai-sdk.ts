// The entry point `@toolpipe/agents/ai-sdk`, for Vercel's AI SDK.

import type { ToolSet } from "ai";
import * as ai from "ai";
import type { McpToolOrigin } from "./bound-tool.js";
import type { McpClient } from "./client.js";
import { clientToolFor, isAiSdkClient } from "./clients/ai-sdk-client.js";
import { commonLimits } from "./limits.js";
import type { AiSdkOutputItem, AiSdkToolOutput } from "./messages/ai-sdk.js";
import type { CompactHistoryOptions, McpClients, McpToolsOptions } from "./options.js";
import { trackIfReader } from "./reading/registry.js";
import { bindTools } from "./tools.js";
import { isMedia, type ModelPart, type ModelTarget, textOfView } from "./view.js";

export { compactHistory, mediaInUserMessages } from "./messages/ai-sdk.js";
export type { CompactHistoryOptions, McpToolsOptions };

/**
 * The provider isn't known here, so the limits are those that both Anthropic and OpenAI accept. Errors are
 * marked in the text, because not every provider passes the error flag on.
 */
const TARGET: ModelTarget = { limits: commonLimits, marksErrors: true, hasTextErrors: true };

/**
 * Lists the tools of one or several MCP clients as tools of the AI SDK, version 6 or 7. It lists them once,
 * so call it again if a server's tools change. With the option `budget`, all clients share one `read_result`
 * tool.
 *
 * A tool's output has only what the model may see, since the SDK may replay it to the model unchanged. Use
 * `onResult` to get the whole result. Replay stored UI messages with
 * `convertToModelMessages(messages, { tools })`: without `tools`, the SDK sends each output as JSON, base64
 * included.
 *
 * @example
 * await generateText({ model, prompt, tools: await mcpTools(client), stopWhen: stepCountIs(5) });
 */
export async function mcpTools(
  client: McpClient | McpClients,
  options: McpToolsOptions = {},
): Promise<ToolSet> {
  const tools = (await bindTools(client, options, TARGET)).map((bound) => [
    bound.name,
    trackIfReader(bound, {
      ...(bound.origin && metadataOf(bound.origin)),
      ...ai.dynamicTool({
        description: bound.description,
        inputSchema: ai.jsonSchema(bound.schema),
        needsApproval: bound.needsApproval,
        async execute(input, { toolCallId, abortSignal }): Promise<AiSdkToolOutput> {
          const { result, parts } = await bound.call(input, toolCallId, abortSignal);
          if (parts.some(isMedia)) return { type: "content", value: parts.map(toAiSdkItem) };
          return { type: result.isError ? "error-text" : "text", value: textOfView(parts) };
        },
        toModelOutput: ({ output }) => forInstalledVersion(output as AiSdkToolOutput),
      }),
    }),
  ]);
  return Object.fromEntries(tools);
}

/**
 * The fields that tools from `@ai-sdk/mcp` have, on which an application's UI and approval rules may rely.
 */
function metadataOf({ client, tool }: McpToolOrigin): object {
  const { name: toolName, annotations, _meta } = tool;
  const title = tool.title ?? annotations?.title;
  const metadata = { toolName, ...(title && { title }), ...(annotations && { annotations }) };
  const ofClient = isAiSdkClient(client) ? clientToolFor(client, tool).metadata : undefined;
  return { title, metadata: { ...ofClient, ...metadata }, _meta };
}

function toAiSdkItem(part: ModelPart): AiSdkOutputItem {
  if (part.type === "text") return part;
  const { data, mimeType: mediaType, filename } = part;
  return part.type === "image"
    ? { type: "image-data", data, mediaType }
    : { type: "file-data", data, mediaType, filename };
}

/**
 * Converts an output for the installed version of the SDK. Outputs are stored in version 6's format, about
 * which version 7 warns. Version 7 is recognised by its export `isStepCount`.
 */
function forInstalledVersion(output: AiSdkToolOutput): AiSdkToolOutput {
  if (!("isStepCount" in ai) || output.type !== "content") return output;
  const value = output.value.map((item) =>
    "data" in item ? { ...item, type: "file", data: { type: "data", data: item.data } } : item,
  );
  return { ...output, value } as AiSdkToolOutput;
}
