import { randomUUID } from "node:crypto";
import { Server } from "@modelcontextprotocol/server";
import { eventually } from "@toolpipe/fixtures/cli";
import { httpHandler, makeClient } from "@toolpipe/fixtures/connect";
import { bareHost, greeted, proxyOf, serving } from "@toolpipe/fixtures/library";
import { text } from "@toolpipe/fixtures/results";
import { makeServer } from "@toolpipe/fixtures/servers";
import { forHost } from "@toolpipe/hosts";
import { describe, expect, test } from "vitest";

const STATELESS = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": {},
};
const EVENTS = { "content-type": "text/event-stream" };
const json = (response, status, body, headers) =>
  response
    .writeHead(status, { "content-type": "application/json", ...headers })
    .end(JSON.stringify({ jsonrpc: "2.0", ...body }));
const event = (message) => `data: ${JSON.stringify({ jsonrpc: "2.0", ...message })}\n\n`;
const error = (code, message) => ({ error: { code, message } });
const DONE = { result: { content: [text("done")] } };

/** A server with sessions and no SDK. `onCall` answers its calls, and `lost` requests in a session that it doesn't know. */
async function scripted({
  onCall = (response, { id }) => json(response, 200, { id, ...DONE }),
  lost,
  onStream,
} = {}) {
  const state = { sessions: new Set(), served: [], streams: [], isOut: false };
  const { url } = await serving(async (request, response) => {
    if (state.isOut) return response.writeHead(503).end();
    const message = JSON.parse(Buffer.concat(await request.toArray()).toString() || "{}");
    const { id, method, params } = message;
    const session = request.headers["mcp-session-id"];
    if (session && !state.sessions.has(session)) return lost(response, id);
    if (request.method === "GET") {
      state.streams.push(response);
      return onStream ? onStream(response, request) : response.writeHead(200, EVENTS).flushHeaders();
    }
    state.served.push(method);
    if (method === "tools/call") return onCall(response, message);
    if (id === undefined || !method) return response.writeHead(202).end();
    if (method !== "initialize") return json(response, 200, { id, result: {} });
    const fresh = randomUUID();
    state.sessions.add(fresh);
    const result = {
      protocolVersion: params.protocolVersion,
      capabilities: { tools: { listChanged: true } },
    };
    json(response, 200, { id, result }, { "mcp-session-id": fresh });
  });
  return Object.assign(state, {
    url,
    count: (method) => state.served.filter((each) => each === method).length,
  });
}

const noStream = (response) => response.writeHead(405).end();

