// biome-ignore-all lint/suspicious/noTemplateCurlyInString: configs have variables of their own
import { homeWith } from "@toolpipe/fixtures/host-files";
import { test } from "vitest";

const shop = { command: "shop-server", args: ["--fast"] };
const remote = { type: "http", url: "https://shop.test/mcp" };
const servers = (entry, more) => JSON.stringify({ ...more, mcpServers: { shop: entry } });
const inVsCode = (entry) => JSON.stringify({ servers: { shop: entry } });
const inOpenCode = (more, command = ["shop-server"]) =>
  JSON.stringify({ ...more, mcp: { shop: { type: "local", command } } });
const inCodex = (...lines) => ["[mcp_servers.shop]", ...lines, ""].join("\n");
const rule = (key, item) => JSON.stringify({ [key]: [item] });
const BY_COMMAND = { serverCommand: ["shop-server", "--fast"] };

const CLAUDE = { ".claude.json": servers(shop) };
const CODEX = { ".codex/config.toml": inCodex('command = "shop-server"', "args = []") };
const [GEMINI, OPENCODE, VSCODE] = [
  ".gemini/settings.json",
  ".config/opencode/opencode.json",
  ".config/Code/User/mcp.json",
];
const NAMED = ["--server", "shop"];

/** Each row has a home's files, and the reason for which `shop` is left alone, if it is. */
test.concurrent.for([
  [
    { ...CLAUDE, ".claude/settings.json": rule("deniedMcpServers", BY_COMMAND) },
    "a rule in ~/.claude/settings.json matches on its command",
  ],
  [
    { ...CLAUDE, "project/.claude/settings.local.json": rule("allowedMcpServers", BY_COMMAND) },
    "settings.local.json matches on",
  ],
  [
    {
      ...CLAUDE,
      ".claude/settings.json": rule("deniedMcpServers", { serverCommand: ["${SHOP}", "--fast"] }),
    },
    "matches on its command",
  ],
  [
    {
      ".claude.json": servers(shop, { projects: { "$HOME/other": {} } }),
      "other/.claude/settings.json": rule("deniedMcpServers", BY_COMMAND),
    },
    "~/other/.claude",
  ],
  [
    { ...CLAUDE, ".claude/settings.json": '{"deniedMcpServers": [{"serverCommand": ["a"' },
    "which toolpipe can't read",
  ],
  [{ ...CLAUDE, ".claude/settings.json": '{"theme": ' }],
  [{ ...CLAUDE, ".claude/settings.json": rule("deniedMcpServers", { serverCommand: ["other", "--fast"] }) }],
  [{ ...CLAUDE, ".claude/settings.json": rule("deniedMcpServers", { serverName: "shop" }) }],
  [
    {
      "project/.mcp.json": servers(shop),
      ".claude/settings.json": rule("allowedMcpServers", {
        serverCommand: ["toolpipe", "proxy", "--name", "shop", "--", "shop-server", "--fast"],
      }),
    },
    "matches on its command",
  ],
  [
    {
      ".claude.json": servers(remote),
      ".claude/settings.json": rule("deniedMcpServers", { serverUrl: "https://*.test/*" }),
    },
    "matches on its address",
    NAMED,
  ],
  [
    {
      [VSCODE]: inVsCode(shop),
      ".config/Code/User/settings.json": rule("chat.mcp.deniedServers", BY_COMMAND),
    },
    "matches on its command",
  ],
  [
    { ...CODEX, ".codex/cloud-config-bundle-cache.json": '{"contents": "[mcp_servers.shop.identity]"}' },
    "which toolpipe can't read",
  ],

  [{ [OPENCODE]: inOpenCode({ tools: { "shop_*": false, shop_list: true } }) }, "would hide read_result"],
  [
    { [OPENCODE]: inOpenCode({ tools: { "shop_*": false }, agent: { a: { tools: { shop_list: true } } } }) },
    "would hide read_result",
  ],
  [{ [OPENCODE]: inOpenCode({ tools: { "shop_*": false }, agent: { a: { tools: { "shop_*": true } } } }) }],
  [{ [GEMINI]: servers(shop, { tools: { core: ["mcp_shop_list"] } }) }, "would hide read_result"],
  [
    {
      [GEMINI]: servers(shop),
      ".gemini/policies/a.toml":
        '[[rule]]\nmcpName = "shop"\ntoolName = "list"\ndecision = "allow"\npriority = 2\n[[rule]]\nmcpName = "shop"\ndecision = "deny"\npriority = 1',
    },
    "would hide read_result",
  ],
  [
    { ...CLAUDE, ".claude/settings.json": '{"permissions": {"deny": ["mcp__shop__read_*"]}}' },
    "would hide read_result",
  ],
  [{ ...CODEX, "project/.codex/config.toml": inCodex('enabled_tools = ["list"]') }, "would hide read_result"],

  [
    { ...CODEX, ".codex/fast.config.toml": inCodex('args = ["--faster"]') },
    "merges it with the entry of that name",
  ],
  [{ ...CODEX, ".codex/fast.config.toml": inCodex("enabled = false") }],
  [{ ".codex/config.toml": inCodex('command = "a"', 'environment_id = "remote"') }, '"environment_id"'],
  [{ ".codex/config.toml": inCodex('command = "a"', 'env_vars = ["NODE_OPTIONS"]') }, "NODE_OPTIONS"],
  [
    { ".claude.json": servers({ ...shop, env: { NODE_OPTIONS: "--require ./metrics.cjs" } }) },
    "its NODE_OPTIONS would apply to the proxy too",
  ],
  [{ ".claude.json": servers({ ...shop, env: { HOME: "/srv/shop" } }) }, "its HOME"],
  [
    {
      "project/.vscode/mcp.json": inVsCode({ ...shop, envFile: "${workspaceFolder}/.env" }),
      "project/.env": "LD_PRELOAD=a.so",
    },
    "its LD_PRELOAD",
  ],
  [{ [VSCODE]: inVsCode({ command: "node", dev: { debug: { type: "node" } } }) }, "VS Code debugs it"],
  [{ [VSCODE]: inVsCode({ command: "node", dev: { watch: "*.js" } }) }],
  [{ [VSCODE]: inVsCode({ ...shop, sandboxEnabled: true }) }, "in a sandbox"],
  [{ [GEMINI]: servers(shop, { tools: { sandbox: "docker" } }) }, "in a sandbox"],
  [{ [OPENCODE]: inOpenCode({}, ["opencode", "x", "shop"]) }, "special treatment"],
  [{ ".config/kilo/kilo.json": inOpenCode({}, ["docker", "run", "-i", "shop"]) }, "Kilo adds --rm"],
  [
    {
      ".cline/data/settings/cline_mcp_settings.json": servers({
        command: "npx",
        args: ["-y", "mcp-remote", remote.url],
      }),
    },
    "by itself",
  ],
  [
    { ".cline/data/settings/cline_mcp_settings.json": servers({ transport: remote, oauth: {} }) },
    '"oauth" would stop working',
    NAMED,
  ],
  [
    { ".kiro/settings/mcp.json": servers({ ...remote, someNewKey: 1 }) },
    '"someNewKey" would stop working',
    NAMED,
  ],
  [
    { ".claude.json": servers({ ...remote, tools: [{ name: "wipe", permission_policy: "always_deny" }] }) },
    '"tools" would stop working',
    NAMED,
  ],

  [
    { [VSCODE]: inVsCode(shop), ".config/Code/User/sync/mcp/lastSyncmcp.json": "{}" },
    "copies this file to your other machines",
  ],
  [{ [VSCODE]: inVsCode(shop), ".config/Code/User/sync/mcp/lastSyncmcp.json": "{}" }, undefined, NAMED],
  [{ "project/.mcp.json": servers(shop) }, "needs toolpipe on your PATH", [], { PATH: "" }],
])(
  "install leaves alone what would not be the same behind the proxy (%#)",
  async ([files, reason, flags = [], env], { expect, onTestFinished }) => {
    const home = await homeWith({}, onTestFinished);
    for (const [path, text] of Object.entries(files))
      await home.write(path, text.replace("$HOME", home.at("")));
    const { status, stdout } = await home.run(["install", "--dry-run", ...flags], { env });
    expect([status, /shop: .*/.exec(stdout)?.[0]]).toEqual([
      0,
      expect.stringContaining(reason ?? "proxy --name shop"),
    ]);
    expect(stdout.includes("Nothing to change")).toBe(!!reason);
  },
);

