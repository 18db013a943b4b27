// Runs `toolpipe install`, has a real host make a call, and then runs `toolpipe uninstall`.
import { mkdir, readFile, symlink } from "node:fs/promises";
import { join } from "node:path";
import { TOOLPIPE, toolpipe } from "@toolpipe/fixtures/cli";
import { httpHandler, listen, script } from "@toolpipe/fixtures/connect";
import { amongTried, drive, REAL_HOSTS } from "@toolpipe/fixtures/real-hosts/drive";
import { makeServer } from "@toolpipe/fixtures/servers";
import { test } from "vitest";

const SERVER = { command: process.execPath, args: [script("real-hosts/server.js"), "short"] };

/**
 * A model that calls a tool. It returns the text that it is sent, and whether it is offered `read_result`.
 */
function* calling(name) {
  const offered = (yield { listsTools: true }).map((tool) => tool.name);
  return { text: (yield { name }).text, hasReader: offered.some((each) => each.endsWith("read_result")) };
}

/**
 * Returns an `around` function for `drive`. It runs the host between `install` and `uninstall`, and checks
 * that each config file is restored.
 */
function installed(expect, flags = []) {
  return async (home, files, run) => {
    const read = () => Promise.all(files.map((file) => readFile(join(home, file), "utf8")));
    const options = { cwd: join(home, "project"), env: { HOME: home, PATH: join(home, "bin") } };
    await mkdir(join(home, "bin"));
    await symlink(TOOLPIPE, join(home, "bin/toolpipe"));
    const before = await read();
    expect(await toolpipe(["install", "--yes", ...flags], options)).toMatchObject({ status: 0, stderr: "" });
    const wrapped = await read();
    expect(wrapped).not.toEqual(before);
    await run();
    const used = await read();
    expect(await toolpipe(["uninstall", "--yes"], options)).toMatchObject({ status: 0, stderr: "" });
    for (const [index, after] of (await read()).entries()) {
      if (used[index] === wrapped[index]) expect(after).toBe(before[index]);
      else {
        // The host has written settings of its own into the file, and `uninstall` has to keep those.
        const { mcpServers, mcp } = JSON.parse(before[index]);
        expect(JSON.parse(after)).toEqual({ ...JSON.parse(used[index]), mcpServers, mcp });
      }
    }
  };
}

const inFile = (host, file = ".claude.json") => (host === "claude-code" ? { file } : {});

test.concurrent.for([
  ...REAL_HOSTS.map((host) => [host, inFile(host)]),
  ["claude-code", { file: "project/.mcp.json" }],
])("%s makes a call through the proxy %j", async ([host, place], { expect }) => {
  const { text, hasReader } = await drive(
    host,
    { ...SERVER, ...place },
    calling("text_and_data"),
    installed(expect),
  );
  for (const marker of ["text-marker", "data-marker"]) expect(text).toContain(marker);
  expect(hasReader).toBe(true);
});

test.concurrent("Claude Code makes a call through the proxy to a server that is slow to start", async ({
  expect,
}) => {
  const slow = {
    command: "/bin/sh",
    args: ["-c", 'sleep 3; exec "$@"', "sh", SERVER.command, ...SERVER.args],
  };
  const server = { ...slow, ...inFile("claude-code") };
  const { text } = await drive("claude-code", server, calling("text_and_data"), installed(expect));
  expect(text).toMatch(/text-marker.*data-marker/s);
});

test.concurrent.for(amongTried("claude-code", "codex-cli", "gemini-cli", "opencode"))(
  "%s reaches a remote server that was named through the proxy, with its header",
  async (host, { expect, onTestFinished }) => {
    const keys = new Set();
    const stock = () => ({ content: [{ type: "text", text: "Counted" }], structuredContent: { rye: 3 } });
    const handle = httpHandler({ sdk: "v2" }, () => makeServer({ sdk: "v2" }, { stock }));
    const { url, close } = await listen(
      (request, response) => keys.add(request.headers["x-api-key"]) && handle(request, response),
    );
    onTestFinished(close);
    const server = { url: url.href, headers: { "X-Api-Key": "sesame" }, ...inFile(host) };
    const { text, hasReader } = await drive(
      host,
      server,
      calling("stock"),
      installed(expect, ["--server", "shop"]),
    );
    expect(text).toMatch(/Counted.*"rye":3/s);
    expect([hasReader, ...keys]).toEqual([true, "sesame"]);
  },
);
