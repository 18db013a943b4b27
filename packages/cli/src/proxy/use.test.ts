// The middleware for production, from `--use` and from a config.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { SpanKind } from "@opentelemetry/api";
import { pipeline } from "@toolpipe/core";
import { configFile, eventually, HELLO, httpProxy, RAW, rawHost, TOOLPIPE } from "@toolpipe/fixtures/cli";
import { httpTransport, makeClient, script, stdio } from "@toolpipe/fixtures/connect";
import { ROOT, scratch } from "@toolpipe/fixtures/helpers";
import { rawServer } from "@toolpipe/fixtures/library";
import { startOtel } from "@toolpipe/fixtures/otel";
import { telemetry } from "@toolpipe/telemetry";
import { expect, onTestFinished, test } from "vitest";

async function greeted(args) {
  const host = rawHost(args);
  await host.ask("initialize", HELLO);
  return Object.assign(host, {
    names: async () => (await host.ask("tools/list")).result.tools.map(({ name }) => name),
  });
}
const configured = async (config) => greeted(["--config", await configFile(config)]);
const listing = (...tools) => ({
  "tools/list": { tools: tools.map((tool) => ({ inputSchema: { type: "object" }, ...tool })) },
});
const recordsIn = ({ stderr }) =>
  [...stderr.matchAll(/^toolpipe: (\{.*)$/gm)].map(([, json]) => JSON.parse(json));

test.each([
  { includeTools: ["echo", "about"] },
  { tools: ["ech?", "about"] },
  { excludeTools: ["die"], disabledTools: ["text"] },
])("a pasted %j hides tools of its own server alone, from the meta-tools too", async (filter) => {
  const answers = listing(...["echo", "about", "die", "text"].map((name) => ({ name })));
  const [a, b] = [rawServer(answers, filter), rawServer(answers, { tools: ["*"], excludeTools: [] })];
  const [lone, hub] = await Promise.all([
    configured({ mcpServers: { a } }),
    configured({ mcpServers: { "my a": a, b }, metaTools: true }),
  ]);
  expect(await lone.names()).toEqual(["echo", "about"]);
  expect((await lone.call("die")).error.message).toBe("Tool not found: die");
  expect((await hub.said("list_tools")).tools.map(({ name }) => name).join(" ")).toBe(
    "my_a__echo my_a__about b__echo b__about b__die b__text",
  );
  for (const [name, args] of [["my_a__die"], ["die"], ["call_tool", { name: "my_a__die" }]])
    expect(JSON.stringify(await hub.call(name, args))).toContain("Tool not found");
  expect(await hub.said("b__text", { length: 1 })).toBe("x");
});

test("--use tool-filter leaves the read-only tools, and --use telemetry says that it has no SDK", async () => {
  const file = await configFile({
    mcpServers: {
      a: rawServer(listing({ name: "die" }, { name: "echo", annotations: { readOnlyHint: true } })),
    },
  });
  const host = await greeted(["--config", file, "--use", "tool-filter,telemetry"]);
  expect(await host.names()).toEqual(["echo"]);
  await host.call("echo");
  await host.call("echo");
  await eventually(() => expect(host.stderr.match(/no OpenTelemetry SDK/g)).toHaveLength(1));
});

test("a timeout cancels the call at the server, and only a safe tool is called again, also after a crash", async () => {
  const safe = { annotations: { idempotentHint: true } };
  const host = await configured({
    mcpServers: {
      a: rawServer(
        listing({ name: "hang", ...safe }, { name: "notify" }, { name: "die", ...safe }, { name: "about" }),
      ),
    },
    use: ["call-log", { retry: { attempts: 2, delayMs: 1 } }, { timeout: { ms: 1000 } }],
  });
  await host.names();
  for (const { result } of await Promise.all([host.call("hang"), host.call("notify", { beforeMs: 60_000 })]))
    expect(result.content[0].text).toMatch(/timed out after 1 s.* may have run/);
  expect((await host.said("about")).cancelled).toHaveLength(3);
  // The process that had served calls is not replaced unnoticed. Its successor has served none, and is.
  expect((await host.call("die")).error.message).toMatch(/in its memory is gone.*may have run/);
  expect((await host.call("die")).error.message).toContain("may have run");
  await eventually(() => expect(host.stderr.match(/it is started again/g)).toHaveLength(3));
  await eventually(() =>
    expect(recordsIn(host).map(({ tool, outcome, errorType }) => [tool, outcome, errorType])).toEqual([
      ["notify", "error", "timeout"],
      ["hang", "error", "timeout"],
      ["about", "ok", undefined],
      ["die", "failed", "-32603"],
      ["die", "failed", "-32603"],
    ]),
  );
});

test("over HTTP, each session has its own rate limit, and call-log sees what the default stages do", async () => {
  const file = await configFile({ use: [{ "rate-limit": { calls: 1 } }, "call-log"], host: "generic" });
  const proxy = await httpProxy(["--config", file, "--", ...RAW]);
  const sessions = [];
  for (const sdk of ["v1", "v2"]) {
    const client = makeClient({ sdk });
    await client.connect(httpTransport({ sdk }, proxy.url));
    onTestFinished(() => client.close());
    const call = () => client.callTool({ name: "text", arguments: { length: 500_000 } });
    expect([(await call()).isError, (await call()).content[0].text]).toEqual([
      undefined,
      expect.stringContaining("Try again in"),
    ]);
    sessions.push(client.transport.sessionId);
  }
  await eventually(() => expect(recordsIn(proxy)).toHaveLength(4));
  const [cut, , second] = recordsIn(proxy);
  expect([cut, second].map(({ caller }) => caller.sessionId)).toEqual(sessions);
  expect(cut.changes.map(({ middleware }) => middleware)).toContain("budget");
  expect([cut.sizes.original > 500_000, cut.sizes.result < 100_000]).toEqual([true, true]);
});

test.each([2025, 2026])(
  "in the %i era, a stage is told the headers and the id of the host's own request",
  async (era) => {
    const stage = `export default { name: "tell", callTool: (call, next, { headers, requestId }) =>
    ({ content: [], structuredContent: { tenant: headers["x-tenant"], requestId } }) };`;
    const proxy = await httpProxy([
      "--config",
      await configFile(stage, "a.mjs"),
      "--",
      process.execPath,
      join(ROOT, "examples/dist/server.js"),
    ]);
    const ids = [];
    const look = { name: "look", callTool: (call, next, { requestId }) => ids.push(requestId) && next(call) };
    const client = pipeline([look]).attach(makeClient({ sdk: "v2", era }));
    await client.connect(
      httpTransport({ sdk: "v2" }, proxy.url, { requestInit: { headers: { "X-Tenant": "north" } } }),
    );
    onTestFinished(() => client.close());
    expect((await client.callTool({ name: "stock" })).structuredContent).toEqual({
      tenant: "north",
      requestId: ids[0],
    });
  },
);

test("one trace runs from a client through the proxy to a server, each in a process of its own", async () => {
  const otel = startOtel();
  onTestFinished(otel.stop);
  const SPANS = join(await scratch(onTestFinished), "spans");
  const env = { SPANS, NODE_OPTIONS: `--import=${pathToFileURL(script("traced.js"))}` };
  const client = pipeline([telemetry()]).attach(makeClient({ sdk: "v1" }));
  const server = [process.execPath, join(ROOT, "examples/dist/production.js")];
  await client.connect(
    stdio({ sdk: "v1" }, [TOOLPIPE, "proxy", "--use", "telemetry", "--", ...server], { env }),
  );
  onTestFinished(() => client.close());
  await client.callTool({ name: "settings", arguments: {} });

  const isCall = ({ name }) => name === "tools/call settings";
  const own = otel.spans().find(isCall);
  const [inServer, inProxy] = await eventually(() => {
    const spans = readFileSync(SPANS, "utf8").trim().split("\n").map(JSON.parse).filter(isCall);
    expect(spans).toHaveLength(2);
    return spans;
  });
  const { traceId, spanId } = own.spanContext();
  expect(own.kind).toBe(SpanKind.CLIENT);
  expect(inProxy).toMatchObject({
    traceId,
    parentId: spanId,
    kind: SpanKind.SERVER,
    pid: client.transport.pid,
  });
  expect(inServer).toMatchObject({ traceId, parentId: inProxy.spanId, kind: SpanKind.SERVER });
  expect(inServer.pid).not.toBe(inProxy.pid);
  expect(inServer.attributes["toolpipe.changed_by"]).toContain("redact");
});

test("a config has the proxy leave out a null that the schema doesn't allow", async () => {
  const inputSchema = { type: "object", properties: { row: { type: "string" } } };
  const host = await configured({
    mcpServers: { a: rawServer({ "tools/list": { tools: [{ name: "echo", inputSchema }] } }) },
    use: [{ repair: { nulls: "drop" } }],
  });
  await host.names();
  expect((await host.said("echo", { row: null })).params.arguments).toEqual({});
});
