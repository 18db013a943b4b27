// The files beside a host's config that bear on its servers: the user's settings, a project's, and those that an
// administrator manages. They are only ever read.
import { spawnSync } from "node:child_process";
import { readFileSync, realpathSync } from "node:fs";
import { userInfo } from "node:os";
import { join, normalize, resolve } from "node:path";
import { isRecord } from "@toolpipe/core/kit";
import { decode, readerFor } from "../config/read.js";
import { filesAt, type HostFile, projectFolders } from "./find.js";
import { LOCATIONS, type Machine, ownFilesOf, thisMachine } from "./locations.js";

export interface HostSettings {
  host: string;
  file: string;
  value: Record<string, unknown>;
  /** The folder of the project that they are for. */
  project?: string;
}

export interface Surroundings {
  /** The config itself is among them. The weakest come first. */
  settings: HostSettings[];
  /** The places that have, or may have, rules on servers' commands which toolpipe can't read. */
  unreadable: string[];
}

interface RuleFiles {
  /** Globs. `folder` is that of the host's own config. */
  own(machine: Machine, folder: string): string[];
  /** Relative to a project's folder. */
  shared?: string[];
  /** Policies in formats of their own, which are only searched for `COMMAND_RULE`. */
  policies?(machine: Machine, folder: string): string[];
  /** Keys under `SOFTWARE\Policies` in Windows' registry, which are searched so too. */
  registry?: string[];
}

/** What any host's rule on a command or an address has in its text. Codex CLI's may be in base64. */
const COMMAND_RULE = /serverCommand|serverUrl|mcp_servers.*identity|requirements_toml_base64/s;

/** The folder in which an administrator puts a host's settings, by its names on Linux, macOS and Windows. */
function managed({ platform, env }: Machine, linux: string, mac: string, windows: string): string {
  if (platform === "win32")
    return windows.replace(
      /%(\w+)%/,
      (_, name: string) => env[name] ?? `C:/${name.replace("Files", " Files")}`,
    );
  return platform === "darwin" ? mac : linux;
}

const APP_SUPPORT = "/Library/Application Support";

/** What a Mac's device management sets. */
function preferences({ platform }: Machine, domain: string): string[] {
  const folder = "/Library/Managed Preferences";
  return platform === "darwin"
    ? [`${folder}/${domain}.plist`, `${folder}/${userInfo().username}/${domain}.plist`]
    : [];
}

const copilotManaged = (machine: Machine): string =>
  `${managed(machine, "/etc/github-copilot", `${APP_SUPPORT}/GitHubCopilot`, "%ProgramFiles%/GitHubCopilot")}/managed-settings.json`;

const inFolder = (folder: string, ...names: string[]): string[] => names.map((name) => `${folder}/${name}`);

const RULE_FILES: Record<string, RuleFiles> = {
  "claude-code": {
    own: (machine) => [
      ...inFolder(
        machine.env.CLAUDE_CONFIG_DIR || `${machine.home}/.claude`,
        "settings.json",
        "remote-settings.json",
      ),
      ...inFolder(
        managed(machine, "/etc/claude-code", `${APP_SUPPORT}/ClaudeCode`, "%ProgramFiles%/ClaudeCode"),
        "managed-settings.json",
        "managed-settings.d/*.json",
      ),
    ],
    shared: [".claude/settings.json", ".claude/settings.local.json"],
    policies: (machine) => preferences(machine, "com.anthropic.claudecode"),
    registry: ["ClaudeCode"],
  },
  "codex-cli": {
    own: (machine, folder) => [
      `${folder}/*.config.toml`,
      ...inFolder(
        managed(machine, "/etc/codex", "/etc/codex", "%ProgramData%/OpenAI/Codex"),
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
    own: (machine, folder) => [`${folder}/settings.json`, copilotManaged(machine)],
    policies: (machine) => preferences(machine, "com.github.copilot"),
    registry: ["GitHubCopilot"],
  },
  "gemini-cli": {
    own: (machine, folder) => [
      `${folder}/.gemini/policies/*.toml`,
      ...inFolder(
        managed(machine, "/etc/gemini-cli", `${APP_SUPPORT}/GeminiCli`, "%ProgramData%/gemini-cli"),
        "system-defaults.json",
        "settings.json",
        "policies/*.toml",
      ),
    ],
  },
  opencode: {
    own: (machine) => [
      `${managed(machine, "/etc/opencode", `${APP_SUPPORT}/opencode`, "%ProgramData%/opencode")}/opencode.json*`,
    ],
  },
  "qwen-code": {
    own: (machine) => [
      `${managed(machine, "/etc/qwen-code", `${APP_SUPPORT}/QwenCode`, "%ProgramData%/qwen-code")}/settings.json`,
    ],
  },
  vscode: {
    own: (machine) => [
      ...ownFilesOf("vscode", machine).map((file) => file.replace(/mcp\.json$/, "settings.json")),
      copilotManaged(machine),
    ],
    shared: [".vscode/settings.json"],
    policies: (machine) => [
      "/etc/vscode/policy.json",
      ...preferences(machine, "com.microsoft.VSCode"),
      ...preferences(machine, "com.github.copilot"),
    ],
    registry: ["Microsoft\\VSCode", "GitHubCopilot"],
  },
};

/** `value` is what the config holds. A user's own config of Claude Code or Codex CLI names the projects that it is used in. */
export async function surroundingsOf(found: HostFile, value: unknown): Promise<Surroundings> {
  const machine = thisMachine();
  const config = isRecord(value) ? value : {};
  const others =
    !found.isShared && isRecord(config.projects)
      ? Object.keys(config.projects).map((folder) => resolve(folder))
      : [];
  const projects = [...new Set([...others, ...projectFolders().toReversed()])];
  const settings: HostSettings[] = [];
  const unreadable: string[] = [];
  for (const host of found.hosts) {
    const { own, shared = [], policies, registry = [] } = RULE_FILES[host] ?? {};
    const { folder, shared: configs } = LOCATIONS[host] as (typeof LOCATIONS)[string];
    const inProjects = (names: string[]) =>
      projects.flatMap((project) => names.map((name) => ({ glob: join(project, name), project })));
    const ofUser = (globs: string[] = []) => globs.map((glob) => ({ glob, project: undefined }));
    const forRules = [...ofUser(own?.(machine, folder(machine))), ...inProjects(shared)];
    for (const each of [...ofUser(ownFilesOf(host, machine)), ...inProjects(configs), ...forRules]) {
      for (const file of filesAt(normalize(each.glob))) {
        const isConfig = realpathSync(file) === realpathSync(found.file);
        const read = isConfig ? config : await contentOf(file);
        if (isRecord(read))
          settings.push({ host, file: isConfig ? found.file : file, value: read, project: each.project });
        // Only the hosts that have policies have rules on commands.
        else if (policies && forRules.includes(each) && mayHaveRules(file)) unreadable.push(file);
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

function mayHaveRules(file: string): boolean {
  try {
    // Without its zeros, UTF-16 can be searched as any other text.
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
