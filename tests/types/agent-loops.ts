// Agent loops that use the frameworks' own MCP clients, written as a user would write them. types.test.ts
// compiles this file, and other tests run it.
import { createAnthropic } from "@ai-sdk/anthropic";
import { createMCPClient, type MCPClientConfig } from "@ai-sdk/mcp";
import {
  Agent,
  MCPServerSSE,
  MCPServerStdio,
  MCPServerStreamableHttp,
  OpenAIProvider,
  Runner,
} from "@openai/agents";
import { mcpTools as forAiSdk } from "@toolpipe/agents/ai-sdk";
import { mcpTools as forAgents } from "@toolpipe/agents/openai-agents";
import { generateText, type ModelMessage, stepCountIs } from "ai";

/** How to reach the MCP server. */
export type Place =
  { type: "stdio"; command: string; args: string[] } | { type: "http" | "sse"; url: string };

export async function onOpenAiServer(
  place: Place,
  baseURL: string,
  useStructuredContent: boolean,
): Promise<void> {
  const server =
    place.type === "stdio"
      ? new MCPServerStdio({ ...place, useStructuredContent })
      : new (place.type === "sse" ? MCPServerSSE : MCPServerStreamableHttp)({
          ...place,
          useStructuredContent,
        });
  await server.connect();
  try {
    const agent = new Agent({ name: "Baker", model: "stand-in", tools: await forAgents(server) });
    const modelProvider = new OpenAIProvider({ apiKey: "none", baseURL });
    await new Runner({ modelProvider, tracingDisabled: true }).run(agent, "Call shelf");
  } finally {
    await server.close();
  }
}

/**
 * Runs a prompt, and approves only the calls of the tools in `approved`. Returns the tools for which approval
 * was asked.
 */
export async function onAiSdkClient(
  transport: MCPClientConfig["transport"],
  baseURL: string,
  { prompt = "Call shelf", approved = [] as string[] } = {},
): Promise<string[]> {
  const client = await createMCPClient({ transport });
  try {
    const tools = await forAiSdk(client, { needsApproval: (tool) => tool.annotations?.destructiveHint });
    const model = createAnthropic({ apiKey: "none", baseURL })("stand-in");
    const settings = { model, tools, maxOutputTokens: 9, stopWhen: stepCountIs(3) };
    const { content, response } = await generateText({ ...settings, prompt });
    const asked = content.filter((part) => part.type === "tool-approval-request");
    const answers: ModelMessage = {
      role: "tool",
      content: asked.map(({ approvalId, toolCall }) => ({
        type: "tool-approval-response",
        approvalId,
        approved: approved.includes(toolCall.toolName),
      })),
    };
    if (asked.length > 0)
      await generateText({
        ...settings,
        messages: [{ role: "user", content: prompt }, ...response.messages, answers],
      });
    return asked.map(({ toolCall }) => toolCall.toolName);
  } finally {
    await client.close();
  }
}