describe("every request ends", () => {
  test.each([
    [
      "a 202",
      (response) => response.writeHead(202).end(),
      /HTTP 202, and sent no answer. The tool may have run/,
    ],
    [
      "an empty 200",
      (response) => response.writeHead(200, { "content-type": "application/json" }).end(),
      /HTTP 200, and sent no answer.*may have run/,
    ],
    ["a 204", (response) => response.writeHead(204).end(), /HTTP 204.*may have run/],
    [
      "a page",
      (response) => response.writeHead(200, { "content-type": "text/html" }).end("<p>Log in"),
      /is not JSON-RPC.*may have run/,
    ],
    [
      "the answer to another method",
      (response) => json(response, 200, { id: 999, result: { tools: [] } }),
      /sent no answer.*may have run/,
    ],
    [
      "an empty stream",
      (response) => response.writeHead(200, EVENTS).end(),
      /closed the stream.*may have run/,
    ],
    ["a reset", (response) => response.destroy(), /broke off the connection.*may have run/],
    [
      "an error with no id",
      (response) => json(response, 200, { id: null, ...error(-32603, "Locked") }),
      /Locked. The tool may have run/,
    ],
    [
      "the same on a stream that stays open",
      (response) =>
        response.writeHead(200, EVENTS).write(event({ id: null, ...error(-32700, "Parse error") })),
      /Parse error. The tool did not run/,
    ],
    [
      "a 400 with no id",
      (response) => json(response, 400, { id: null, ...error(-32000, "Too long") }),
      /HTTP 400: Too long. The tool did not run/,
    ],
    [
      "a 400 for its id",
      (response, { id }) => json(response, 400, { id, ...error(-32602, "No such loaf") }),
      /^No such loaf$/,
    ],
    [
      "a 403",
      (response) =>
        response
          .writeHead(403, { "www-authenticate": 'Bearer error="insufficient_scope", scope="files:write"' })
          .end(),
      /lacks the scope "files:write". The tool did not run/,
    ],
    [
      "a 429",
      (response) => response.writeHead(429, { "retry-after": "17" }).end(),
      /try again in 17 seconds.*did not run/,
    ],
    [
      "a 503",
      (response) => response.writeHead(503, { "retry-after": "3" }).end(),
      /Retry-After: 3.*may have run/,
    ],
    ["a 404", (response) => response.writeHead(404).end(), /HTTP 404. The tool did not run/],
    [
      "a redirect",
      (response) => response.writeHead(307, { location: "http://127.0.0.1:1/moved?key=sesame" }).end(),
      /redirect to http:\/\/127.0.0.1:1\/moved; .*did not run/,
    ],
  ])("after %s", async (name, onCall, expected) => {
    const server = await scripted({ onCall, onStream: noStream });
    const host = await greeted(proxyOf({ a: { url: server.url } }));
    await eventually(() => expect(server.streams).toHaveLength(1));
    expect((await host.call("any")).error.message).toMatch(expected);
    // Only a 404 says that the session is over, and even then a request is sent no more than twice.
    expect([server.count("tools/call"), server.count("initialize")]).toEqual(
      name === "a 404" ? [2, expect.any(Number)] : [1, 1],
    );
  });

  test("on the stateless era, after a 400 with an error for its id", async () => {
    const server = await scripted({
      onCall: (response, { id }) => json(response, 400, { id, ...error(-32021, "Needs elicitation") }),
    });
    const host = await bareHost(proxyOf({ a: { url: server.url } }));
    expect((await host.ask("tools/call", { name: "any", _meta: STATELESS })).error).toEqual({
      code: -32021,
      message: "Needs elicitation",
    });
  });

  test("with its answer, if that comes on the other stream after a 202", async () => {
    const server = await scripted({
      onCall(response, { id }) {
        response
          .writeHead(202)
          .end(() => setTimeout(() => server.streams[0].write(event({ id, ...DONE })), 50));
      },
    });
    const host = await greeted(proxyOf({ a: { url: server.url } }));
    await eventually(() => expect(server.streams).toHaveLength(1));
    expect(await host.call("any")).toMatchObject(DONE);
  });

  test("with its answer, if the server closes its stream and has it taken up again", async () => {
    const server = await scripted({
      onCall: (response, { id }) => response.writeHead(200, EVENTS).end(`id: ${id}\nretry: 10\ndata:\n\n`),
      onStream(response, { headers }) {
        const id = Number(headers["last-event-id"]);
        return id ? response.writeHead(200, EVENTS).end(event({ id, ...DONE })) : noStream(response);
      },
    });
    expect(await (await greeted(proxyOf({ a: { url: server.url } }))).call("any")).toMatchObject(DONE);
    expect(server.count("tools/call")).toBe(1);
  });

  test("with its answer, after a redirect within the server", async () => {
    const handler = httpHandler({ sdk: "v1", transport: "http" }, () =>
      makeServer({ sdk: "v1" }, { bake: () => DONE.result }),
    );
    const { url } = await serving((request, response) =>
      request.url === "/mcp"
        ? response.writeHead(307, { location: "/mcp/" }).end()
        : handler(request, response),
    );
    expect(await (await greeted(proxyOf({ a: { url } }))).call("bake", {})).toMatchObject(DONE);
  });
});

