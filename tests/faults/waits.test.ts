// Tests faults that take seconds to show, because one of the proxy's timeouts has to expire.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { call, open, post, start, stateless } from "@toolpipe/fixtures/bare-http";
import {
  configFile,
  eventually,
  HELLO,
  isRunning,
  proxied,
  RAW,
  rawHost,
  serverEntry,
  TOOLPIPE,
} from "@toolpipe/fixtures/cli";
import { scratch } from "@toolpipe/fixtures/helpers";
import { greeted, proxyOf, rawServer, serving } from "@toolpipe/fixtures/library";
import { expect, onTestFinished, test } from "vitest";

/** Whether a promise is still pending. */
const isPending = async (promise) => (await Promise.race([promise, sleep(0, "pending")])) === "pending";

test.each(["ignores-probe", "no-probe"])(
  "a client of both eras connects over HTTP to a server that has the quirk %s",
  async (quirk) => {
    const client = await proxied({ sdk: "v2", era: 2026, front: "http" }, ["--", ...RAW, quirk]);
    expect(client.getNegotiatedProtocolVersion()).toBe("2025-11-25");
    expect((await client.callTool({ name: "text", arguments: { length: 1 } })).content[0].text).toBe('"x"');
  },
);

test("a late server's prompts and instructions are not lost", async () => {
  const initialize = {
    afterMs: 5500,
    instructions: "Knead first.",
    capabilities: { tools: {}, prompts: {} },
  };
  const host = await greeted(
    proxyOf({
      quick: rawServer(),
      late: rawServer({ initialize, "prompts/list": { prompts: [{ name: "bake" }] } }),
    }),
  );
  expect(host.greeting.capabilities.prompts).toEqual({ listChanged: true });
  await eventually(() =>
    expect(host.heard.map(({ method }) => method)).toEqual([
      "notifications/tools/list_changed",
      "notifications/prompts/list_changed",
    ]),
  );
  expect((await host.ask("prompts/list")).result.prompts).toEqual([{ name: "late__bake" }]);
  const described = (await host.ask("tools/list")).result.tools.filter(({ description }) => description);
  expect(described).toMatchObject([{ description: "For the tools that start with late__:\nKnead first." }]);
});

test("a server that has stopped answering keeps its place in the listings, and holds up nothing else", async () => {
  const reads = (from) => ({
    initialize: { capabilities: { tools: {}, resources: {} } },
    "resources/read": { contents: [], from },
  });
  const mcpServers = { stuck: rawServer(reads("stuck")), well: rawServer(reads("well")) };
  const host = rawHost(["--config", await configFile({ mcpServers })]);
  await host.ask("initialize", HELLO);
  const { tools } = (await host.ask("tools/list")).result;
  const pid = await host.said("stuck__freeze", { ms: 600_000 });
  const hung = host.call("stuck__echo", { text: "x".repeat(5_000_000) });

  for (const _ of [1, 2]) expect((await host.ask("tools/list")).result.tools).toEqual(tools);
  expect(await host.said("well__text", { length: 1 })).toBe("x");
  expect((await host.ask("resources/read", { uri: "x://unlisted" })).result.from).toBe("well");
  expect(await isPending(hung)).toBe(true);

  // Once the data queued for the server is over the limit, a further call is refused at once.
  const flood = Array.from({ length: 5 }, () => host.call("stuck__echo", { text: "x".repeat(10_000_000) }));
  expect((await flood.at(-1)).error.message).toContain(
    "is not reading its input, and over 32 MiB wait for it. The tool did not run",
  );

  host.child.stdin.end();
  expect(await host.exited).toBe(0);
  expect((await Promise.all([hung, ...flood])).every(({ error }) => error)).toBe(true);
  expect(isRunning(pid)).toBe(false);
});

test("a client that reads nothing of a shared server's flood is cut off, and the others go on", async () => {
  const proxy = proxyOf({ a: rawServer({}, { shared: true }) });
  const { url } = await serving(proxy.handle);
  const [slow, other] = [await start(url), await start(url)];
  const unread = [
    await open(url, call("flood", { count: 1300 }), slow),
    await open(url, ...stateless("tools/call", { name: "flood", arguments: { count: 1300 } })),
  ];
  await eventually(() => expect(proxy.logged.filter((line) => line.includes("is cut off"))).toHaveLength(2));
  for (const response of unread) await expect(response.toArray()).rejects.toThrow("aborted");
  expect((await post(url, call("echo"), other)).text).toContain("echo");
});

test.each([
  ["closes stdin", (child) => child.stdin.end()],
  ["sends SIGTERM", (child) => child.kill()],
  ["sends SIGKILL", (child) => child.kill("SIGKILL")],
])("a server has time to save its state when the host %s", async (_, leave) => {
  const file = join(await scratch(onTestFinished), "state");
  const host = rawHost(["--", ...RAW]);
  const pid = await host.said("saves", { file });
  leave(host.child);
  await eventually(() => expect(isRunning(pid)).toBe(false));
  expect(existsSync(file)).toBe(true);
});

test.each(["SIGQUIT", "SIGKILL"])("no process is left after %s to the proxy's group", async (signal) => {
  const cwd = await scratch(onTestFinished);
  const proxy = spawn(process.execPath, [TOOLPIPE, "proxy", "--", ...RAW], {
    cwd,
    detached: true,
    stdio: ["pipe", "pipe", "ignore"],
  });
  proxy.stdin.write(`${call("stubborn")}\n`);
  const [line] = await once(createInterface({ input: proxy.stdout }), "line");
  const pids = JSON.parse(JSON.parse(line).result.content[0].text);
  process.kill(-proxy.pid, signal);
  await eventually(() => expect(pids.filter(isRunning)).toEqual([]));
});

test.each([
  ["closes stdin", ({ stdin }) => stdin.end()],
  ["sends SIGTERM", (child) => child.kill("SIGTERM")],
])("no process is left when the host %s", async (_, leave) => {
  const host = rawHost(["--", ...RAW]);
  const pids = await host.said("stubborn");
  expect(pids.map(isRunning)).toEqual([true, true, true]);
  leave(host.child);
  expect(await host.exited).toBe(0);
  await eventually(() => expect(pids.filter(isRunning)).toEqual([]));
});

test("a server that dies or never answers leaves the others running", async () => {
  const mcpServers = { a: serverEntry(RAW), b: serverEntry(RAW), mute: serverEntry([...RAW, "mute"]) };
  const host = rawHost(["--config", await configFile({ mcpServers })]);
  expect((await host.ask("initialize", HELLO)).result.serverInfo.name).toBe("toolpipe");
  host.child.stdin.write('{"jsonrpc":"2.0","method":"notifications/initialized"}\n');
  expect((await host.call("a__die")).error.message).toContain('"a" was killed');
  await eventually(() => expect(host.lines.join()).toContain("notifications/tools/list_changed"));
  const { tools } = (await host.ask("tools/list")).result;
  expect(new Set(tools.map(({ name }) => name.split("__")[0]))).toEqual(new Set(["a", "b"]));
  const { pid } = await host.said("b__about");
  host.child.stdin.end();
  await host.exited;
  expect(isRunning(pid)).toBe(false);
});
