import { setTimeout as sleep } from "node:timers/promises";
import { McpServer } from "@modelcontextprotocol/server";
import { budget } from "@toolpipe/budget";
import { pipeline } from "@toolpipe/core";
import { call, lastMessage, message, open, post, said, start, stateless } from "@toolpipe/fixtures/bare-http";
import { configFile, eventually, HELLO, httpProxy, isRunning } from "@toolpipe/fixtures/cli";
import { httpHandler } from "@toolpipe/fixtures/connect";
import { bareHost, logMessage, proxyOf, rawServer, serving } from "@toolpipe/fixtures/library";
import { memoryStore } from "@toolpipe/store";
import { describe, expect, test } from "vitest";
import { z } from "zod";

const urlOf = async (...args) => (await serving(proxyOf(...args).handle)).url;
const statelessCall = (name, args, headers) => stateless("tools/call", { name, arguments: args }, headers);
const bodyOf = async (response) => Buffer.concat(await response.toArray()).toString();

describe("sessions", () => {
  test("a new one takes the place of the longest idle one, and of no busy one", async () => {
    const url = await urlOf({ a: rawServer() }, { http: { maxSessions: 2 } });
    const [older, newer] = [await start(url), await start(url)];
    const { pid } = await said(url, newer, "about");
    await said(url, older, "about");
    const third = await start(url);
    expect((await post(url, call("echo"), newer)).status).toBe(404);
    await eventually(() => expect(isRunning(pid)).toBe(false));

    await Promise.all([open(url, call("hang"), older), open(url, undefined, third, "GET")]);
    expect(await post(url, message("initialize", HELLO))).toMatchObject({
      status: 503,
      text: expect.stringContaining("none is idle"),
    });
  });

  test("a request that reuses an id is refused, and the first gets its answer", async () => {
    const url = await urlOf({ a: rawServer() });
    const session = await start(url);
    const first = await open(url, call("notify", { afterMs: 200 }, 5), session);
    expect((await post(url, call("die", {}, 5), session)).text).toContain("The id is in use");
    expect(await bodyOf(first)).toContain("sent");
  });

  test("a batch is answered on one stream, and what the transport forbids is refused", async () => {
    const url = await urlOf({ a: rawServer() });
    const session = await start(url);
    const batch = await post(url, `[${call("echo", {}, 1)},${call("echo", {}, 2)}]`, session);
    expect(batch.text.match(/^data: /gm)).toHaveLength(2);
    await open(url, undefined, session, "GET");
    const refused = await Promise.all([
      post(url, call("echo"), { ...session, accept: "application/json" }),
      post(url, call("echo"), { ...session, "content-type": "text/plain" }),
      post(url, call("echo"), { ...session, "mcp-protocol-version": "1999-01-01" }),
      post(url, call("echo", {}, null), session),
      post(url, call("echo", {}, { toString: 1 }), session),
      post(url, message("initialize", HELLO), session),
      post(url, undefined, session, "GET"),
      post(url, "", session, "PUT"),
      post(url, call("echo")),
    ]);
    expect(refused.map(({ status }) => status)).toEqual([406, 415, 400, 400, 400, 400, 409, 405, 400]);
  });

  test("a line that a server ends with CR LF is one event", async () => {
    const url = await urlOf({ a: rawServer() });
    const { text } = await post(
      url,
      call("raw", { line: '{"jsonrpc":"2.0",\r"id":$ID,"result":{}}\r' }),
      await start(url),
    );
    expect(text).toBe('event: message\ndata: {"jsonrpc":"2.0","id":2,"result":{}}\n\n');
  });

  test("one's many results don't push out the little that another is paging", async () => {
    const stages = pipeline([budget({ maxTokens: 200, store: memoryStore({ maxBytes: 1_000_000 }) })]);
    const url = await urlOf({ a: rawServer({}, { shared: true }) }, { pipeline: stages });
    const [pager, hog] = [await start(url), await start(url)];
    const ask = async (session, name, args) => lastMessage(await post(url, call(name, args), session)).result;
    const next = JSON.parse(
      /read_result (\{.*?\})/.exec((await ask(pager, "text", { length: 20_000 })).content.at(-1).text)[1],
    );
    for (let count = 0; count < 10; count++) await ask(hog, "text", { length: 300_000 });
    expect((await ask(pager, "read_result", next)).content[0].text).toMatch(/^x+$/);
  });
});

