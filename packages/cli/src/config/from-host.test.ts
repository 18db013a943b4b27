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
  // A variable that is withheld has the value `undefined`, which JSON leaves out.
  const shown = JSON.stringify(targets).replaceAll(',"env":{}', "");
  return { home, warnings, config, prefixNames, targets: JSON.parse(shown) };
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
  ["settings.json", GEMINI, [{ ...files, args: [...files.args, "$NOT_FOR_US"] }]],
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

const TOOLS = ["list", "wipe", "wipe.all", "write"];
const shop = {
  ...serverEntry(RAW),
  env: {
    ANSWERS: JSON.stringify({
      "tools/list": { tools: TOOLS.map((name) => ({ name, inputSchema: { type: "object" } })) },
    }),
  },
};
const withShop = (more, inEntry) =>
  JSON.stringify({ ...more, mcpServers: { shop: { ...shop, ...inEntry } } });
const inOpenCode = (more) =>
  JSON.stringify({ ...more, mcp: { shop: { type: "local", command: RAW, environment: shop.env } } });
const inCodex = (line) =>
  `[mcp_servers.shop]\ncommand = ${JSON.stringify(shop.command)}\nargs = ${JSON.stringify(shop.args)}\nenv.ANSWERS = ${JSON.stringify(shop.env.ANSWERS)}\n${line}`;
const [GEMINIS, QWENS, OPENCODES] = [
  ".gemini/settings.json",
  ".qwen/settings.json",
  ".config/opencode/opencode.json",
];

test.concurrent.for([
  [".codex/config.toml", inCodex("enabled_tools = []"), []],
  [".codex/config.toml", inCodex('enabled_tools = ["w*"]\ndisabled_tools = ["wipe"]'), ["wipe.all", "write"]],
  [GEMINIS, withShop({}, { includeTools: [] }), []],
  [
    GEMINIS,
    withShop({ tools: { exclude: ["mcp_shop_write"] } }, { includeTools: ["list(a)", "write"] }),
    ["list"],
  ],
  [GEMINIS, withShop({ tools: { exclude: ["wipe", "mcp_other_list"] } }), ["list", "wipe.all", "write"]],
  [GEMINIS, withShop({ tools: { core: ["read_file"], allowed: ["mcp_shop_list"] } }), ["list"]],
  [GEMINIS, withShop({ mcp: { allowed: [] } }), TOOLS],
  [GEMINIS, withShop({ mcp: { allowed: ["other"] } })],
  [GEMINIS, withShop({ mcp: { excluded: ["shop"] } })],
  [QWENS, withShop({ mcp: { allowed: [] } })],
  [QWENS, withShop({ mcp: { excluded: ["sh*"] } })],
  [QWENS, withShop({ permissions: { deny: ["mcp__shop__wi*"] } }), ["list", "write"]],
  [QWENS, withShop({ permissions: { deny: ["mcp__shop"] } }), []],
  [".copilot/mcp-config.json", withShop({}, { tools: [] }), []],
  [".copilot/mcp-config.json", withShop({}, { tools: ["*"] }), TOOLS],
  [
    ".claude.json",
    withShop({}, { tools: [{ name: "wipe", permission_policy: "always_deny" }] }),
    ["list", "wipe.all", "write"],
  ],
  [".claude.json", withShop({ projects: { $PROJECT: { disabledMcpServers: ["shop"] } } })],
  [".claude.json", withShop({ projects: { "/other": { disabledMcpServers: ["shop"] } } }), TOOLS],
  [OPENCODES, inOpenCode({ tools: { shop_wipe_all: false } }), ["list", "wipe", "write"]],
  [OPENCODES, inOpenCode({ tools: { "s*": false, shop_list: true } }), ["list"]],
  [
    OPENCODES,
    inOpenCode({ tools: { "shop_*": false }, permission: { "*": "allow", "*_wipe": "deny" } }),
    ["list", "wipe.all", "write"],
  ],
  [OPENCODES, inOpenCode({ permission: "deny" }), []],
  // Neither Cursor nor toolpipe takes an empty list for none.
  [".cursor/mcp.json", withShop({}, { includeTools: [] }), TOOLS],
  ["toolpipe.json", withShop({}, { includeTools: [] }), TOOLS],
  ["mcp.json", withShop({}, { includeTools: [] }), TOOLS],
  ["copy.json", withShop({ mcp: { excluded: ["shop"] } })],
])("what %s switches off stays off (%#)", async ([path, text, offered], { expect, onTestFinished }) => {
  const home = await homeWith({}, onTestFinished);
  await home.write(path, text.replace("$PROJECT", home.at("project")));
  const options = { cwd: home.at("project"), env: { HOME: home.at("") }, onEnd: onTestFinished };
  const host = rawHost(["--config", home.at(path), "--use", "none"], options);
  if (!offered) {
    expect(await host.exited).toBe(2);
    return expect(host.stderr).toContain("has no enabled server");
  }
  await host.ask("initialize", HELLO);
  expect((await host.ask("tools/list")).result.tools.map(({ name }) => name)).toEqual(offered);
  for (const name of TOOLS.filter((each) => !offered.includes(each)))
    expect((await host.call(name)).error.message).toBe(`Tool not found: ${name}`);
});

test("a rule that allows a tool again, which toolpipe can't follow, is told of", async () => {
  const { targets, warnings } = await load(
    OPENCODES,
    inOpenCode({ tools: { "shop_w*": false, shop_write: true } }),
  );
  expect([targets[0].excludeTools, warnings]).toEqual([
    ["w*"],
    [expect.stringContaining("keeps those switched off")],
  ]);
});
