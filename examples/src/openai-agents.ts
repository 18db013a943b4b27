import { Agent, run, setTracingDisabled } from "@openai/agents";
import { compactHistory, mcpTools } from "@toolpipe/agents/openai-agents";
import { bakery, question } from "./bakery.js";

setTracingDisabled(true);
const tools = await mcpTools(bakery, { budget: { maxTokens: 4000 } });
const agent = new Agent({ name: "Baker", tools });
const { finalOutput, newItems } = await run(agent, question, {
  callModelInputFilter: compactHistory({ keepImages: 6, maxTokens: 60_000 }),
});

for (const item of newItems) {
  if (item.type === "tool_call_output_item") console.log("Data:", item.customData?.structuredContent);
}
console.log(finalOutput);
await bakery.close();
