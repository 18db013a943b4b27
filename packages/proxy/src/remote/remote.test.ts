import { McpServer } from "@modelcontextprotocol/server";
import { HELLO, proxied, rawHost } from "@toolpipe/fixtures/cli";
import { httpHandler, listen } from "@toolpipe/fixtures/connect";
import { gate } from "@toolpipe/fixtures/helpers";
import { serving } from "@toolpipe/fixtures/library";
import { makeServer } from "@toolpipe/fixtures/servers";
import { expect, test } from "vitest";
import { z } from "zod";

/** An HTTP server that answers each call with the text of its `result` argument. */
const parrot = (type) =>
  serving(async (request, response) => {
    const { id, params } = JSON.parse(Buffer.concat(await request.toArray()));
    const { result = '{"tools":[]}', repeat = 0 } = params?.arguments ?? {};
    const json = `{"result":${result.replace("…", "x".repeat(repeat))},"id":${JSON.stringify(id)},\n"jsonrpc":"2.0"}`;
    const event = `: hello\r\n\r\nevent: message\r\ndata: ${json.replace(repeat ? "\n" : "\0", "").replace("\n", "\r\ndata: ")}\r\n\r\n`;
    response.writeHead(200, { "content-type": type }).end(type === "application/json" ? json : event);
  });

test.each(["application/json", "text/event-stream"])(
  "what the SDK would drop or round arrives as %s",
  async (type) => {
    const host = rawHost(["--max-message-bytes", "5000", "--url", (await parrot(type)).url.href]);
    const answer = (args) => host.line("tools/call", { name: "parrot", arguments: args });
    expect(await answer({ result: '{"content":[{"type":"text","text":"…"}]}', repeat: 9999 })).toContain(
      "over toolpipe's limit",
    );
    expect(await answer({ result: '{"content":[],"_meta":null,"n":9007199254740993}' })).toContain(
      '"result":{"content":[],"n":9007199254740993}',
    );
  },
);

test("headers are sent and never logged, and a refusal names its status", async () => {
  let seen;
  const { url } = await serving((request, response) => {
    seen = request.headers;
    response.writeHead(401).end(`bad token: ${seen.authorization}`);
  });
  const host = rawHost(
    [
      "--verbose",
      "--url",
      `${url}?key=sesame`,
      "--bearer-env",
      "X-Key",
      "--header",
      "X-A:b:c",
      "--header-env",
      "X-Key",
    ],
    { env: { "X-Key": "sesame" } },
  );
  const { error } = await host.ask("initialize", HELLO);
  expect(seen).toMatchObject({ authorization: "Bearer sesame", "x-a": "b:c", "x-key": "sesame" });
  expect(error.message).toContain("HTTP 401");
  host.child.stdin.end();
  await host.exited;
  expect(host.stderr).toContain("HTTP 401");
  expect(host.stderr + error.message).not.toContain("sesame");
});

test.each(["http", "sse"])("a pending call fails when its %s server goes", async (transport) => {
  const started = gate();
  const tools = { hang: () => new Promise(started.open) };
  const server = await serving(httpHandler({ sdk: "v1", transport }, () => makeServer({ sdk: "v1" }, tools)));
  const client = await proxied({ sdk: "v1" }, ["--url", server.url.href]);
  const call = client.callTool({ name: "hang", arguments: {} });
  await started;
  await server.close();
  await expect(call).rejects.toThrow(/The server "127.0.0.1:\d+" .*The tool may have run/);
});

test("a server that is not there is named as the cause", async () => {
  const server = await listen(() => {});
  await server.close();
  expect((await rawHost(["--url", server.url.href]).call("any")).error.message).toMatch(
    /ECONNREFUSED.*did not run/,
  );
});

test("on the stateless era, an argument gets the header that its schema asks for", async () => {
  const { url } = await serving(
    httpHandler({ transport: "createMcpHandler" }, () => {
      const server = new McpServer({ name: "regions", version: "1" });
      const inputSchema = z.object({ region: z.string().meta({ "x-mcp-header": "Region" }) });
      server.registerTool("where", { inputSchema }, ({ region }) => ({
        content: [{ type: "text", text: region }],
      }));
      return server;
    }),
  );
  const client = await proxied({ sdk: "v2", era: 2026 }, ["--url", url.href]);
  await client.listTools();
  expect((await client.callTool({ name: "where", arguments: { region: "Köln" } })).content[0].text).toBe(
    "Köln",
  );
});
