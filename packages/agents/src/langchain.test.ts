import { setTimeout as sleep } from "node:timers/promises";
import { ChatAnthropic } from "@langchain/anthropic";
import { Command, MemorySaver } from "@langchain/langgraph";
import { createReactAgent } from "@langchain/langgraph/prebuilt";
import { createMCPElicitationResume, loadMcpTools } from "@langchain/mcp-adapters";
import { inputRequired } from "@modelcontextprotocol/server";
import { mcpTools } from "@toolpipe/agents/langchain";
import { pipeline } from "@toolpipe/core";
import { connect, makeClient } from "@toolpipe/fixtures/connect";
import { text } from "@toolpipe/fixtures/results";
import { shopServer } from "@toolpipe/fixtures/shop-server";
import { shownIn, standInModel } from "@toolpipe/fixtures/stand-in-model";
import { repair } from "@toolpipe/repair";
import { createAgent, isToolApprovalInterrupt } from "langchain";
import { expect, onTestFinished, test, vi } from "vitest";

const CELL = { sdk: "v2", era: 2026 };

async function setUp(more, options) {
  const [standIn, calls] = [await standInModel(), []];
  const client = await connect(CELL, () => shopServer({ sdk: "v2", calls, more }), options);
  onTestFinished(() => Promise.all([standIn.close(), client.close()]));
  const model = new ChatAnthropic({ apiKey: "none", model: "stand-in", anthropicApiUrl: standIn.origin });
  /** Starts a thread, which then takes a prompt or an answer. */
  function threadOf(tools, make = createAgent, callbacks = []) {
    const agent = make({ model, llm: model, tools, checkpointer: new MemorySaver() });
    const send = (input) => agent.invoke(input, { configurable: { thread_id: "1" }, callbacks });
    return {
      say: (prompt) => send({ messages: [prompt] }),
      resume: (resume) => send(new Command({ resume })),
    };
  }
  return {
    ...{ client, calls, model, standIn, threadOf },
    ran: () => calls.map(({ name }) => name).sort(),
    shown: () => shownIn(standIn.conversations.at(-1)).text,
  };
}

const callOf = (name, args = {}) => ({ type: "tool_call", id: "1", name, args });
const named = (tools, name) => tools.find((tool) => tool.name === name);

test("a tool and its messages have the metadata of the stock adapter", async () => {
  const { client } = await setUp();
  const [ours, stock] = [await mcpTools(client), await loadMcpTools("shop", client)];
  expect(ours.map(({ metadata }) => metadata)).toEqual(stock.map(({ metadata }) => metadata));
  expect((await named(ours, "pay").invoke(callOf("pay"))).metadata.annotations).toEqual({
    destructiveHint: true,
  });
});

test("the model gets the schema, and the server checks the arguments", async () => {
  const properties = { shop: { type: "string", pattern: "^shop\\:[0-9]+$" }, loaves: { type: "integer" } };
  const bake = Object.assign(() => ({ content: [] }), {
    definition: { inputSchema: { type: "object", properties } },
  });
  const { client, calls, threadOf, standIn } = await setUp({ bake }, { onClient: pipeline([repair()]) });
  const tools = await mcpTools(client);
  await named(tools, "bake").invoke(callOf("bake", { shop: "shop:12", loaves: "3" }));
  expect(calls[0].args).toEqual({ shop: "shop:12", loaves: 3 });
  await threadOf(tools).say("Hello");
  expect(named(standIn.offered[0], "bake").input_schema.properties.loaves).toEqual(properties.loaves);
});

test("a call's timeout replaces the client's minute, and says that the tool may have run", async () => {
  const expiry = new AbortController();
  const hang = () => new Promise(() => expiry.abort(new DOMException("Too late", "TimeoutError")));
  const { client } = await setUp({ hang });
  const [tools, callTool] = [await mcpTools(client), vi.spyOn(client, "callTool")];
  await named(tools, "pay").invoke({}, { timeout: 600_000 });
  expect(callTool.mock.calls[0][1].timeout).toBe(600_000);
  await expect(named(tools, "hang").invoke({}, { signal: expiry.signal })).rejects.toThrow("may have run");
});

test.each([
  ["createAgent", createAgent],
  ["a ToolNode", createReactAgent],
])("in %s, each call that needs approval is shown, gets its own answer, and runs once", async (_, make) => {
  const { client, threadOf, ran, shown } = await setUp({ burn: () => ({ content: [] }) });
  const needsApproval = async ({ name }) => name === "pay" || name === "burn";
  const { say, resume } = threadOf(await mcpTools(client, { needsApproval }), make);
  const asked = (await say("Call pay shelf book burn")).__interrupt__.filter(isToolApprovalInterrupt);
  const ids = Object.fromEntries(asked.map(({ id, value }) => [value.name, id]));
  expect([Object.keys(ids).sort(), ran()]).toEqual([
    ["burn", "pay"],
    ["book", "shelf"],
  ]);
  await resume({ [ids.pay]: { type: "approve" } });
  await resume({ [ids.burn]: { type: "reject", message: "Too hot" } });
  expect(ran()).toEqual(["book", "pay", "shelf"]);
  expect(shown()).toMatch(/Paid.*"rye":37.*Monday.*The tool did not run.\nToo hot/s);
});