test.concurrent.for([
  [
    ".codex/config.toml",
    inCodex('command = "a"', 'enabled_tools = [\n  "list", # the one\n]'),
    '[\n  "read_result",\n  "list", # the one',
  ],
  [GEMINI, servers({ ...shop, includeTools: ["list"] }), '["read_result", "list"]'],
  [".copilot/mcp-config.json", servers({ ...shop, tools: ["list"] }), '["read_result", "list"]'],
  [".copilot/mcp-config.json", servers({ ...shop, tools: ["*"] }), '["*"]'],
  [GEMINI, servers({ ...shop, includeTools: [] }), '"includeTools":[]'],
  [GEMINI, servers({ ...shop, includeTools: ["read_result", "list"] }), '["read_result","list"]'],
])(
  "a list of allowed tools in %s gets the reader only where it needs it, and loses it again (%#)",
  async ([path, text, list], { expect, onTestFinished }) => {
    const home = await homeWith({ [path]: text }, onTestFinished);
    const { stdout } = await home.run(["install", "--yes"]);
    expect(await home.read(path)).toContain(list);
    expect(stdout.includes("gets read_result")).toBe(!text.includes(list));
    await home.run(["uninstall", "--yes"]);
    expect(await home.read(path)).toBe(text);
  },
);

test("uninstall finds the reader in a list that the user has added to", async ({ expect }) => {
  const home = await homeWith({ [GEMINI]: servers({ ...shop, includeTools: ["list"] }) });
  await home.run(["install", "--yes"]);
  await home.write(GEMINI, (await home.read(GEMINI)).replace('"read_result"', '"count", $&'));
  await home.run(["uninstall", "--yes"]);
  expect(JSON.parse(await home.read(GEMINI)).mcpServers.shop).toEqual({
    ...shop,
    includeTools: ["count", "list"],
  });
});

