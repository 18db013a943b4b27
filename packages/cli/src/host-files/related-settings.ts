// Reads the other files that can affect the servers in a host's config: the user's settings, a project's, and
// those that an administrator manages. `install` looks there for rules that the proxy would break, and never
// changes them.
import { spawnSync } from "node:child_process";
import { readFileSync, realpathSync } from "node:fs";
import { userInfo } from "node:os";
import { join, normalize, resolve } from "node:path";
import { isRecord } from "@toolpipe/core/kit";
import { decode, readerFor } from "../config/read.js";
import { filesAt, type HostFile, projectFolders } from "./find.js";
import { LOCATIONS, type Machine, thisMachine, userFilesOf } from "./locations.js";

/** One parsed settings file of a host. */
export interface HostSettings {
  host: string;
  file: string;
  value: Record<string, unknown>;
  /** The project's folder, if the settings are for one project only. */
  project?: string;
}

export interface RelatedSettings {
  /** Every file that could be parsed, including the config itself, from lowest priority to highest. */
  settings: HostSettings[];
  /**
   * The files and registry keys that toolpipe can't parse, and that have or may have rules on servers'
   * commands.
   */
  unreadable: string[];
}

/** Where a host keeps rules, apart from the config files that list its servers. */
interface RuleFiles {
  /**
   * Globs for the user's and the administrator's files. `folder` is the folder of the host's user-level
   * config.
   */
  userFiles(machine: Machine, folder: string): string[];
  /** A project's files, relative to the project's folder. */
  projectFiles?: string[];
  /** Policy files in formats that toolpipe doesn't parse. They are only searched for `COMMAND_RULE`. */
  policies?(machine: Machine, folder: string): string[];
  /** Keys under `SOFTWARE\Policies` in Windows' registry, which are searched in the same way. */
  registry?: string[];
}

/**
 * Matches the text of any host's rule on a server's command or URL. Codex CLI's rules may be hidden in
 * base64.
 */
const COMMAND_RULE = /serverCommand|serverUrl|mcp_servers.*identity|requirements_toml_base64/s;

/**
 * Chooses the folder of an administrator's settings for this operating system. A Windows `%VARIABLE%` is
 * expanded, to its usual value if it is not set.
 */
function managedFolder({ platform, env }: Machine, linux: string, mac: string, windows: string): string {
  if (platform === "win32")
    return windows.replace(
      /%(\w+)%/,
      (_, name: string) => env[name] ?? `C:/${name.replace("Files", " Files")}`,
    );
  return platform === "darwin" ? mac : linux;
}

const APP_SUPPORT = "/Library/Application Support";

/** Returns the preference files that device management installs on macOS. */
function preferences({ platform }: Machine, domain: string): string[] {
  const folder = "/Library/Managed Preferences";
  return platform === "darwin"
    ? [`${folder}/${domain}.plist`, `${folder}/${userInfo().username}/${domain}.plist`]
    : [];
}

const copilotManaged = (machine: Machine): string =>
  `${managedFolder(machine, "/etc/github-copilot", `${APP_SUPPORT}/GitHubCopilot`, "%ProgramFiles%/GitHubCopilot")}/managed-settings.json`;

const pathsUnder = (folder: string, ...names: string[]): string[] => names.map((name) => `${folder}/${name}`);