describe("a session that the server has lost", () => {
  test.each([
    ["404", (response) => response.writeHead(404).end()],
    [
      "400",
      (response) => json(response, 400, { id: null, ...error(-32000, "No valid session ID provided") }),
    ],
    [
      "400 with the request's id",
      (response, id) => json(response, 400, { id, ...error(-32000, "Bad Request") }),
    ],
  ])("is replaced after a %s, and each refused request is sent once more", async (_, lost) => {
    const server = await scripted({ lost, onStream: noStream });
    const host = await greeted(proxyOf({ a: { url: server.url } }));
    await host.ask("logging/setLevel", { level: "error" });
    server.sessions.clear();
    server.served.length = 0;
    expect(await Promise.all([1, 2, 3].map(() => host.call("any")))).toMatchObject([DONE, DONE, DONE]);
    expect(server.served).toEqual([
      "initialize",
      "notifications/initialized",
      "logging/setLevel",
      "tools/call",
      "tools/call",
      "tools/call",
    ]);
  });

  test("still gives the answer to a call that it had taken", async () => {
    const held = [];
    const onCall = (response, { id, params }) =>
      params.name === "slow"
        ? held.push(() => json(response, 200, { id, ...DONE }))
        : json(response, 200, { id, ...DONE });
    const server = await scripted({ onCall, lost: (response) => response.writeHead(404).end() });
    const host = await greeted(proxyOf({ a: { url: server.url } }));
    const slow = host.call("slow");
    await eventually(() => expect(held).toHaveLength(1));
    server.sessions.clear();
    expect(await host.call("quick")).toMatchObject(DONE);
    held[0]();
    expect(await slow).toMatchObject(DONE);
    expect(server.count("tools/call")).toBe(2);
  });

  test.each([false, true])(
    "or not (%s), notifications come again after an outage, with no request to prompt them",
    async (isLost) => {
      const server = await scripted({ lost: (response) => response.writeHead(404).end() });
      const host = await greeted(proxyOf({ a: { url: server.url } }));
      await eventually(() => expect(server.streams).toHaveLength(1));
      server.isOut = true;
      if (isLost) server.sessions.clear();
      server.streams[0].destroy();
      await new Promise((resolve) => setTimeout(resolve, 250));
      server.isOut = false;
      await eventually(() => server.streams[1].write(event({ method: "notifications/message", params: {} })));
      await eventually(() =>
        expect(host.heard.map(({ method }) => method)).toEqual([
          "notifications/tools/list_changed",
          "notifications/message",
        ]),
      );
      expect(server.count("initialize")).toBe(isLost ? 2 : 1);
    },
  );
});

test.each([undefined, "sse"])(
  "an SSE server whose stream ends gets a new session (type: %s)",
  async (type) => {
    const runs = [];
    const tools = {
      hang: () => new Promise(() => runs.push("hang")),
      bake: () => runs.push("bake") && DONE.result,
    };
    const handler = httpHandler({ transport: "sse" }, () => makeServer({ sdk: "v1" }, tools));
    const streams = [];
    const { url } = await serving((request, response) => {
      if (request.method === "GET") streams.push(response);
      return handler(request, response);
    });
    const host = await greeted(proxyOf({ a: { url, type } }));
    const hung = host.call("hang", {});
    await eventually(() => expect(runs).toEqual(["hang"]));
    streams[0].end();
    expect((await hung).error.message).toContain("closed its event stream. The tool may have run");
    expect(await host.call("bake", {})).toMatchObject(DONE);
    expect([runs, streams.length]).toEqual([["hang", "bake"], 2]);
  },
);

test("on the stateless era, a subscription outlasts the end of its stream", async () => {
  const capabilities = { tools: { listChanged: true } };
  const handler = httpHandler(
    { transport: "createMcpHandler" },
    () => new Server({ name: "a", version: "1" }, { capabilities }),
  );
  const streams = [];
  const { url } = await serving((request, response) => {
    if (request.headers["mcp-method"] === "subscriptions/listen") streams.push(response);
    return handler(request, response);
  });
  const client = makeClient({ sdk: "v2", era: 2026 });
  let changes = 0;
  client.setNotificationHandler("notifications/tools/list_changed", () => changes++);
  await client.connect(proxyOf({ a: { url } }).transport());
  await client.listen({ toolsListChanged: true });
  streams[0].destroy();
  await eventually(() => expect([streams.length, changes]).toEqual([2, 1]));
});

test.each([
  ["claude-code", 1],
  ["a program", 0],
])("%s is told %i times that its call ran in a new session", async (name, times) => {
  const server = await scripted({ lost: (response) => response.writeHead(404).end(), onStream: noStream });
  const proxy = proxyOf({ a: { url: server.url.href } }, { pipeline: forHost() });
  const host = await greeted(proxy, { clientInfo: { name, version: "1" } });
  const words = async () => (await host.call("work", {})).result.content.map((block) => block.text);
  expect(await words()).toEqual(["done"]);
  server.sessions.clear();
  const told = Array(times).fill(expect.stringContaining("ended, and a new one was opened"));
  expect([await words(), await words()]).toEqual([["done", ...told], ["done"]]);
});
