import { anthropic } from "@ai-sdk/anthropic";
import { mcpTools } from "@toolpipe/agents/ai-sdk";
import { generateText, stepCountIs } from "ai";
import { bakery, question } from "./bakery.js";

const tools = await mcpTools(bakery, {
  onResult: (result) => console.log("Data:", result.structuredContent),
});
const { text } = await generateText({
  model: anthropic("claude-sonnet-4-5"),
  prompt: question,
  tools,
  stopWhen: stepCountIs(5),
});

console.log(text);
await bakery.close();
