import { Agent, run, setTracingDisabled } from "@openai/agents";
import { mcpTools } from "@toolpipe/agents/openai-agents";
import { bakery, question } from "./bakery.js";

setTracingDisabled(true);
const agent = new Agent({ name: "Baker", tools: await mcpTools(bakery) });
const { finalOutput, newItems } = await run(agent, question);

for (const item of newItems) {
  if (item.type === "tool_call_output_item") console.log("Data:", item.customData?.structuredContent);
}
console.log(finalOutput);
await bakery.close();