/** A callback that LangChain awaits before a tool runs, and whose error stops the tool. */
const beforeTool = (act) => ({
  ...{ name: "beforeTool", awaitHandlers: true, raiseError: true },
  handleToolStart: (...params) => act(params[6]),
});

test("in a ToolNode, calls that start in another order each time are all shown, and run once", async () => {
  const { client, threadOf, ran } = await setUp({ burn: () => ({ content: [] }) });
  const tools = await mcpTools(client, { needsApproval: ({ name }) => name !== "shelf" });
  let first = "pay";
  const { say, resume } = threadOf(tools, createReactAgent, [
    beforeTool((name) => name === first || sleep(30)),
  ]);
  const asked = (await say("Call pay shelf burn")).__interrupt__;
  expect([asked.map(({ value }) => value.name).sort(), ran()]).toEqual([["burn", "pay"], ["shelf"]]);
  first = "shelf";
  await resume({ [asked.find(({ value }) => value.name === "pay").id]: { type: "approve" } });
  first = "burn";
  await resume({ type: "approve" });
  expect(ran()).toEqual(["burn", "pay", "shelf"]);
});

test("in a ToolNode, a call that a callback stops doesn't run, and holds up no other", async () => {
  const { client, threadOf, ran, shown } = await setUp();
  const tools = await mcpTools(client, { needsApproval: ({ name }) => name === "pay" });
  const guard = beforeTool((name) => name === "shelf" && Promise.reject(new Error("Not today")));
  const { say, resume } = threadOf(tools, createReactAgent, [guard]);
  await say("Call shelf pay");
  await resume({ type: "approve" });
  expect([ran(), shown()]).toEqual([["pay"], expect.stringMatching(/Not today.*Paid/s)]);
});

test.each([
  [{ decisions: [{ type: "approve" }] }, ["pay"], "Paid"],
  [{ decisions: [{ type: "approve" }, { type: "reject" }] }, [], "The tool did not run"],
  ["no", [], "The tool did not run"],
])("the answer %j runs %j", async (answer, names, said) => {
  const { client, threadOf, ran, shown } = await setUp();
  const { say, resume } = threadOf(await mcpTools(client, { needsApproval: true }));
  await say("Call pay");
  await resume(answer);
  expect([ran(), shown()]).toEqual([names, expect.stringContaining(said)]);
});

test("where nobody can be asked, the tool doesn't run, and read_result asks nobody", async () => {
  const { client, model, ran, shown } = await setUp();
  const tools = await mcpTools(client, { needsApproval: true, budget: { maxTokens: 1000 } });
  await expect(named(tools, "pay").invoke({})).rejects.toThrow("with a checkpointer");
  await createAgent({ model, tools }).invoke({ messages: ["Call pay"] });
  expect([ran(), shown()]).toEqual([[], expect.stringContaining("with a checkpointer")]);
  expect(await named(tools, "read_result").invoke({ id: "none" })).toContain("That id is not");
});

const QUESTION = {
  message: "Which?",
  requestedSchema: { type: "object", properties: { loaf: { type: "string" } } },
};
const ANSWER = { action: "accept", content: { loaf: "spelt" } };
const ask = (_, { inputResponses, state }) =>
  inputResponses
    ? { content: [text(`${state} ${inputResponses.which.content.loaf}`)] }
    : inputRequired({ inputRequests: { which: inputRequired.elicit(QUESTION) }, requestState: "Baking" });

test.each([
  ["the stock adapter", (client) => loadMcpTools("fixture", client)],
  ["mcpTools", mcpTools],
])("with %s, a server's question pauses the graph", async (_, toolsOf) => {
  const { client, threadOf, shown } = await setUp({ ask });
  const { say, resume } = threadOf(await toolsOf(client));
  const [pending] = (await say("Call ask")).__interrupt__;
  expect(pending.value).toEqual({
    ...{ type: "mcp_elicitation", server: "fixture", tool: "ask", arguments: {} },
    requests: { which: { mode: "form", ...QUESTION } },
  });
  await resume(createMCPElicitationResume(pending, { which: ANSWER }));
  expect(shown()).toBe("Baking spelt");
});

test("a client's own handler still answers a server's question", async () => {
  const client = makeClient(CELL, { capabilities: { elicitation: { form: {} } } });
  client.setRequestHandler("elicitation/create", () => ANSWER);
  const { threadOf, shown } = await setUp({ ask }, { client });
  await threadOf(await mcpTools(client)).say("Call ask");
  expect(shown()).toBe("Baking spelt");
});
