import { chmodSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  configFile,
  eventually,
  HELLO,
  httpProxy,
  rawHost,
  TOOLPIPE,
  toolpipe,
} from "@toolpipe/fixtures/cli";
import { httpTransport, makeClient, script } from "@toolpipe/fixtures/connect";
import { scratch } from "@toolpipe/fixtures/helpers";
import { expect, onTestFinished, test } from "vitest";

const SERVER = ["--", process.execPath, script("everyday/server.js")];
const LINE = "line 2999 GET /shelf/89 200";
const idIn = (result) => /"id":"([\w-]{22})"/.exec(result.content.at(-1).text)[1];

/** A user with an empty home, who starts proxies for Claude Code. */
async function user() {
  const home = await scratch(onTestFinished);
  const env = { HOME: home, USERPROFILE: home };
  async function start(config, server = SERVER) {
    const host = rawHost([...(config ? ["--config", await configFile(config)] : []), ...server], { env });
    await host.ask("initialize", { ...HELLO, clientInfo: { name: "claude-code", version: "1" } });
    return Object.assign(host, {
      cut: async () => idIn((await host.call("log", { count: 5000 })).result),
      read: async (id) => (await host.call("read_result", { id, lines: "3000" })).result.content[0].text,
      resource: async (id) => {
        const { result, error } = await host.ask("resources/read", {
          uri: `toolpipe://store/${id}?lines=3000`,
        });
        return result?.contents[0].text ?? error.message;
      },
    });
  }
  return { home, env, cache: join(home, ".cache/toolpipe"), start };
}

test("a result is saved only when it is cut, and is then read in any proxy, also after a kill", async () => {
  const { home, cache, start } = await user();
  const [first, other] = await Promise.all([start(), start({ store: { ttlMs: 1, maxBytes: 1000 } })]);
  await first.call("log", { count: 5 });
  expect(await other.read("none")).toContain("not one of this server's");
  expect(readdirSync(home)).toEqual([]);

  const id = await first.cut();
  first.child.kill("SIGKILL");
  const later = await start();
  for (const proxy of [other, later])
    expect([await proxy.read(id), await proxy.resource(id)]).toEqual([LINE, LINE]);
  expect([readdirSync(cache).length, first.stderr]).toEqual([1, ""]);
});

test.skipIf(process.platform === "win32")("a folder that was open to others is closed", async () => {
  const { cache, start } = await user();
  mkdirSync(cache, { recursive: true });
  chmodSync(cache, 0o755);
  await (await start()).cut();
  expect(statSync(cache).mode & 0o777).toBe(0o700);
});

test("with a home that can't be written, results are kept in memory, and stderr says so once", async () => {
  const { home, start } = await user();
  writeFileSync(join(home, ".cache"), "");
  const proxy = await start();
  for (const _ of [1, 2]) expect(await proxy.read(await proxy.cut())).toBe(LINE);
  await eventually(() => expect(proxy.stderr).toMatch(/^toolpipe: .*\.cache.toolpipe.*kept in memory.*\n$/));
});

test("nothing is written with store.memory, over HTTP, or by check", async () => {
  const { home, env, start } = await user();
  const proxy = await start({ store: { memory: true } });
  expect(await proxy.read(await proxy.cut())).toBe(LINE);

  const { url } = await httpProxy(["--host", "claude-code", ...SERVER], { env });
  const client = makeClient({ sdk: "v1" });
  onTestFinished(() => client.close());
  await client.connect(httpTransport({ sdk: "v1" }, url));
  expect(idIn(await client.callTool({ name: "log", arguments: { count: 5000 } }))).toBeDefined();

  const show = [
    "check",
    "--host",
    "claude-code",
    "--show",
    "--tool",
    "log",
    "--args",
    '{"count":5000}',
    ...SERVER,
  ];
  expect((await toolpipe(show, { env })).stdout).toContain("Go on with read_result");
  expect(readdirSync(home)).toEqual([]);
});

test.each([
  ["a config", {}, { store: { ttlMs: 60_000 } }],
  ["the server's own settings", { servers: { shop: { store: { ttlMs: 60_000 } } } }, undefined],
])("store.memory in the settings still holds when %s set only a limit", async (_, settings, config) => {
  const { home, start } = await user();
  mkdirSync(join(home, ".config/toolpipe"), { recursive: true });
  const file = join(home, ".config/toolpipe/settings.jsonc");
  writeFileSync(file, JSON.stringify({ store: { memory: true }, ...settings }));
  const proxy = await start(config, ["--name", "shop", ...SERVER]);
  expect(await proxy.read(await proxy.cut())).toBe(LINE);
  expect(readdirSync(home)).toEqual([".config"]);
});

test("a directory may start with ~", async () => {
  const { home, start } = await user();
  await (await start({ store: { directory: "~/results" } })).cut();
  expect([readdirSync(home), readdirSync(join(home, "results")).length]).toEqual([["results"], 1]);
});

test("memory and a directory together are refused", async () => {
  const config = await configFile({ store: { memory: true, directory: "results" } });
  expect((await toolpipe(["proxy", "--config", config, ...SERVER])).stderr).toContain(
    '"memory" goes with neither',
  );
});

const REDACTING = { use: [{ redact: { patterns: ["shelf/89"] } }] };

test("a proxy that redacts reads its own results after a restart, and none that were stored unredacted", async () => {
  const { start } = await user();
  const [plain, before, after] = await Promise.all([start(), start(REDACTING), start(REDACTING)]);
  const [open, redacted] = [await plain.cut(), await before.cut()];
  for (const proxy of [after, plain])
    expect(await proxy.read(redacted)).toBe(LINE.replace("shelf/89", "[redacted]"));
  expect([await after.read(open), await after.resource(open)]).toEqual([
    expect.stringContaining("not one of this server's"),
    expect.stringContaining("never made for this caller"),
  ]);
});

test("what is redacted is not saved", async () => {
  const { cache, start } = await user();
  await (await start(REDACTING)).cut();
  const saved = readFileSync(join(cache, readdirSync(cache)[0]), "utf8");
  expect([saved.includes("shelf/88"), saved.includes("shelf/89")]).toEqual([true, false]);
});

test("a proxy that redacts does so to what it reads of the proxy behind it", async () => {
  const { start } = await user();
  const proxy = await start(REDACTING, ["--", process.execPath, TOOLPIPE, "proxy", ...SERVER]);
  const id = await proxy.cut();
  const redacted = LINE.replace("shelf/89", "[redacted]");
  expect([await proxy.read(id), await proxy.resource(id)]).toEqual([redacted, redacted]);
});