describe("stateless clients", () => {
  test("one that leaves its response unread holds up no other, and then gets it whole", async () => {
    const url = await urlOf({ a: rawServer() });
    const unread = await open(url, ...statelessCall("text", { length: 20_000_000 }));
    expect((await post(url, ...statelessCall("text", { length: 1 }))).status).toBe(200);
    expect(JSON.parse(await bodyOf(unread)).result.content[0].text).toHaveLength(20_000_002);
  });

  test("one's log message doesn't reach another after it has hung up", async () => {
    const url = await urlOf({ a: rawServer() });
    const logging = (data, rest) => statelessCall("notify", { messages: [logMessage(data)], ...rest });
    expect((await post(url, ...logging("mine"))).text).toContain("mine");
    const stop = new AbortController();
    const [body, headers] = logging("secret", { beforeMs: 300, afterMs: 300 });
    fetch(url, {
      method: "POST",
      body,
      headers: { ...headers, "content-type": "application/json" },
      signal: stop.signal,
    }).catch(() => {});
    await sleep(150);
    stop.abort();
    expect((await post(url, ...statelessCall("notify", { afterMs: 400 }))).text).not.toContain("secret");
    expect(JSON.parse((await post(url, ...statelessCall("about"))).text).result.content[0].text).toMatch(
      /"cancelled":\[\d+\]/,
    );
  });

  test("nor does one of two that wait for a shared server", async () => {
    const url = await urlOf({ a: rawServer({}, { shared: true }) });
    const logging = post(
      url,
      ...statelessCall("notify", { messages: [logMessage("secret")], beforeMs: 400 }),
    );
    await sleep(200);
    expect((await post(url, ...statelessCall("notify", { afterMs: 400 }))).text).not.toContain("secret");
    await logging;
  });

  test.each([[{}], [{ b: rawServer() }]])("an unknown method gets 404", async (others) => {
    const { status, text } = await post(
      await urlOf({ a: rawServer(), ...others }),
      ...stateless("acme/unknown"),
    );
    expect([status, JSON.parse(text)]).toMatchObject([404, { id: 1, error: { code: -32601 } }]);
  });

  test("a tool's error with the same code doesn't", async () => {
    const line = '{"jsonrpc":"2.0","id":$ID,"error":{"code":-32601,"message":"Unknown tool"}}';
    expect((await post(await urlOf({ a: rawServer() }), ...statelessCall("raw", { line }))).status).toBe(200);
  });

  test("an Mcp-Param header has to agree with the body, also before a server on stdio", async () => {
    const properties = {
      region: { type: "string", "x-mcp-header": "Region" },
      n: { type: "number", "x-mcp-header": "N" },
    };
    const url = await urlOf({
      a: rawServer({
        "tools/list": { tools: [{ name: "echo", inputSchema: { type: "object", properties } }] },
      }),
    });
    const outcome = async (args, headers) => {
      const { status, text } = await post(url, ...statelessCall("echo", args, headers));
      return [status, JSON.parse(text).error?.code];
    };
    const [REFUSED, TAKEN] = [
      [400, -32020],
      [200, undefined],
    ];
    expect(await outcome({ region: "us" }, { "mcp-param-region": "eu" })).toEqual(REFUSED);
    expect(await outcome({ region: "us" })).toEqual(REFUSED);
    expect(await outcome({}, { "mcp-param-region": "eu" })).toEqual(REFUSED);
    expect(
      await outcome(
        { region: "Köln", n: 2 },
        { "mcp-param-region": "=?base64?S8O2bG4=?=", "mcp-param-n": "2.0" },
      ),
    ).toEqual(TAKEN);
    expect(await outcome({}, { "mcp-param-unknown": "x" })).toEqual(TAKEN);
  });

  test("Mcp-Param headers reach a remote server: the host's own, and those that a host on stdio can't send", async () => {
    const seen = [];
    const handler = httpHandler({ transport: "createMcpHandler" }, () => {
      const server = new McpServer({ name: "regions", version: "1" });
      const inputSchema = z.object({ region: z.string().meta({ "x-mcp-header": "Region" }) });
      server.registerTool("where", { inputSchema }, () => ({
        content: [{ type: "text", text: String(seen.at(-1)["mcp-param-extra"]) }],
      }));
      return server;
    });
    const remote = await serving(
      (request, response) => seen.push(request.headers) && handler(request, response),
    );
    const proxy = proxyOf({ a: { url: remote.url } });
    const [body, headers] = statelessCall(
      "where",
      { region: "eu" },
      { "mcp-param-region": "eu", "mcp-param-extra": "kept" },
    );
    expect((await post((await serving(proxy.handle)).url, body, headers)).text).toContain("kept");
    expect(await (await bareHost(proxy)).ask("tools/call", JSON.parse(body).params)).toHaveProperty("result");
  });
});

