// Compiled by types.test.ts, and never run. It checks that the types of `@toolpipe/agents` fit those of the
// agent frameworks and model SDKs.

import type { MCPAdapter } from "@langchain/mcp-adapters";
import type { Client as ClientV2 } from "@modelcontextprotocol/client";
import type { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { Agent, type MCPServer, type Model, run } from "@openai/agents";
import {
  mediaInUserMessages as asStep,
  compactHistory as compactSteps,
  mcpTools,
} from "@toolpipe/agents/ai-sdk";
import { toAnthropic } from "@toolpipe/agents/anthropic";
import {
  mediaInUserMessages as asMiddleware,
  compactHistory as compactMiddleware,
  mcpTools as forLangChain,
} from "@toolpipe/agents/langchain";
import { toChatCompletions } from "@toolpipe/agents/openai";
import { compactHistory as compactInput, mcpTools as forAgents } from "@toolpipe/agents/openai-agents";
import type { MCPServerStdio } from "@toolpipe/agents/servers";
import { generateText } from "ai";
import { createAgent } from "langchain";
import type OpenAI from "openai";

export async function fits(
  v1: ClientV1,
  v2: ClientV2,
  model: Model,
  messages: OpenAI.ChatCompletionMessageParam[],
): Promise<void> {
  const tools = { ...(await mcpTools(v1)), ...(await mcpTools(v2)) };
  await generateText({ model: "any", prompt: "", tools, prepareStep: asStep });
  const history = { keepImages: 6 };
  const compact = compactSteps(history);
  const joined = await mcpTools([v1, { client: v2, prefix: "b_" }], { budget: { maxTokens: 1000 } });
  await generateText({
    model: "any",
    prompt: "",
    tools: joined,
    prepareStep: async (step) => asStep(await compact(step)),
  });
  createAgent({ model: "any", tools: [], middleware: [compactMiddleware(history), asMiddleware] });
  const agent = new Agent({ name: "a", model: compactInput(history)(model) });
  await run(agent, "", { callModelInputFilter: compactInput(history) });
  toAnthropic(await v1.callTool({ name: "a" }), { id: "1" });
  messages.push(...toChatCompletions(await v2.callTool({ name: "a" }), { id: "1" }));
}

export async function switches(
  adapter: MCPAdapter,
  theirs: MCPServer[],
  ours: MCPServerStdio,
): Promise<unknown> {
  new Agent({ name: "a", tools: await forAgents([...theirs, ours], { needsApproval: true }) });
  // @ts-expect-error Only that SDK's own classes fit there.
  new Agent({ name: "a", mcpServers: [ours] });
  const tools = await forLangChain((await adapter.getClient("shop")) ?? [], {
    needsApproval: async (tool, args) => tool.name === "pay" && Number(args.amount) > 9,
  });
  createAgent({ model: "any", tools });
  return tools[0]?.metadata?.annotations;
}
