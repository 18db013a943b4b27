// The tests of `toolpipe install` that need a terminal or a file system of their own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { cp, mkdir, readdir, rm, stat, symlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import { eventually, RAW, TOOLPIPE } from "@toolpipe/fixtures/cli";
import { ROOT, run } from "@toolpipe/fixtures/helpers";
import { CODEX, homeWith } from "@toolpipe/fixtures/host-files";
import { quote } from "shell-quote";
import { expect, test } from "vitest";

const FILE = ".codex/config.toml";

/** Runs `install` in a terminal until it asks for confirmation, and returns a function that answers it. */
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

/** Copies the `toolpipe` command to a folder, with links to its dependencies. */
async function copyToolpipe(folder) {
  for (const part of ["bin", "dist/joined", "package.json"])
    await cp(join(TOOLPIPE, "../..", part), join(folder, part), { recursive: true });
  await mkdir(join(folder, "node_modules"));
  for (const from of ["packages/cli/node_modules", "node_modules"].map((path) => join(ROOT, path))) {
    for (const name of (await readdir(from)).filter(
      (each) => each !== "toolpipe" && !existsSync(join(folder, "node_modules", each)),
    ))
      await symlink(join(from, name), join(folder, "node_modules", name));
  }
}

/** Installs a copy of Node as a version manager would, with toolpipe among its global packages. */
async function nodeWithToolpipe(home, version) {
  const [node, folder] = [
    home.at(`.nvm/${version}/bin/node`),
    home.at(`.nvm/${version}/lib/node_modules/toolpipe`),
  ];
  await cp(process.execPath, node);
  await copyToolpipe(folder);
  await symlink("../lib/node_modules/toolpipe/bin/toolpipe.js", join(node, "../toolpipe"));
  const options = { cwd: home.at("project"), env: { HOME: home.at(""), PATH: join(node, "..") } };
  return async (...args) => (await run(node, [join(folder, "bin/toolpipe.js"), ...args], options)).stdout;
}

test("an entry outlives the Node and the toolpipe that installed it, and moves on to the next ones", async () => {
  const VSCODE = ".config/Code/User/mcp.json";
  const shop = { command: "/usr/bin/env", args: RAW };
  const files = {
    ".claude.json": JSON.stringify({ mcpServers: { shop } }),
    [VSCODE]: JSON.stringify({ servers: { shop } }),
    "project/.mcp.json": JSON.stringify({ mcpServers: { shop } }),
  };
  const home = await homeWith(files);
  const startsBoth = () =>
    Promise.all(
      [".claude.json", VSCODE].map(async (path) => {
        const { mcpServers, servers = mcpServers } = JSON.parse(
          (await home.read(path)).replaceAll(/\$\{userHome\}/g, home.at("")),
        );
        expect(servers.shop.args).toContain("proxy");
        return home.starts([servers.shop.command, ...servers.shop.args], { PATH: "" });
      }),
    );
  const old = await nodeWithToolpipe(home, "v20");
  await old("install", "--dry-run");
  expect(existsSync(home.at(".local"))).toBe(false);
  expect(await old("install", "--yes")).toContain(
    "the toolpipe on your PATH will be deleted with this version of Node",
  );
  const installed = await Promise.all(Object.keys(files).map(home.read));
  expect(installed.join()).not.toContain(".nvm");
  expect(installed[1]).not.toContain(home.at(""));
  expect(await startsBoth()).toEqual([true, true]);

  await rm(home.at(".nvm/v20"), { recursive: true });
  expect(await startsBoth()).toEqual([true, true]);

  const next = await nodeWithToolpipe(home, "v22");
  expect(await next("status")).toContain("Run toolpipe install to renew them");
  await next("install", "--yes");
  expect(await Promise.all(Object.keys(files).map(home.read))).toEqual(installed);
  expect((await stat(home.at(".local/share/toolpipe/runtime/node"))).ino).toBe(
    (await stat(home.at(".nvm/v22/bin/node"))).ino,
  );
  expect(await next("status")).not.toContain("Run toolpipe install");
  expect(await startsBoth()).toEqual([true, true]);

  // Simulate another machine that VS Code has synced its file to. The server starts once `install` has run
  // there.
  await rm(home.at(".local"), { recursive: true });
  await home.run(["install", "vscode", "--yes"]);
  expect((await startsBoth())[1]).toBe(true);
});

test("a project's own toolpipe is started through npx, for the servers that this leaves as they are", async () => {
  const mcpServers = {
    inside: { command: "/usr/bin/env", args: RAW, cwd: "src" },
    outside: { command: "/usr/bin/env", args: RAW, cwd: "/tmp" },
    shadowed: { command: "shop" },
  };
  const home = await homeWith({
    "project/package.json": "{}",
    "project/src/a": "",
    "project/node_modules/.bin/shop": "",
    "project/.gemini/settings.json": JSON.stringify({ mcpServers }),
  });
  await copyToolpipe(home.at("project/node_modules/toolpipe"));
  await symlink("../toolpipe/bin/toolpipe.js", home.at("project/node_modules/.bin/toolpipe"));
  const env = {
    HOME: home.at(""),
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    npm_config_offline: "true",
  };
  const { stdout } = await run("node_modules/.bin/toolpipe", ["install", "--yes"], {
    cwd: home.at("project"),
    env,
  });
  expect(stdout).toMatch(/outside: left alone.*"cwd".*shadowed: left alone.*the project's own shop/s);
  const { command, args } = JSON.parse(await home.read("project/.gemini/settings.json")).mcpServers.inside;
  expect([command, await home.starts([command, ...args], env)]).toEqual(["npx", true]);
});

test("a config above the package that has toolpipe is left alone, since npx would not find it from there", async () => {
  const home = await homeWith({
    "project/.git/HEAD": "",
    "project/.mcp.json": '{"mcpServers": {"shop": {"command": "shop"}}}',
    "project/app/node_modules/.bin/toolpipe": "",
  });
  await copyToolpipe(home.at("project/app/node_modules/toolpipe"));
  const options = { cwd: home.at("project/app"), env: { HOME: home.at("") } };
  const { stdout } = await run(
    process.execPath,
    ["node_modules/toolpipe/bin/toolpipe.js", "install", "--yes"],
    options,
  );
  expect(stdout).toContain("shop: left alone, as npx would not find");
});
