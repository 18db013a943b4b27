// Tests the proxy with faulty servers that public reports describe. They respond with the wrong id, with a
// result that is not an object, or not at all.
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { HELLO } from "@toolpipe/fixtures/cli";
import { makeClient } from "@toolpipe/fixtures/connect";
import { bareHost, greeted, proxyOf, rawServer, serving } from "@toolpipe/fixtures/library";
import { expect, onTestFinished, test } from "vitest";

const inNode = (code) => ({ command: process.execPath, args: ["-e", code] });

/**
 * Returns the command of a server whose responses have the id `idOf`, which is a JavaScript expression over
 * the request's `id`. The code in `before` runs first. A call takes as many milliseconds as its argument `ms`
 * says.
 */
const answering = (idOf, before = "") =>
  inNode(`let input = process.stdin; ${before}
    const results = { initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {}, prompts: {} }, serverInfo: { name: "s", version: "1" } },
      "tools/list": { tools: [{ name: "t", inputSchema: { type: "object" } }] }, "prompts/list": { prompts: [] }, ping: "pong" };
    require("readline").createInterface({ input }).on("line", (line) => {
      const { id, method, params } = JSON.parse(line);
      const result = results[method] ?? { content: [{ type: "text", text: params?.name }] };
      if (id !== undefined) setTimeout(() => console.log(JSON.stringify({ jsonrpc: "2.0", id: ${idOf}, result })), params?.arguments?.ms);
    });`);
const textOf = ({ result, error }) => error?.message ?? result.content[0].text;

test.each(["0", "1", "null", "undefined", '"server"', "id + 1000"])(
  "an SDK client can use a server that answers with the id %s",
  async (idOf) => {
    const client = makeClient({ sdk: "v2" });
    onTestFinished(() => client.close());
    await client.connect(proxyOf({ a: answering(idOf) }).transport());
    expect((await client.listTools()).tools).toHaveLength(1);
    const [{ tools }, { prompts }] = await Promise.all([client.listTools(), client.listPrompts()]);
    expect([tools.length, prompts.length]).toEqual([1, 0]);
    for (const name of ["rye", "spelt"]) expect((await client.callTool({ name })).content[0].text).toBe(name);
    expect(await client.ping()).toEqual({});
  },
);

test("answers that can't be told apart fail their calls, and go to none of them", async () => {
  const host = await greeted(proxyOf({ a: answering("0") }));
  const both = await Promise.all([host.call("slow", { ms: 200 }), host.call("quick")]);
  expect(both.map(textOf)).toEqual(Array(2).fill(expect.stringMatching(/wrong id.*may have run/)));
  expect(textOf(await host.call("alone"))).toBe("alone");

  host.call("cancelled", { ms: 100 }, 50);
  await host.send({ method: "notifications/cancelled", params: { requestId: 50 } });
  expect(textOf(await host.call("next", { ms: 400 }))).toContain("wrong id");
});

test.each([
  ["a reply that nobody asked for", 777, 500],
  ["a second reply to an earlier call", 20, 3500],
])("%s doesn't take the place of the true answer", async (_, id, afterMs) => {
  const host = await greeted(proxyOf({ a: rawServer() }));
  await host.call("about", {}, 20);
  expect(await host.said("notify", { messages: [{ id, result: { content: [] } }], afterMs })).toBe("sent");
});

test.each(["first", "second"])(
  "a reply in doubt to the %s call says so, and the true answer that comes after it goes to no other call",
  async (turn) => {
    const host = await greeted(proxyOf({ a: rawServer() }));
    if (turn === "second") await host.call("about");
    const messages = [{ id: 777, result: { content: [] } }];
    expect(textOf(await host.call("notify", { messages, afterMs: 5000 }))).toContain(
      "may not be this one's answer",
    );
    const { result } = await host.call("notify", { afterMs: 6500 });
    expect(result.content).toEqual([{ type: "text", text: '"sent"' }]);
  },
);

