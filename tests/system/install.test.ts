// What `toolpipe install` needs a terminal or a file system of its own for.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { eventually, TOOLPIPE } from "@toolpipe/fixtures/cli";
import { run } from "@toolpipe/fixtures/helpers";
import { CODEX, homeWith } from "@toolpipe/fixtures/host-files";
import { quote } from "shell-quote";
import { expect, test } from "vitest";

const FILE = ".codex/config.toml";

/** Runs `install` in a terminal up to its question, and gives the function that answers it. */
async function asking(home) {
  const command = quote([process.execPath, TOOLPIPE, "install"]);
  const env = { HOME: home.at(""), PATH: "/usr/bin:/bin" };
  const terminal = spawn("script", ["--quiet", "--return", "--command", command, "/dev/null"], {
    cwd: home.at("project"),
    env,
  });
  let screen = "";
  terminal.stdout.on("data", (chunk) => {
    screen += chunk;
  });
  await eventually(() => expect(screen).toContain("Change 2 servers in 1 file? [y/N]"));
  return async (keys) => {
    terminal.stdin.write(keys);
    const [status] = await once(terminal, "close");
    return { status, screen };
  };
}

test.each([
  ["y\r", true],
  ["\r", false],
  ["no\r", false],
  ["\x03", false],
  ["\x04", false],
])("in a terminal, after %j, it has changed the file: %s", async (keys, changes) => {
  const home = await homeWith({ [FILE]: CODEX });
  const { status, screen } = await (await asking(home))(keys);
  expect([status, screen]).toEqual([
    0,
    expect.stringContaining(changes ? "Restart your hosts" : "Nothing was changed"),
  ]);
  expect((await home.read(FILE)) !== CODEX).toBe(changes);
});

test("what a host writes while the user reads is kept, and a server that the user was not shown is not changed", async () => {
  const home = await homeWith({ [FILE]: CODEX });
  let answer = await asking(home);
  const withMore = `${CODEX}[mcp_servers.more]\ncommand = "more"\n`;
  await home.write(FILE, withMore);
  expect(await answer("y\r")).toEqual({
    status: 1,
    screen: expect.stringContaining("its servers have changed meanwhile"),
  });
  expect(await home.read(FILE)).toBe(withMore);

  await home.write(FILE, CODEX);
  answer = await asking(home);
  await home.write(FILE, `# trusted\n${CODEX}`);
  expect((await answer("y\r")).status).toBe(0);
  expect(await home.read(FILE)).toMatch(/^# trusted\n.*"proxy"/s);
});

test("on a full disk, the file stays whole", async () => {
  const large = `${CODEX}# ${"x".repeat(40_000)}\n`;
  const home = await homeWith({ "large.toml": large, ".codex/empty": "" });
  const steps =
    'mount -t tmpfs -o size=64k tmpfs .codex; cp large.toml .codex/config.toml; "$@" 2>&1; ls -A .codex; cmp large.toml .codex/config.toml';
  const args = [
    "--map-root-user",
    "--mount",
    "sh",
    "-c",
    steps,
    "sh",
    process.execPath,
    TOOLPIPE,
    "install",
    "--yes",
  ];
  const { stdout } = await run("unshare", args, {
    cwd: home.at(""),
    env: { HOME: home.at(""), PATH: "/usr/bin:/bin" },
  });
  expect(stdout).toMatch(/config.toml is left as it is: ENOSPC.*\nconfig.toml\n$/);
});
