import { InMemoryTransport, UnauthorizedError } from "@modelcontextprotocol/client";
import { UnauthorizedError as UnauthorizedErrorV1 } from "@modelcontextprotocol/sdk/client/auth.js";
import { createMcpHandler, McpServer, requireScopes } from "@modelcontextprotocol/server";
import { mapContent, pipeline } from "@toolpipe/core";
import {
  connect,
  httpHandler,
  httpTransport,
  listen,
  makeClient,
  serve,
  stdio,
} from "@toolpipe/fixtures/connect";
import { text } from "@toolpipe/fixtures/results";
import { makeServer } from "@toolpipe/fixtures/servers";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";

const mark = () => pipeline([mapContent("mark", (block) => text(`${block.text}!`))]);
const tools = { hello: () => ({ content: [text("hello")] }) };
const hello = async (client) => (await client.callTool({ name: "hello", arguments: {} })).content[0].text;

describe.each([{ sdk: "v1" }, { sdk: "v2" }])("on $sdk", (cell) => {
  test.each(["McpServer", "Server"])("attaching to a connected %s or client is an error", async (api) => {
    const server = makeServer({ ...cell, api }, tools);
    const client = await connect(cell, () => server);
    for (const peer of [server, client])
      expect(() => mark().attach(peer)).toThrow("must be called before connect()");
  });

  test("attach returns its argument, counts once, and holds for the next connection", async () => {
    const [pipe, server] = [mark(), makeServer(cell, tools)];
    expect(pipe.attach(server)).toBe(server);
    pipe.attach(server.server);
    for (const _ of [1, 2]) {
      const client = await connect(cell, () => server);
      expect(await hello(client)).toBe("hello!");
      await client.close();
    }
  });

  test("two pipelines both apply", async () => {
    const client = await connect(cell, () => mark().attach(mark().attach(makeServer(cell, tools))));
    expect(await hello(client)).toBe("hello!!");
  });

  test("wrapTransport finds out which side it is on", async () => {
    const [near, far] = InMemoryTransport.createLinkedPair();
    const side = pipeline([mapContent("side", (block, { side }) => text(`${block.text} ${side}`))]);
    const client = makeClient(cell);
    // The client speaks first: its message waits in the transport until the server listens.
    const connecting = client.connect(side.wrapTransport(near));
    const wrapped = side.wrapTransport(far);
    await makeServer(cell, tools).connect(wrapped);
    await connecting;
    expect(await hello(client)).toBe("hello server client");
    expect(wrapped).toBeInstanceOf(InMemoryTransport);
  });

  test("handlers set on the transport beforehand still run", async () => {
    const { transport } = await serve(cell, () => makeServer(cell, tools));
    const [onclose, onmessage] = [vi.fn(), vi.fn()];
    const client = mark().attach(makeClient(cell));
    await client.connect(Object.assign(transport, { onclose, onmessage }));
    await client.close();
    expect(onmessage).toHaveBeenCalledOnce();
    expect(onclose).toHaveBeenCalled();
  });

  test("the transport's UnauthorizedError reaches the caller unchanged", async () => {
    const handler = httpHandler({ ...cell, transport: "http" }, () => makeServer(cell, tools));
    let expired = false;
    const { url, close } = await listen((request, response) =>
      expired ? response.writeHead(401).end() : handler(request, response),
    );
    onTestFinished(close);
    const Unauthorized = cell.sdk === "v1" ? UnauthorizedErrorV1 : UnauthorizedError;
    const refusal = new Unauthorized();
    const fetch = async (...args) => {
      const response = await globalThis.fetch(...args);
      if (response.status === 401) throw refusal;
      return response;
    };
    const onError = vi.fn();
    const passing = { name: "passing", callTool: async (call, next) => next(call) };
    const client = pipeline([passing], { onError }).attach(makeClient(cell));
    await client.connect(httpTransport(cell, url, { fetch }));
    expired = true;
    await expect(hello(client)).rejects.toBe(refusal);
    expect(onError).not.toHaveBeenCalled();
  });
});

test("attach and wrapTransport name the mix-up", () => {
  expect(() => mark().attach(new InMemoryTransport())).toThrow("use wrapTransport");
  expect(() => mark().wrapTransport(makeClient({ sdk: "v1" }))).toThrow("use attach");
});