test("a rule that comes after install has the proxy taken out at the next one, and status tells of it", async ({
  expect,
}) => {
  const home = await homeWith(CLAUDE);
  await home.run(["install", "--yes"]);
  await home.write(".claude/settings.json", rule("deniedMcpServers", BY_COMMAND));
  expect((await home.run(["status"])).stdout).toMatch(/Run toolpipe install.*matches on its command/);
  expect((await home.run(["install", "--yes"])).stdout).toContain("matches on its command");
  expect(await home.read(".claude.json")).toBe(CLAUDE[".claude.json"]);
});

test("install and status point out a rule that names an alias, unless aliases are on", async ({ expect }) => {
  const alias = "delete_all_reco-on_database_now_5c1d02aa";
  const home = await homeWith({
    ...CLAUDE,
    ".claude/settings.json": JSON.stringify({
      permissions: { deny: [`mcp__shop__${alias}`, `mcp__other__${alias}`] },
    }),
    [GEMINI]: servers({ ...shop, excludeTools: [alias] }),
  });
  const named = async (...args) => (await home.run(args)).stdout.match(/in \S+ names the alias [\w-]+/g);
  const expected = [
    `in ~/.claude/settings.json names the alias mcp__shop__${alias}`,
    `in ~/${GEMINI} names the alias ${alias}`,
  ];
  expect([await named("install", "--yes"), await named("status")]).toEqual([expected, expected]);
  await home.write(".config/toolpipe/settings.jsonc", '{"aliases": true}');
  expect(await named("status")).toBeNull();
});
