import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "@toolpipe/fixtures/helpers";
import { hostProfiles } from "@toolpipe/hosts";
import { expect, test } from "vitest";
import { LOCATIONS, userFilesOf } from "./locations.js";

/** The user's file on Linux, and on macOS and Windows where it is elsewhere in the home folder. */
const DOCUMENTED = {
  "claude-code": [".claude.json"],
  "claude-desktop": [
    ".config/Claude/claude_desktop_config.json",
    "Library/Application Support/Claude/claude_desktop_config.json",
    "AppData\\Roaming\\Claude\\claude_desktop_config.json",
  ],
  "cline-cli": [".cline/data/settings/cline_mcp_settings.json"],
  "codex-cli": [".codex/config.toml"],
  "continue-cli": [".continue/config.yaml"],
  "copilot-cli": [".copilot/mcp-config.json"],
  cursor: [".cursor/mcp.json"],
  "gemini-cli": [".gemini/settings.json"],
  kilo: [".config/kilo/kilo.json"],
  kiro: [".kiro/settings/mcp.json"],
  opencode: [".config/opencode/opencode.json"],
  "qwen-code": [".qwen/settings.json"],
  vscode: [
    ".config/Code/User/mcp.json",
    "Library/Application Support/Code/User/mcp.json",
    "AppData\\Roaming\\Code\\User\\mcp.json",
  ],
};

test.each(Object.keys(hostProfiles))("the file of %s is where its docs say, on each system", (host) => {
  const [linux, mac = linux, windows = linux.replaceAll("/", "\\")] = DOCUMENTED[host];
  const first = (platform, home) => userFilesOf(host, { platform, home, env: {} })[0];
  expect([first("linux", "/home/a"), first("darwin", "/Users/a"), first("win32", "C:\\Users\\a")]).toEqual([
    `/home/a/${linux}`,
    `/Users/a/${mac}`,
    `C:\\Users\\a\\${windows}`,
  ]);
  const row = readFileSync(join(ROOT, "docs/files.md"), "utf8")
    .split("\n")
    .find((line) => line.startsWith(`| \`${host}\``));
  for (const file of [
    linux.replace(/^\.config\/(?=Claude|Code)/, ""),
    ...LOCATIONS[host].projectFiles.slice(0, 1),
  ])
    expect(row).toContain(file);
});

test.each([
  ["claude-code", "CLAUDE_CONFIG_DIR", ".claude.json"],
  ["cline-cli", "CLINE_DATA_DIR", "settings\\cline_mcp_settings.json"],
  ["codex-cli", "CODEX_HOME", "config.toml"],
  ["copilot-cli", "COPILOT_HOME", "mcp-config.json"],
  ["gemini-cli", "GEMINI_CLI_HOME", ".gemini\\settings.json"],
  ["opencode", "XDG_CONFIG_HOME", "opencode\\opencode.json"],
  ["qwen-code", "QWEN_HOME", "settings.json"],
  ["vscode", "APPDATA", "Code\\User\\mcp.json"],
])("%s follows %s", (host, variable, file) => {
  expect(userFilesOf(host, { platform: "win32", home: "C:\\a", env: { [variable]: "D:\\b" } })[0]).toBe(
    `D:\\b\\${file}`,
  );
});

test("Claude Desktop's file is also looked for in its MSIX package, on Windows alone", () => {
  const env = { LOCALAPPDATA: "D:\\b" };
  expect(userFilesOf("claude-desktop", { platform: "win32", home: "C:\\a", env })[1]).toBe(
    "D:\\b\\Packages\\Claude_*\\LocalCache\\Roaming\\Claude\\claude_desktop_config.json",
  );
  expect(userFilesOf("claude-desktop", { platform: "darwin", home: "/a", env })).toHaveLength(1);
});
