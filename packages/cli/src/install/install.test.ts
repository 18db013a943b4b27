// biome-ignore-all lint/suspicious/noTemplateCurlyInString: configs have variables of their own
import { chmod, link, lstat, mkdir, stat, symlink } from "node:fs/promises";
import { CODEX, CONTINUE, GEMINI, homeWith, OPENCODE, SECRET, VSCODE } from "@toolpipe/fixtures/host-files";
import { expect, test } from "vitest";

const FILES = {
  ".codex/config.toml": CODEX,
  ".gemini/settings.json": GEMINI,
  ".config/opencode/opencode.jsonc": OPENCODE,
  ".continue/config.yaml": CONTINUE,
  "project/.vscode/mcp.json": VSCODE,
};
/** Which paths these are depends on how this machine has come by its Node. */
const LAUNCHER = [expect.stringMatching(/^\/.*node$/), expect.stringMatching(/^\/.*toolpipe\.js$/)];
const config = (mcpServers, more) => `${JSON.stringify({ ...more, mcpServers }, null, 2)}\n`;
const ONE = config({ a: { command: "a", args: [] } });
const withProxy = (...words) => ({ command: LAUNCHER[0], args: [LAUNCHER[1], "proxy", ...words] });
const behind = (name, ...words) => withProxy("--name", name, "--", ...words);
const readAll = (home) => Promise.all(Object.keys(FILES).map(home.read));

