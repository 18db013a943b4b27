import { ChatAnthropic } from "@langchain/anthropic";
import { compactHistory, mcpTools } from "@toolpipe/agents/langchain";
import { createAgent, ToolMessage } from "langchain";
import { bakery, question } from "./bakery.js";

const agent = createAgent({
  model: new ChatAnthropic({ model: "claude-sonnet-4-5" }),
  tools: await mcpTools(bakery, { budget: { maxTokens: 4000 } }),
  middleware: [compactHistory({ keepImages: 6, maxTokens: 60_000 })],
});
const { messages } = await agent.invoke({ messages: [question] });

for (const message of messages) {
  if (ToolMessage.isInstance(message)) console.log("Data:", message.artifact.structuredContent);
}
console.log(messages.at(-1)?.text);
await bakery.close();
