// biome-ignore-all lint/suspicious/noTemplateCurlyInString: configs have variables of their own
import { HELLO, RAW, rawHost, serverEntry, TOOLPIPE } from "@toolpipe/fixtures/cli";
import { CODEX, CONTINUE, GEMINI, homeWith, OPENCODE, SECRET, VSCODE } from "@toolpipe/fixtures/host-files";
import { afterAll, expect, test, vi } from "vitest";
import { loadConfig } from "./load.js";

vi.stubEnv("DOCS_TOKEN", "t0ken");
afterAll(() => vi.unstubAllEnvs());

async function load(path, content, more) {
  const [home, warnings] = [await homeWith({ [path]: content, ...more }), []];
  const { targets, config, prefixNames } = await loadConfig(home.at(path), (line) => warnings.push(line));
  return { home, warnings, config, prefixNames, targets: JSON.parse(JSON.stringify(targets)) };
}

const files = { name: "files", command: "npx", args: ["-y", "files-server@1.2"], env: { TOKEN: "t0ken" } };
const docs = { name: "docs", url: "https://docs.example/mcp", headers: { "X-Team": SECRET } };

test.each([
  [
    "config.toml",
    CODEX,
    [
      { ...files, env: { TOKEN: SECRET, SHELL_TEXT: "${NOT_FOR_US}" }, excludeTools: ["remove"] },
      { name: "bare one", command: "bare-server", args: [] },
      {
        ...docs,
        url: `${docs.url}?key=${SECRET}`,
        headers: { ...docs.headers, Authorization: "Bearer t0ken" },
      },
    ],
  ],
  ["settings.json", GEMINI, [{ ...files, args: [...files.args, "$NOT_FOR_US"] }, docs]],
  ["opencode.json", OPENCODE, [files, docs]],
  [
    "config.yaml",
    CONTINUE,
    [
      files,
      { name: "bare one", command: "/opt/my tools/bare-server", args: [] },
      { name: "docs", url: "https://docs.example/sse", headers: {}, type: "sse" },
    ],
  ],
  [
    "cline_mcp_settings.json",
    '{"mcpServers": {"a": {"transport": {"type": "stdio", "command": "a"}}, "b": {"disabled": true, "transport": {"command": "b"}}}}',
    [{ name: "a", command: "a", args: [] }],
  ],
  [
    ".claude.json",
    JSON.stringify({
      verbose: true,
      projects: {
        [process.cwd()]: { mcpServers: { a: { command: "here" } } },
        "/other": { mcpServers: { b: { command: "b" } } },
      },
      mcpServers: { a: { command: "anywhere" } },
    }),
    [{ name: "a", command: "here", args: [] }],
  ],
])("reads a host's %s as the host does, and none of its settings", async (name, content, expected) => {
  const { targets, warnings, config } = await load(name, content);
  expect([targets, warnings, Object.keys(config)]).toEqual([expected, [], ["mcpServers"]]);
});

test("reads VS Code's file, less the server that only VS Code can fill in", async () => {
  const env = '\ufeffexport A="b c" # d\r\nnot a line\r\nE=1\r\n';
  const { home, targets, warnings, prefixNames } = await load("project/.vscode/mcp.json", VSCODE, {
    "project/.env": env,
  });
  expect(targets).toEqual([
    { ...files, args: [...files.args, home.at("project/data")], env: { A: "b c", E: "1" } },
  ]);
  expect(warnings).toEqual([
    expect.stringMatching(
      /mcp.json:15:\d+: servers.docs.headers.X-Team: only a host can fill in \$\{input:key\}.* left out/,
    ),
  ]);
  expect(prefixNames).toBe(true);
  await expect(load("project/.vscode/mcp.json", VSCODE)).rejects.toThrow(
    /servers.files.envFile: it can't be read/,
  );
});

test("in any other file, $NAME is text, and keys that may be a host's are told of", async () => {
  const { targets, warnings } = await load(
    "a.json",
    '{"theme": 1, "mcpServers": {"a": {"command": "$DOCS_TOKEN"}}}',
  );
  expect([targets[0].command, warnings]).toEqual(["$DOCS_TOKEN", [expect.stringMatching(/ignored: theme$/)]]);
});

test.each([
  ["settings.json", '{"uses": [], "mcpServers": {"a": {"command": "a"}}}', 'did you mean "use"?'],
  ["settings.json", '{"redact": true, "mcpServers": {"a": {"command": "a"}}}', 'unknown key "redact"'],
  [
    "settings.json",
    '{"mcpServers": {"a": {"command": "a", "env": {"A": "$NOT_SET"}}}}',
    "NOT_SET is not set",
  ],
  ["mcp.json", '{"mcpServers": {"a": "npx"}}', "mcpServers.a: expected object"],
  ["a.json", '{"mcpServers": {"a": {"command": "a", "arguments": []}}}', 'unknown key "arguments"'],
  ["a.toml", '[mcp_servers.a]\ncomand = "a"', 'a.toml:2:1: mcp_servers.a.comand: unknown key "comand"'],
  [
    "a.toml",
    '[mcp_servers.a]\nurl = "http://a.test"\nhttp_headers = 1',
    "a.toml:3:1: mcp_servers.a.http_headers: expected",
  ],
  ["a.toml", '[mcp_servers.a]\ncommand = "C:\\Users"', "write each backslash as \\\\"],
  ["a.toml", "verbose = “yes”", "a.toml:1:11: TOML takes straight quotes"],
  ["a.toml", "[__proto__]\nverbose = true", 'unknown key "__proto__"'],
])("refuses %s with %j", async (name, content, message) => {
  await expect(load(name, content)).rejects.toThrow(message);
});

test("toolpipe's own keys can be TOML too", async () => {
  const { config, targets } = await load(
    "a.toml",
    '[[use]]\nbudget.maxTokens = 900\n[mcpServers.a]\ncommand = "${DOCS_TOKEN}"\nargs = [1.10]',
  );
  expect([config.use, targets]).toEqual([
    [{ budget: { maxTokens: 900 } }],
    [{ name: "a", command: "t0ken", args: ["1.10"] }],
  ]);
});

test("beside Codex CLI's servers, toolpipe's stages still count", async () => {
  const { config } = await load("a.toml", `use = ["redact"]\n${CODEX}`);
  expect(Object.entries(config).map(([key, value]) => (key === "use" ? value : key))).toEqual([
    "mcpServers",
    ["redact"],
  ]);
});

test("the proxy serves the rest under their usual names, and never starts itself", async () => {
  const home = await homeWith();
  const file = home.at("mcp.json");
  const itself = serverEntry([process.execPath, TOOLPIPE, "proxy", `--config=${file}`]);
  await home.write(
    "mcp.json",
    JSON.stringify({ mcpServers: { raw: serverEntry(RAW), b: { command: "${NOT_SET}" }, itself } }),
  );
  const host = rawHost(["--config", file]);
  await host.ask("initialize", HELLO);
  const names = (await host.ask("tools/list", {})).result.tools.map(({ name }) => name);
  expect(names).toContain("raw__about");
  expect(names.filter((name) => !name.startsWith("raw__"))).toEqual([]);
  expect(host.stderr).toContain("mcpServers.b.command: the variable NOT_SET is not set");
});