test("v2 still probes in a sibling process, so a server that exits on an early request connects", async () => {
  const server = `require("node:readline").createInterface(process.stdin).on("line", (line) => {
    const { id, method } = JSON.parse(line);
    const reply = (result) => console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
    if (method === "initialize") reply({ protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" } });
    else if (method === "tools/call") reply({ content: [{ type: "text", text: "hello" }] });
    else if (id !== undefined) process.exit(1);
  });`;
  const cell = { sdk: "v2", era: 2026 };
  const client = mark().attach(makeClient(cell));
  await client.connect(stdio(cell, ["--input-type=commonjs", "-e", server]));
  onTestFinished(() => client.close());
  expect(await hello(client)).toBe("hello!");
});

test("a transport with private fields works, and gets the send options", async () => {
  class Private {
    #sent = [];
    async start() {}
    async close() {}
    async send(...args) {
      this.#sent.push(args);
    }
    sent() {
      return this.#sent;
    }
  }
  const wrapped = pipeline([{ name: "copy", callTool: (call, next) => next({ ...call }) }]).wrapTransport(
    new Private(),
  );
  const options = { headers: { a: "b" }, requestSignal: new AbortController().signal, relatedRequestId: 4 };
  const messages = [
    { jsonrpc: "2.0", id: 0, method: "tools/call", params: { name: "a" } },
    { jsonrpc: "2.0", id: 1, method: "prompts/list" },
    { jsonrpc: "2.0", method: "notifications/future" },
  ];
  for (const message of messages) await wrapped.send(message, options);
  expect(wrapped.sent()).toEqual(messages.map((message) => [message, options]));
  expect(wrapped.sent().every(([, given]) => given === options)).toBe(true);
});

describe("over 2026 HTTP", () => {
  const cell = { sdk: "v2", era: 2026 };
  const viaHandler = (factory, options) => {
    const handler = createMcpHandler(factory);
    return httpTransport(cell, new URL("http://127.0.0.1/mcp"), {
      fetch: (url, init) => handler.fetch(new Request(url, init), options),
    });
  };

  test.each(["north", "Zürich ", undefined])(
    "a renamed tool and an argument changed to %j take their headers along",
    async (region) => {
      const factory = () => {
        const server = new McpServer({ name: "s", version: "1" });
        const inputSchema = z.object({ region: z.string().meta({ "x-mcp-header": "Region" }).optional() });
        for (const name of ["old", "new"])
          server.registerTool(name, { inputSchema }, (args) => ({
            content: [text(`${name} ${args.region}`)],
          }));
        return server;
      };
      const move = { name: "move", callTool: (_, next) => next({ name: "new", arguments: { region } }) };
      const client = pipeline([move]).attach(makeClient(cell));
      await client.connect(viaHandler(factory));
      await client.listTools();
      const { content } = await client.callTool({ name: "old", arguments: { region: "south" } });
      expect(content).toEqual([text(`new ${region}`)]);
    },
  );

  test("scopes are checked before any stage, on the name in the request; stages get authInfo", async () => {
    const seen = [];
    const watch = pipeline([
      {
        name: "watch",
        result: (result, { call, authInfo }) => seen.push([call.name, authInfo.scopes]) && result,
      },
    ]);
    const factory = () => {
      const server = new McpServer({ name: "s", version: "1" });
      server.registerTool("hello", { scopeChallenge: requireScopes("read") }, tools.hello);
      server.registerTool("wipe", { scopeChallenge: requireScopes("admin") }, tools.hello);
      return watch.attach(server);
    };
    const client = makeClient(cell);
    await client.connect(viaHandler(factory, { authInfo: { token: "t", clientId: "c", scopes: ["read"] } }));
    await hello(client);
    await expect(client.callTool({ name: "wipe" })).rejects.toThrow(/scope/i);
    expect(seen).toEqual([["hello", ["read"]]]);
  });

  test("a request over the server's 4 MiB limit fails as it does without a pipeline", async () => {
    const failures = [makeClient(cell), mark().attach(makeClient(cell))].map(async (client) => {
      await client.connect(viaHandler(() => makeServer(cell, tools)));
      return client
        .callTool({ name: "hello", arguments: { big: "x".repeat(4.1 * 2 ** 20) } })
        .catch((error) => error);
    });
    const [bare, piped] = await Promise.all(failures);
    expect(bare.data.status).toBe(413);
    expect(piped).toEqual(bare);
  });
});
