import { anthropic } from "@ai-sdk/anthropic";
import { compactHistory, mcpTools } from "@toolpipe/agents/ai-sdk";
import { generateText, stepCountIs } from "ai";
import { bakery, question } from "./bakery.js";

const tools = await mcpTools(bakery, {
  budget: { maxTokens: 4000 },
  onResult: (result) => console.log("Data:", result.structuredContent),
});
const { text } = await generateText({
  model: anthropic("claude-sonnet-4-5"),
  prompt: question,
  tools,
  prepareStep: compactHistory({ keepImages: 6, maxTokens: 60_000 }),
  stopWhen: stepCountIs(5),
});

console.log(text);
await bakery.close();