test("a wrong id among right ones finds its call when the others are answered", async () => {
  const host = await greeted(proxyOf({ a: answering('params?.name === "odd" ? "x" : id') }));
  expect((await Promise.all([host.call("slow", { ms: 1500 }), host.call("odd")])).map(textOf)).toEqual([
    "slow",
    "odd",
  ]);
});

test.each(["application/json", "text/event-stream"])(
  "the response to a POST in %s answers its request, whatever its id",
  async (type) => {
    const { url } = await serving(async (request, response) => {
      const { params } = await json(request);
      const body = JSON.stringify({
        jsonrpc: "2.0",
        id: 0,
        result: { content: [{ type: "text", text: params.name }] },
      });
      await sleep(params.name === "slow" ? 100 : 0);
      response.setHeader("content-type", type).end(type.endsWith("json") ? body : `data: ${body}\n\n`);
    });
    const host = await bareHost(proxyOf({ a: { url: url.href } }));
    expect((await Promise.all([host.call("slow"), host.call("quick")])).map(textOf)).toEqual([
      "slow",
      "quick",
    ]);
  },
);

test("a result that is no object becomes an error that has it", async () => {
  const host = await greeted(proxyOf({ a: rawServer() }));
  const { error } = await host.call("raw", { line: '{"jsonrpc":"2.0","id":$ID,"result":"baked"}' });
  expect(error).toMatchObject({ message: expect.stringContaining("was served"), data: { result: "baked" } });
});

test("a server that waits for Content-Length is named, and one that is only slow is waited for", async () => {
  const block = "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 28000);";
  const slowHandshake = rawServer({ initialize: { afterMs: 28_000 } });
  // Like `ssh` and `docker run -i`, this reads its input at once, but passes it to the server much later.
  const relay = `input = new (require("stream").PassThrough)();
    input.cork();
    process.stdin.on("data", (data) => input.write(data));
    setTimeout(() => input.uncork(), 35000);`;
  const servers = [
    inNode("process.stdin.resume()"),
    inNode(
      'process.stdin.once("data", () => { console.error("Missing Content-Length header"); process.exit(1); })',
    ),
    answering("id", block),
    slowHandshake,
    answering("id", relay),
  ];
  const proxies = servers.map((a) => proxyOf({ a }));
  const hosts = await Promise.all(proxies.map(bareHost));
  const answers = await Promise.all(hosts.map((host) => host.ask("initialize", HELLO)));
  expect(answers.map(({ result, error }) => error?.message ?? result.protocolVersion)).toEqual([
    expect.stringMatching(/has answered nothing.*Content-Length/),
    expect.stringMatching(/exited with code 1.*Content-Length/),
    "2025-11-25",
    "2025-11-25",
    "2025-11-25",
  ]);
  expect(textOf(await hosts[2].call("rye"))).toBe("rye");
  expect([hosts[2].heard, hosts[3].heard]).toEqual([[], []]);
  expect(proxies[4].logged).toContainEqual(expect.stringContaining("Content-Length"));
}, 90_000);

test("a server that is slow to start holds up the handshake, and not the listing too", async () => {
  const slow = rawServer({
    initialize: { afterMs: 8000 },
    "tools/list": { tools: [{ name: "late", inputSchema: { type: "object" } }] },
  });
  const host = await greeted(proxyOf({ quick: rawServer(), slow }));
  const names = (await host.ask("tools/list")).result.tools.map(({ name }) => name);
  expect([names.includes("quick__echo"), names.includes("slow__late")]).toEqual([true, false]);
});

test("servers that are all slow to start are all in the first listing", async () => {
  const [a, b] = [5200, 5700].map((afterMs) => rawServer({ initialize: { afterMs } }));
  const host = await greeted(proxyOf({ a, b }));
  expect((await host.ask("tools/list")).result.tools.map(({ name }) => name)).toEqual(
    expect.arrayContaining(["a__echo", "b__echo"]),
  );
});
