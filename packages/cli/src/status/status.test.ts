import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { HELLO, RAW, rawHost } from "@toolpipe/fixtures/cli";
import { ROOT } from "@toolpipe/fixtures/helpers";
import { homeWith, SECRET } from "@toolpipe/fixtures/host-files";
import { expect, test } from "vitest";

const SETTINGS = ".config/toolpipe/settings.jsonc";
const LOGINS = `${process.platform === "darwin" ? "Library/Preferences" : ".config"}/toolpipe/logins`;
const LOGIN = readFileSync(join(ROOT, "fixtures/formats/login-1.json"), "utf8");
/** It leaves a file if it is ever started. */
const shop = {
  command: process.execPath,
  args: ["-e", 'require("fs").writeFileSync("started", "")', SECRET],
  env: { KEY: SECRET },
};
const config = (mcpServers, more) => JSON.stringify({ ...more, mcpServers });

test("lists each server's state, the settings, the store, the logins and what the log says, with no secret", async () => {
  const home = await homeWith({
    ".claude.json": config(
      {
        shop,
        docs: { type: "http", url: `https://docs.test/${SECRET}`, headers: { Key: SECRET } },
        joined: { command: `npx shop --key ${SECRET}` },
        preloaded: { ...shop, env: { NODE_OPTIONS: SECRET } },
      },
      { projects: { "/other": { mcpServers: { theirs: shop } } } },
    ),
    ".gemini/settings.json": config({ off: shop }, { mcp: { excluded: ["off"] } }),
    [SETTINGS]: JSON.stringify({
      use: [{ redact: { patterns: [SECRET] } }],
      log: true,
      servers: { shpo: { use: ["retry"] } },
    }),
    [`${LOGINS}/docs.test-0123abcd.json`]: LOGIN,
  });
  await home.run(["install", "--yes"]);
  await home.write(".cursor/mcp.json", config({ later: shop }));
  const host = rawHost(["--name", "shop", "--", ...RAW], { env: { HOME: home.at("") } });
  await host.ask("initialize", { ...HELLO, clientInfo: { name: "claude-code", version: "1" } });
  for (const [name, args] of [
    ["text", { length: 1 }],
    ["text", { length: 100_000 }],
    ["echo", { key: SECRET }],
  ])
    await host.call(name, args);

  const { status, stdout, stderr } = await home.run(["status"]);
  expect([status, stderr]).toEqual([0, ""]);
  for (const line of [
    /Claude Code: ~\/.claude.json\n/,
    /\* shop: wrapped\n/,
    /docs: not wrapped, as it is remote/,
    /joined: not wrapped, as its "command" has arguments/,
    /preloaded: not wrapped, as its NODE_OPTIONS/,
    /theirs \(in \/other\): not wrapped, as install has not been run in that project/,
    /later: not wrapped, as install has not been run since/,
    /off \(switched off\): wrapped/,
    /every other server: use redact \(patterns\); log ~\/.local\/state\/toolpipe\/log.jsonl/,
    /shpo: use redact \(patterns\), retry.*no server here has this --name/,
    /~\/.cache\/toolpipe: 1\d\d\.\d kB/,
    /docs.test: logged in/,
    /shop: 3 calls since [\d-]+, 0 with an error; 100\.\d kB from the server.*\n +2 results changed: by budget 1, redact 1/,
  ])
    expect(stdout).toMatch(line);
  for (const secret of [SECRET, ...Object.values(JSON.parse(LOGIN).tokens)])
    expect(stdout).not.toContain(secret);
  expect(existsSync(home.at("project/started"))).toBe(false);
});

test.each([
  [
    { command: "/gone/node", args: ["/gone/bin/toolpipe.js", "proxy", "--", shop.command] },
    "/gone/node is not there",
  ],
  [
    { command: shop.command, args: ["/gone/bin/toolpipe.js", "proxy", "--", shop.command] },
    "/gone/bin/toolpipe.js is not there",
  ],
  [{ command: "toolpipe", args: ["proxy", "--", "gone-server"] }, "gone-server is not on this shell's PATH"],
  [
    { command: "toolpipe", args: ["proxy", "--config", "/gone/toolpipe.json"] },
    "/gone/toolpipe.json is not there",
  ],
  [{ command: "toolpipe", args: ["proxy", "--", shop.command], cwd: "/gone" }, "/gone is not there"],
  [
    { command: "toolpipe", args: ["proxy", "--", shop.command] },
    "the settings are broken",
    { [SETTINGS]: "{" },
  ],
])("says that %j can't start", async (entry, cause, more) => {
  const home = await homeWith({ ".cursor/mcp.json": config({ shop: entry }), ...more });
  expect(await home.run(["status"])).toMatchObject({
    status: 1,
    stdout: expect.stringContaining(`! shop: wrapped\n      It can't start: ${cause}.`),
  });
});

test("goes on past a file that is broken, and changes nothing", async () => {
  const home = await homeWith({
    ".claude.json": `{"a": ${SECRET}`,
    ".cursor/mcp.json": config({ shop }),
    [SETTINGS]: '{\n"use": 1}',
  });
  const before = await home.all();
  const { status, stdout } = await home.run(["status"]);
  expect([status, stdout]).toEqual([
    1,
    expect.stringMatching(/claude.json:1:7.*shop: not wrapped.*settings.jsonc:2:1: use: expected array/s),
  ]);
  expect(stdout).not.toContain(SECRET);
  expect(await home.all()).toEqual(before);
});

test("a call that its host gave up on counts as an error", async () => {
  const line = (outcome) =>
    `${JSON.stringify({ time: "2027-01-04", server: "shop", outcome, sizes: {}, changes: [] })}\n`;
  const home = await homeWith({
    ".config/toolpipe/settings.jsonc": '{"log":"~/log.jsonl"}',
    "log.jsonl": ["ok", "pending", "cancelled"].map(line).join(""),
  });
  expect((await home.run(["status"])).stdout).toContain("shop: 3 calls since 2027-01-04, 1 with an error");
});
