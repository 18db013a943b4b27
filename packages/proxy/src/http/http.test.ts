import { setTimeout as sleep } from "node:timers/promises";
import { call, lastMessage, message, open, post, said, start } from "@toolpipe/fixtures/bare-http";
import {
  configFile,
  eventually,
  HELLO,
  httpProxy,
  isRunning,
  RAW,
  serverEntry,
  toolpipe,
} from "@toolpipe/fixtures/cli";
import { callTool, httpTransport, makeClient, script } from "@toolpipe/fixtures/connect";
import { expect, onTestFinished, test } from "vitest";

test("Host, Origin and the token are checked", async () => {
  const config = await configFile({ http: { allowedOrigins: ["https://app.example"] } });
  const { url } = await httpProxy(["--config", config, "--", ...RAW], { env: { TOOLPIPE_TOKEN: "sesame" } });
  const status = async (headers) =>
    (await post(url, message("initialize", HELLO), { authorization: "Bearer sesame", ...headers })).status;
  expect(await status({ host: "evil.example" })).toBe(403);
  expect(await status({ origin: "https://evil.example" })).toBe(403);
  expect(await status({ authorization: "Bearer sesam" })).toBe(401);
  expect(await status({ authorization: "" })).toBe(401);
  expect(await status({ origin: "https://app.example" })).toBe(200);
});

test("it won't listen beyond loopback without a token", async () => {
  const { status, stderr } = await toolpipe(["proxy", "--port", "0", "--listen", "0.0.0.0", "--", ...RAW]);
  expect([status, stderr]).toEqual([2, expect.stringContaining("needs a bearer token")]);
});

test("each session has its own server and links, and they end with it", async () => {
  const { url, child, exited } = await httpProxy([
    "--config",
    await configFile({ use: ["media-gate"] }),
    "--",
    ...RAW,
  ]);
  const [one, two] = [await start(url), await start(url)];
  const [first, second] = [await said(url, one, "stubborn"), await said(url, two, "stubborn")];

  const { uri } = lastMessage(await post(url, call("image", { bytes: 1e6 }), one)).result.content[1];
  expect(lastMessage(await post(url, message("resources/read", { uri }), one))).toHaveProperty("result");
  expect(lastMessage(await post(url, message("resources/read", { uri }), two))).toHaveProperty("error");

  await post(url, "", one, "DELETE");
  await eventually(() => expect([first.filter(isRunning), second.filter(isRunning)]).toEqual([[], second]));
  expect((await post(url, call("about"), one)).status).toBe(404);
  child.kill();
  expect(await exited).toBe(0);
  await eventually(() => expect(second.filter(isRunning)).toEqual([]));
});

test("a session expires when it is idle, and not while a call is open", async () => {
  const { url } = await httpProxy(["--config", await configFile({ http: { idleSeconds: 1 } }), "--", ...RAW]);
  const session = await start(url);
  const { pid } = await said(url, session, "about");
  const hung = await open(url, call("hang", {}, 9), session);
  await sleep(1500);
  await post(
    url,
    JSON.stringify({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 9 } }),
    session,
  );
  expect(await hung.toArray()).toEqual([]);
  expect((await said(url, session, "about")).cancelled).toEqual([9]);
  await eventually(() => expect(isRunning(pid)).toBe(false));
  expect((await post(url, call("about"), session)).status).toBe(404);
});

test("a server that is gone for good ends its own session alone", async () => {
  const { url } = await httpProxy(["--config", await configFile({ maxRestarts: 0 }), "--", ...RAW]);
  const [one, two] = [await start(url), await start(url)];
  expect((await post(url, call("die"), one)).text).toContain("was killed by SIGKILL");
  expect((await post(url, call("about"), one)).status).toBe(404);
  expect(await said(url, two, "about")).toHaveProperty("pid");
});

test("digits and off-spec answers pass, and a bad request fails alone", async () => {
  const { url } = await httpProxy(["--use", "none", "--max-message-bytes", "9999", "--", ...RAW]);
  const session = await start(url);
  expect((await post(url, call("echo", { text: "x".repeat(99_999) }), session)).status).toBe(413);
  expect(
    (
      await post(
        url,
        call("echo", { a: 0 }).replace('"a":0', `"a":${"[".repeat(1001)}${"]".repeat(1001)}`),
        session,
      )
    ).text,
  ).toContain("nested");
  expect((await post(url, "{", session)).status).toBe(400);
  expect(
    (await post(url, call("echo", { a: 0 }).replace('"a":0', '"a":9007199254740993'), session)).text,
  ).toContain("9007199254740993");
  const line = '{"jsonrpc":"2.0","id":2,"result":{"_meta":null,"n":9007199254740993}}';
  expect((await post(url, call("raw", { line }), session)).text).toContain(line);
});

test.each([false, true])(
  "a slow client stops a server that it has alone, and then gets everything (shared: %s)",
  async (shared) => {
    const proxy = await httpProxy([
      "--config",
      await configFile({ servers: { a: { ...serverEntry(RAW), shared } } }),
    ]);
    const response = await open(proxy.url, call("flood", { count: 1000 }), await start(proxy.url));
    for (let before; before !== proxy.stderr; await sleep(300)) before = proxy.stderr;
    expect(proxy.stderr).not.toContain("flooded 500\n");
    expect(
      Buffer.concat(await response.toArray())
        .toString()
        .match(/^data: /gm),
    ).toHaveLength(1001);
  },
);

test("stateless clients that use the same ids get their own progress and results", async () => {
  const { url } = await httpProxy(["--", process.execPath, script("matrix-server.js"), "v2", "Server"]);
  const progress = await Promise.all(
    [1, 2, 3].map(async () => {
      const client = makeClient({ sdk: "v2", era: 2026 });
      await client.connect(httpTransport({ sdk: "v2" }, url));
      onTestFinished(() => client.close());
      const seen = [];
      await callTool(client, { name: "progress" }, { onprogress: ({ progress }) => seen.push(progress) });
      return seen;
    }),
  );
  expect(progress[0]).not.toEqual([]);
  expect(progress).toEqual([progress[0], progress[0], progress[0]]);

  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  const headers = { "mcp-protocol-version": "2026-07-28", "mcp-method": "tools/call", "mcp-name": "another" };
  expect((await post(url, message("tools/call", { name: "progress", _meta }), headers)).text).toContain(
    "-32020",
  );
});