const RULE_FILES: Record<string, RuleFiles> = {
  "claude-code": {
    userFiles: (machine) => [
      ...pathsUnder(
        machine.env.CLAUDE_CONFIG_DIR || `${machine.home}/.claude`,
        "settings.json",
        "remote-settings.json",
      ),
      ...pathsUnder(
        managedFolder(machine, "/etc/claude-code", `${APP_SUPPORT}/ClaudeCode`, "%ProgramFiles%/ClaudeCode"),
        "managed-settings.json",
        "managed-settings.d/*.json",
      ),
    ],
    projectFiles: [".claude/settings.json", ".claude/settings.local.json"],
    policies: (machine) => preferences(machine, "com.anthropic.claudecode"),
    registry: ["ClaudeCode"],
  },
  "codex-cli": {
    userFiles: (machine, folder) => [
      `${folder}/*.config.toml`,
      ...pathsUnder(
        managedFolder(machine, "/etc/codex", "/etc/codex", "%ProgramData%/OpenAI/Codex"),
        "config.toml",
        "managed_config.toml",
        "requirements.toml",
      ),
    ],
    policies: (machine, folder) => [
      `${folder}/cloud-config-bundle-cache.json`,
      ...preferences(machine, "com.openai.codex"),
    ],
  },
  "copilot-cli": {
    userFiles: (machine, folder) => [`${folder}/settings.json`, copilotManaged(machine)],
    policies: (machine) => preferences(machine, "com.github.copilot"),
    registry: ["GitHubCopilot"],
  },
  "gemini-cli": {
    userFiles: (machine, folder) => [
      `${folder}/.gemini/policies/*.toml`,
      ...pathsUnder(
        managedFolder(machine, "/etc/gemini-cli", `${APP_SUPPORT}/GeminiCli`, "%ProgramData%/gemini-cli"),
        "system-defaults.json",
        "settings.json",
        "policies/*.toml",
      ),
    ],
  },
  opencode: {
    userFiles: (machine) => [
      `${managedFolder(machine, "/etc/opencode", `${APP_SUPPORT}/opencode`, "%ProgramData%/opencode")}/opencode.json*`,
    ],
  },
  "qwen-code": {
    userFiles: (machine) => [
      `${managedFolder(machine, "/etc/qwen-code", `${APP_SUPPORT}/QwenCode`, "%ProgramData%/qwen-code")}/settings.json`,
    ],
  },
  vscode: {
    userFiles: (machine) => [
      ...userFilesOf("vscode", machine).map((file) => file.replace(/mcp\.json$/, "settings.json")),
      copilotManaged(machine),
    ],
    projectFiles: [".vscode/settings.json"],
    policies: (machine) => [
      "/etc/vscode/policy.json",
      ...preferences(machine, "com.microsoft.VSCode"),
      ...preferences(machine, "com.github.copilot"),
    ],
    registry: ["Microsoft\\VSCode", "GitHubCopilot"],
  },
};

/**
 * Reads all the settings that affect the config `found`, whose parsed content is `value`. A user-level config
 * of Claude Code or Codex CLI lists the projects that it is used in, and their settings are read too.
 */
export async function relatedSettingsOf(found: HostFile, value: unknown): Promise<RelatedSettings> {
  const machine = thisMachine();
  const config = isRecord(value) ? value : {};
  const others =
    !found.isProjectFile && isRecord(config.projects)
      ? Object.keys(config.projects).map((folder) => resolve(folder))
      : [];
  const projects = [...new Set([...others, ...projectFolders().toReversed()])];
  const settings: HostSettings[] = [];
  const unreadable: string[] = [];
  for (const host of found.hosts) {
    const { userFiles, projectFiles = [], policies, registry = [] } = RULE_FILES[host] ?? {};
    const { folder, projectFiles: configs } = LOCATIONS[host] as (typeof LOCATIONS)[string];
    const inProjects = (names: string[]) =>
      projects.flatMap((project) => names.map((name) => ({ glob: join(project, name), project })));
    const ofUser = (globs: string[] = []) => globs.map((glob) => ({ glob, project: undefined }));
    const ruleFiles = [...ofUser(userFiles?.(machine, folder(machine))), ...inProjects(projectFiles)];
    for (const each of [...ofUser(userFilesOf(host, machine)), ...inProjects(configs), ...ruleFiles]) {
      for (const file of filesAt(normalize(each.glob))) {
        const isConfig = realpathSync(file) === realpathSync(found.file);
        const read = isConfig ? config : await contentOf(file);
        if (isRecord(read))
          settings.push({ host, file: isConfig ? found.file : file, value: read, project: each.project });
        // A file that can't be parsed matters only for a host with `policies`, since no other has rules on
        // commands.
        else if (policies && ruleFiles.includes(each) && mayHaveRules(file)) unreadable.push(file);
      }
    }
    const policyFiles = (policies?.(machine, folder(machine)) ?? []).flatMap((glob) =>
      filesAt(normalize(glob)),
    );
    unreadable.push(...policyFiles.filter(mayHaveRules));
    if (machine.platform === "win32") unreadable.push(...registry.flatMap(keysWithRules));
  }
  return { settings, unreadable };
}

async function contentOf(file: string): Promise<unknown> {
  try {
    return (await readerFor(file))(decode(file, readFileSync(file))).value;
  } catch {
    return undefined;
  }
}

/**
 * Whether a file's text has a rule on a server's command. A file that can't be read is assumed to have one.
 */
function mayHaveRules(file: string): boolean {
  try {
    // With its zero bytes removed, UTF-16 can be searched like any other text.
    return COMMAND_RULE.test(readFileSync(file, "latin1").replaceAll("\0", ""));
  } catch {
    return true;
  }
}

function keysWithRules(key: string): string[] {
  const reg = join(process.env.SystemRoot ?? "C:\\Windows", "System32", "reg.exe");
  return ["HKLM", "HKCU"]
    .map((hive) => `${hive}\\SOFTWARE\\Policies\\${key}`)
    .filter((path) =>
      COMMAND_RULE.test(spawnSync(reg, ["query", path, "/s"], { encoding: "latin1" }).stdout ?? ""),
    );
}