test("edits each format in place, twice as once, and uninstall gives the same bytes back", async () => {
  const home = await homeWith(FILES);
  const first = await home.run(["install", "--yes"]);
  expect(first).toMatchObject({ status: 0, stderr: "" });
  const [, NODE, SCRIPT] = /\[(".*?"), (".*?"), "proxy"/.exec(
    await home.read(".config/opencode/opencode.jsonc"),
  );
  expect([NODE, SCRIPT].map((path) => JSON.parse(path))).toEqual(LAUNCHER);
  const own = (name) => ['"proxy"', '"--name"', `"${name}"`, '"--"'];
  expect(await readAll(home)).toEqual([
    CODEX.replace("'npx'", NODE)
      .replace('  "-y"', `  ${[SCRIPT, ...own("files"), "'npx'", '"-y"'].join(",\n  ")}`)
      .replace('"bare-server"', `${NODE}\nargs = [${SCRIPT}, ${own("bare one").join(", ")}, "bare-server"]`),
    GEMINI.replace('"npx"', NODE).replace('"-y"', `${SCRIPT}, ${own("files").join(", ")}, "npx", "-y"`),
    OPENCODE.replace('"npx"', `${NODE}, ${SCRIPT}, ${own("files").join(", ")}, "npx"`),
    CONTINUE.replace("npx", NODE)
      .replace("- -y", [SCRIPT, ...own("files"), "npx", "-y"].map((word) => `- ${word}`).join("\n      "))
      .replace(/\/opt.*/, `${NODE}\n    args: [${SCRIPT}, ${own("bare one").join(", ")}, "$&"]`),
    VSCODE.replace('"npx"', '"toolpipe"').replace(
      '"-y"',
      [...own("files"), '"npx"', '"-y"'].join(",\n\t\t\t\t"),
    ),
  ]);
  const backups = [...first.stdout.matchAll(/its backup is ~\/(.*)/g)].map(([, path]) => path);
  expect((await Promise.all(backups.map(home.read))).sort()).toEqual(Object.values(FILES).sort());
  for (const path of backups) expect((await stat(home.at(path))).mode & 0o777).toBe(0o600);

  const installed = await home.all();
  expect((await home.run(["install", "--yes"])).stdout).toContain("Nothing to change.");
  expect(await home.all()).toEqual(installed);

  const remote = await home.run(["install", "--server", "docs", "-y"]);
  const network = ["NODE_EXTRA_CA_CERTS", "HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"].map(
    (name) => `"${name}": "\${${name}:-}"`,
  );
  expect(await home.read(".gemini/settings.json")).toContain(
    `{ "command": ${NODE}, "args": [${SCRIPT}, "proxy", "--name", "docs", "--url", "https://docs.example/mcp", "--header-env", "X-Team"], "env": { ${network.join(", ")}, "X-Team": "${SECRET}" } }`,
  );
  const last = await home.run(["uninstall", "--yes"]);
  expect(await readAll(home)).toEqual(Object.values(FILES));
  expect(JSON.stringify([first, remote, last])).not.toContain(SECRET);
});

test.each([
  [["install", "--dry-run", "--yes"], 0, "This would change 7 servers in 5 files"],
  [["install"], 1, "no terminal to ask in. Give --yes"],
  [["install", "kiro", "-y"], 0, "No config of kiro was found"],
  [["install", "claude"], 2, "give claude-code or claude-desktop"],
  [["install", "cursr"], 2, 'did you mean "cursor"?'],
  [["install", "--server", "dogs", "-y"], 2, 'No config has a server "dogs"'],
  [["install", "--use", "redcat", "-y"], 2, 'did you mean "redact"?'],
  [["install", "--use", "redact", "--dry-run"], 0, "7 servers in 5 files and the settings"],
  [["uninstall", "-y"], 0, "Nothing to change."],
])("%j changes nothing", async (args, status, said) => {
  const home = await homeWith(FILES);
  const before = await home.all();
  const ran = await home.run(args);
  expect([ran.status, ran.stdout + ran.stderr]).toEqual([status, expect.stringContaining(said)]);
  expect(await home.all()).toEqual(before);
});

test("changes only the hosts that are named, and leaves a file that it can't parse, with the place", async () => {
  const broken = `{"mcpServers": {"a": {"command": "a"\n  "env": {"K": "${SECRET}"}}}}`;
  const yaml = `mcpServers:\n  - env: { K: *${SECRET} }\n`;
  const home = await homeWith({ ...FILES, ".cursor/mcp.json": broken, ".continue/config.yaml": yaml });
  const { status, stdout, stderr } = await home.run(["install", "-y", "codex", "cursor", "continue"]);
  expect([status, stderr]).toEqual([
    1,
    expect.stringContaining(".cursor/mcp.json:2:3: not valid JSON: comma expected"),
  ]);
  expect(stderr).toContain("config.yaml is left as it is");
  expect(stdout + stderr).not.toContain(SECRET);
  expect(await home.read(".cursor/mcp.json")).toBe(broken);
  expect(await home.read(".gemini/settings.json")).toBe(GEMINI);
  expect(await home.read(".codex/config.toml")).toContain('"proxy"');
});

test("keeps a file's mode, and the symbolic and hard links to it", async () => {
  const home = await homeWith({ "dotfiles/cursor.json": ONE, ".kiro/settings/mcp.json": ONE });
  await mkdir(home.at(".cursor"));
  await symlink("../dotfiles/cursor.json", home.at(".cursor/mcp.json"));
  await chmod(home.at("dotfiles/cursor.json"), 0o640);
  await link(home.at(".kiro/settings/mcp.json"), home.at("dotfiles/kiro.json"));
  expect((await home.run(["install", "-y"])).status).toBe(0);
  expect((await lstat(home.at(".cursor/mcp.json"))).isSymbolicLink()).toBe(true);
  expect((await stat(home.at("dotfiles/cursor.json"))).mode & 0o777).toBe(0o640);
  for (const name of ["cursor", "kiro"])
    expect(JSON.parse(await home.read(`dotfiles/${name}.json`)).mcpServers.a).toEqual(behind("a", "a"));
});

test("uninstall keeps later edits, and a proxy that was there before", async () => {
  const byHand = { command: "toolpipe", args: ["proxy", "--", "b"] };
  const home = await homeWith({
    ".cursor/mcp.json": config({ a: { command: "a" }, e: { command: "e", args: [] }, byHand }),
  });
  await home.run(["install", "-y"]);
  const { a, e } = JSON.parse(await home.read(".cursor/mcp.json")).mcpServers;
  const edited = {
    ...a,
    args: [...a.args.toSpliced(2, 0, "--record", "calls.jsonl"), "--fast"],
    env: { K: "1" },
  };
  await home.write(
    ".cursor/mcp.json",
    config({ later: { command: "c" }, a: edited, e, byHand }, { theme: "dark" }),
  );
  expect((await home.run(["uninstall", "-y"])).stdout).toContain("toolpipe proxy --record … -- a …  →  a …");
  expect(JSON.parse(await home.read(".cursor/mcp.json"))).toEqual({
    theme: "dark",
    mcpServers: {
      later: { command: "c" },
      a: { command: "a", args: ["--fast"], env: { K: "1" } },
      e: { command: "e", args: [] },
      byHand,
    },
  });
  await home.run(["uninstall", "-y", "--server", "byHand"]);
  expect(JSON.parse(await home.read(".cursor/mcp.json")).mcpServers.byHand).toEqual({ command: "b" });
});

test("finds the project from a folder inside it, and tells the user's files from its own", async () => {
  const home = await homeWith({
    "project/.git/HEAD": "",
    "project/src/a": "",
    "project/.mcp.json": ONE,
    ".mcp.json": ONE,
  });
  const projects = Object.fromEntries(["project", "other"].map((name) => [home.at(name), JSON.parse(ONE)]));
  await home.write(
    ".claude.json",
    config({ cline: { transport: { type: "stdio", command: "c" } } }, { projects }),
  );
  const { stdout } = await home.run(["install", "-y"], { cwd: "project/src" });
  expect(stdout).toContain("Claude Code and Copilot CLI: ~/project/.mcp.json");
  expect(stdout).toContain("Everyone who uses the project's configs needs toolpipe");
  expect(await home.read(".mcp.json")).toBe(ONE);
  expect(JSON.parse(await home.read("project/.mcp.json")).mcpServers.a).toEqual({
    command: "toolpipe",
    args: ["proxy", "--name", "a", "--", "a"],
  });
  const own = JSON.parse(await home.read(".claude.json"));
  expect(own.mcpServers.cline.transport).toEqual({ type: "stdio", ...behind("cline", "c") });
  expect(Object.values(own.projects)).toEqual([{ mcpServers: { a: behind("a", "a") } }, JSON.parse(ONE)]);
});

test("in the home folder, the user's file is no project's, and a path that is gone is renewed", async () => {
  const moved = { command: "/gone/node", args: ["/gone/bin/toolpipe.js", "proxy", "--verbose", "--", "b"] };
  const home = await homeWith({ ".gemini/settings.json": config({ a: { command: "a" }, moved }) });
  await home.run(["install", "-y"], { cwd: "" });
  expect(JSON.parse(await home.read(".gemini/settings.json")).mcpServers).toEqual({
    a: behind("a", "a"),
    moved: withProxy("--verbose", "--", "b"),
  });
});

test("an entry that can't start is mended also in another project, and named where another server was asked for", async () => {
  const moved = { command: "/gone/node", args: ["/gone/bin/toolpipe.js", "proxy", "--", "b"] };
  const home = await homeWith({
    ".claude.json": config({ a: { command: "a" } }, { projects: { "/other": { mcpServers: { moved } } } }),
  });
  expect((await home.run(["install", "-y", "--server", "a"])).stdout).toMatch(
    /moved \(in \/other\).*can't start without \/gone\/node/,
  );
  await home.run(["install", "-y"]);
  expect(JSON.parse(await home.read(".claude.json")).projects["/other"].mcpServers.moved).toEqual(
    withProxy("--", "b"),
  );
});

test("uninstall says where saved results are left, if there are any", async () => {
  const home = await homeWith({ ".gemini/settings.json": ONE });
  const undo = async () => {
    await home.run(["install", "--yes"]);
    return (await home.run(["uninstall", "--yes"])).stdout;
  };
  expect(await undo()).not.toContain(".cache");
  await mkdir(home.at(".cache/toolpipe"), { recursive: true });
  expect(await undo()).toContain("still in ~/.cache/toolpipe");
});
