import { unwrapResult } from "@toolpipe/envelope";
import { configFile, HELLO, proxied, RAW, rawHost, serverEntry } from "@toolpipe/fixtures/cli";
import { makeClient, officialServer, script } from "@toolpipe/fixtures/connect";
import { RICH } from "@toolpipe/fixtures/results";
import { expect, test } from "vitest";

const node = (...args) => serverEntry([process.execPath, ...args]);
const PAGED = node(script("matrix-server.js"), "v2", "Server");
const serving = async (mcpServers, rest) => ["--config", await configFile({ mcpServers, ...rest })];
const namesOf = async (client) => (await client.listTools()).tools.map(({ name }) => name);

test("tools, prompts, resources and the servers' own requests find their way", async () => {
  const sampling = node(script("conformance-server.js"));
  const servers = {
    "every thing": node(officialServer("everything")),
    a: sampling,
    b: sampling,
    paged: PAGED,
    gone: { command: "no-such-server" },
  };
  const client = makeClient({ sdk: "v2" }, { capabilities: { sampling: {} } });
  client.setRequestHandler("sampling/createMessage", ({ params }) => ({
    role: "assistant",
    model: "echo",
    content: params.messages[0].content,
  }));
  await proxied({ sdk: "v2" }, await serving(servers), client);

  expect(await namesOf(client)).toEqual(
    expect.arrayContaining(["every_thing__echo", "a__test_sampling", "paged__rich", "paged__progress"]),
  );
  expect(await client.callTool({ name: "paged__rich" })).toEqual(RICH);
  const sampled = await Promise.all(
    ["a", "b"].map((prompt) => client.callTool({ name: `${prompt}__test_sampling`, arguments: { prompt } })),
  );
  expect(sampled.map(({ content }) => content[0].text)).toEqual(["LLM response: a", "LLM response: b"]);
  expect((await client.listPrompts()).prompts.map(({ name }) => name)).toContain("b__test_simple_prompt");
  expect((await client.getPrompt({ name: "b__test_simple_prompt" })).messages).toHaveLength(1);
  const completion = await client.complete({
    ref: { type: "ref/prompt", name: "a__test_simple_prompt" },
    argument: { name: "x", value: "y" },
  });
  expect(completion.completion.values).toEqual(["y…"]);
  expect((await client.readResource({ uri: "test://static-text" })).contents[0].text).toContain(
    "static-text",
  );
  await expect(client.callTool({ name: "gone__tool" })).rejects.toThrow('"no-such-server" was not found');
  await expect(client.callTool({ name: "nobody__tool" })).rejects.toThrow("No server has");
});

test("the stateless era is spoken if all servers speak it", async () => {
  const client = await proxied({ sdk: "v2", era: 2026 }, await serving({ a: PAGED, b: PAGED }));
  expect(client.getNegotiatedProtocolVersion()).toBe("2026-07-28");
  expect(await namesOf(client)).toEqual(expect.arrayContaining(["a__rich", "b__rich"]));
  expect((await client.callTool({ name: "b__rich" })).content).toEqual(RICH.content);
});

test("a server that exits when it is probed is started again", async () => {
  const host = rawHost(await serving({ a: PAGED, old: serverEntry([...RAW, "no-probe"]) }));
  expect((await host.ask("server/discover", {})).error.code).toBe(-32601);
  await host.ask("initialize", HELLO);
  expect(await host.said("old__text", { length: 1 })).toBe("x");
});

test("the meta-tools stand in front of them all", async () => {
  const client = await proxied(
    { sdk: "v1" },
    await serving({ a: PAGED, b: serverEntry(RAW) }, { metaTools: true }),
  );
  expect(await namesOf(client)).toEqual(["list_tools", "describe_tool", "filter_tools", "call_tool"]);
  expect(unwrapResult(await client.callTool({ name: "call_tool", arguments: { name: "a__rich" } }))).toEqual(
    RICH,
  );
});
