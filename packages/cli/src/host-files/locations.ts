// The paths of the config files in which each host lists its MCP servers, on each operating system.
import { homedir } from "node:os";
import { posix, win32 } from "node:path";

export interface Machine {
  platform: NodeJS.Platform;
  home: string;
  env: NodeJS.ProcessEnv;
}

/** Where one host's config files are. Each file is a glob with `/` as its separator. */
interface HostFileLocations {
  /** The folder of the user-level files. */
  folder(machine: Machine): string;
  /** The user-level files, relative to `folder`. */
  userFiles: string[];
  /** User-level files outside `folder`, as absolute paths. */
  otherUserFiles?(machine: Machine): string[];
  /** A project's files, relative to the project's folder. */
  projectFiles: string[];
}

/** A folder in the home folder, unless the environment variable `variable` names another. */
const homeSubfolder =
  (name: string, variable = "") =>
  ({ home, env }: Machine): string =>
    env[variable] || `${home}/${name}`;

const xdgConfig = homeSubfolder(".config", "XDG_CONFIG_HOME");

/** Where desktop programs keep their settings. */
function appData(machine: Machine): string {
  if (machine.platform === "darwin") return `${machine.home}/Library/Application Support`;
  return machine.platform === "win32"
    ? homeSubfolder("AppData/Roaming", "APPDATA")(machine)
    : xdgConfig(machine);
}

/** Windows gives an app that was installed as an MSIX package a private copy of `%APPDATA%`. */
function msixConfigFiles(machine: Machine): string[] {
  const packages = `${homeSubfolder("AppData/Local", "LOCALAPPDATA")(machine)}/Packages`;
  return machine.platform === "win32"
    ? [`${packages}/Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json`]
    : [];
}

const jsonAndJsonc = (...names: string[]): string[] =>
  names.flatMap((name) => [`${name}.json`, `${name}.jsonc`]);

/** The keys are the hosts' names in `hostProfiles`. */
export const LOCATIONS: Record<string, HostFileLocations> = {
  "claude-code": {
    folder: homeSubfolder("", "CLAUDE_CONFIG_DIR"),
    userFiles: [".claude.json"],
    projectFiles: [".mcp.json"],
  },
  "claude-desktop": {
    folder: appData,
    userFiles: ["Claude/claude_desktop_config.json"],
    otherUserFiles: msixConfigFiles,
    projectFiles: [],
  },
  "cline-cli": {
    folder: homeSubfolder(".cline/data", "CLINE_DATA_DIR"),
    userFiles: ["settings/cline_mcp_settings.json"],
    projectFiles: [],
  },
  "codex-cli": {
    folder: homeSubfolder(".codex", "CODEX_HOME"),
    userFiles: ["config.toml"],
    projectFiles: [".codex/config.toml"],
  },
  "continue-cli": {
    folder: homeSubfolder(".continue"),
    userFiles: ["config.yaml"],
    projectFiles: ["yaml", "yml", "json"].map((extension) => `.continue/mcpServers/*.${extension}`),
  },
  "copilot-cli": {
    folder: homeSubfolder(".copilot", "COPILOT_HOME"),
    userFiles: ["mcp-config.json"],
    projectFiles: [".mcp.json", ".github/mcp.json"],
  },
  cursor: { folder: homeSubfolder(".cursor"), userFiles: ["mcp.json"], projectFiles: [".cursor/mcp.json"] },
  "gemini-cli": {
    folder: homeSubfolder("", "GEMINI_CLI_HOME"),
    userFiles: [".gemini/settings.json"],
    projectFiles: [".gemini/settings.json"],
  },
  kilo: {
    folder: xdgConfig,
    userFiles: [...jsonAndJsonc("kilo/kilo"), "kilo/config.json"],
    projectFiles: jsonAndJsonc("kilo", ".kilo/kilo"),
  },
  kiro: {
    folder: homeSubfolder(".kiro"),
    userFiles: ["settings/mcp.json"],
    projectFiles: [".kiro/settings/mcp.json"],
  },
  opencode: {
    folder: xdgConfig,
    userFiles: jsonAndJsonc("opencode/opencode"),
    projectFiles: jsonAndJsonc("opencode", ".opencode/opencode"),
  },
  "qwen-code": {
    folder: homeSubfolder(".qwen", "QWEN_HOME"),
    userFiles: ["settings.json"],
    projectFiles: [".qwen/settings.json"],
  },
  vscode: {
    folder: appData,
    userFiles: ["Code", "Code - Insiders"].flatMap((name) => [
      `${name}/User/mcp.json`,
      `${name}/User/profiles/*/mcp.json`,
    ]),
    projectFiles: [".vscode/mcp.json"],
  },
};

export const thisMachine = (): Machine => ({ platform: process.platform, home: homedir(), env: process.env });

/** Returns the user-level config files of a host, as absolute globs. */
export function userFilesOf(host: string, machine: Machine): string[] {
  const { folder, userFiles, otherUserFiles } = LOCATIONS[host] as HostFileLocations;
  const { join } = machine.platform === "win32" ? win32 : posix;
  return [
    ...userFiles.map((file) => join(folder(machine), file)),
    // `join` with one argument normalises the separators.
    ...(otherUserFiles?.(machine) ?? []).map((file) => join(file)),
  ];
}