test("an allowed origin gets CORS, before the token is asked for, and no other page does", async () => {
  const url = await urlOf(
    { a: rawServer() },
    { http: { token: "sesame", allowedOrigins: ["https://app.example", "wiki.example"] } },
  );
  const preflight = (origin) =>
    post(url, "", { origin, "access-control-request-headers": "authorization, mcp-param-region" }, "OPTIONS");
  expect(await preflight("https://app.example")).toMatchObject({
    status: 204,
    headers: {
      "access-control-allow-origin": "https://app.example",
      "access-control-allow-headers": "authorization, mcp-param-region",
    },
  });
  const origins = [
    "http://wiki.example:8080",
    "http://app.example",
    "http://localhost:3000",
    "https://evil.example",
  ];
  const allowed = await Promise.all(
    origins.map(async (origin) => (await preflight(origin)).headers["access-control-allow-origin"]),
  );
  expect(allowed).toEqual([origins[0], undefined, undefined, undefined]);
  for (const authorization of ["Bearer sesame", ""]) {
    const { headers } = await post(url, message("initialize", HELLO), {
      origin: "https://app.example",
      authorization,
    });
    expect(headers["access-control-expose-headers"]).toContain("Mcp-Session-Id");
  }
});

describe("health", () => {
  const get = async (url, path, headers) => {
    const response = await fetch(new URL(path, url), { headers });
    return [response.status, await response.json()];
  };

  test("the command tells each server's state before any session, and only to those who have the token", async () => {
    const gone = await serving(() => {});
    await gone.close();
    const mcpServers = {
      well: rawServer(),
      team: rawServer({}, { shared: true }),
      missing: { command: "no-such-server" },
      far: { url: gone.url },
    };
    const { url } = await httpProxy(["--config", await configFile({ mcpServers })], {
      env: { TOOLPIPE_TOKEN: "sesame" },
    });
    expect([await get(url, "/healthz"), await get(url, "/readyz")]).toEqual([
      [200, { status: "ok" }],
      [200, { status: "ok" }],
    ]);
    expect((await get(url, "/readyz", { authorization: "Bearer sesame" }))[1].servers).toEqual({
      well: { state: "ready" },
      team: { state: "ready" },
      missing: { state: "down" },
      far: { state: "down" },
    });
  });

  test("with no server that works, it is alive but not ready", async () => {
    const url = await urlOf({ missing: { command: "no-such-server" } });
    expect([(await get(url, "/healthz"))[0], (await get(url, "/team/readyz"))[0]]).toEqual([200, 503]);
  });
});
