import type { Client as ClientV2 } from "@modelcontextprotocol/client";
import type { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { mediaInUserMessages as asStep, mcpTools } from "@toolpipe/agents/ai-sdk";
import { toAnthropic } from "@toolpipe/agents/anthropic";
import { mediaInUserMessages as asMiddleware } from "@toolpipe/agents/langchain";
import { toChatCompletions } from "@toolpipe/agents/openai";
import { generateText } from "ai";
import { createAgent } from "langchain";
import type OpenAI from "openai";

export async function fits(
  v1: ClientV1,
  v2: ClientV2,
  messages: OpenAI.ChatCompletionMessageParam[],
): Promise<void> {
  const tools = { ...(await mcpTools(v1)), ...(await mcpTools(v2)) };
  await generateText({ model: "any", prompt: "", tools, prepareStep: asStep });
  createAgent({ model: "any", tools: [], middleware: [asMiddleware] });
  toAnthropic(await v1.callTool({ name: "a" }), { id: "1" });
  messages.push(...toChatCompletions(await v2.callTool({ name: "a" }), { id: "1" }));
}
