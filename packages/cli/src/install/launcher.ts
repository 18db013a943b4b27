// Chooses the launcher: the words of a command line with which a host's config starts toolpipe, such as the
// paths of Node and of toolpipe.js. Also finds the reasons why a launcher would fail for a server.
import { spawnSync } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { basename, delimiter, dirname, join, sep } from "node:path";
import which from "which";
import { type HostFile, projectFolders } from "../host-files/find.js";
import { commandLineOf, type HostServerEntry } from "../host-files/servers.js";
import { type HostFileContext, resolveEntryPath } from "./context.js";
import { hasDependency } from "./missing.js";
import { variablesOf } from "./obstacles.js";
import {
  foldersOnPath,
  impermanentFolderOf,
  keptLauncher,
  RUNTIME,
  SCRIPT,
  stableNodePath,
} from "./runtime.js";

const PROJECT_LAUNCHER = ["npx", "--no-install", "toolpipe"];
/** VS Code may sync a user's config to their other machines, and expands `${userHome}` on each. */
const USER_HOME_LAUNCHER = ["node", "toolpipe.js"].map((name) => `\${userHome}/${RUNTIME}/${name}`);

/**
 * Returns the launcher for a config file. A project's config has to work on other people's machines, so it
 * uses `toolpipe` or npx. A user-level config uses absolute paths, as a desktop host doesn't have the shell's
 * PATH.
 */
export function launcherFor({ hosts, isProjectFile }: HostFile): string[] {
  if (isProjectFile) return isProjectDependency() ? PROJECT_LAUNCHER : ["toolpipe"];
  if (hosts.includes("vscode")) return USER_HOME_LAUNCHER;
  const node = stableNodePath();
  const isDirect = node && !impermanentFolderOf(SCRIPT) && !wouldBeSplit([node, SCRIPT], hosts);
  return isDirect ? [node, SCRIPT] : keptLauncher();
}

/** Whether this toolpipe is among the current project's dependencies. */
const isProjectDependency = (): boolean =>
  projectFolders().some((folder) => SCRIPT.startsWith(join(folder, "node_modules", sep)));

/** Whether a launcher starts the copies of Node and toolpipe that `keepRuntime` makes. */
export function usesKeptRuntime(words: string[]): boolean {
  // The second word is the script's path.
  return [USER_HOME_LAUNCHER, keptLauncher()].some((kept) => kept[1] === words[1]);
}

/**
 * Whether `install` could have written this launcher. Other words, such as `docker run`, may be needed by the
 * server too.
 */
export function isLauncher(words: string[]): boolean {
  if (words.length === 2) return /(?:^|[\\/])node(?:js|\.exe)?$|^npx$/.test(words[0] ?? "");
  return words.length === 1 || words.join(" ") === PROJECT_LAUNCHER.join(" ");
}

/**
 * Whether one of `hosts` would split these words wrongly. Cursor splits a command at its spaces. On Windows,
 * Cline CLI passes the whole line to a shell without quotes.
 */
export function wouldBeSplit(words: string[], hosts: string[]): boolean {
  if (hosts.includes("cline-cli") && process.platform === "win32")
    return words.some((word) => /[\s&|<>^()]/.test(word));
  return hosts.includes("cursor") && /\s/.test(words[0] ?? "");
}

/**
 * Returns the reason why `launcher` would not start this server, if there is one. `entry` is the unwrapped
 * server.
 */
export function obstacleToLauncher(
  launcher: string[],
  entry: HostServerEntry,
  context: HostFileContext,
): string | undefined {
  if (wouldBeSplit(launcher, context.hosts))
    return "its host would split the path of toolpipe, which has a space in it";
  if (launcher[0] !== "toolpipe" && launcher[0] !== "npx") return undefined;
  const variables = variablesOf(entry, context);
  if (variables.some((name) => /^path$/i.test(name)))
    return "it sets a PATH of its own, on which toolpipe may not be found";
  const [command = "", ...args] = (commandLineOf(entry) ?? []).map(String);
  // On Windows, `toolpipe` and `npx` are batch files. These two hosts may fail to start one, and cmd.exe
  // would interpret these characters in an argument.
  const isBatchFileUnfit =
    context.hosts.some((host) => host === "claude-code" || host === "copilot-cli") ||
    args.some((word) => /[&|<>^%"]/.test(word));
  if (process.platform === "win32" && isBatchFileUnfit)
    return `${launcher[0]} is a batch file on Windows, which may not work with this host or with the server's arguments`;
  if (launcher[0] === "toolpipe") return undefined;

  const { cwd = "." } = entry.fields;
  const folder = resolveEntryPath(String(cwd), entry, context);
  // If the project's dependencies are not installed yet, any folder inside the project is accepted.
  const isFound = (from: string): boolean =>
    hasDependency(process.cwd())
      ? hasDependency(from)
      : projectFolders().some((project) => (from + sep).startsWith(project + sep));
  if (!folder || !isFound(folder))
    return 'npx would not find the project\'s toolpipe from the folder that it starts in, its "cwd"';
  // npx puts node_modules/.bin first on the PATH, where a program of the same name would replace the server's
  // command.
  const isShadowed =
    basename(command) === command &&
    projectFolders().some((project) => existsSync(join(project, "node_modules/.bin", command)));
  return isShadowed ? `behind npx, the project's own ${command} would be started in its place` : undefined;
}

/**
 * Returns the reason why a launcher that works here might fail later or on another machine, if there is one.
 * The user can accept the risk with `--server`.
 */
export function riskOfLauncher(
  launcher: string[],
  { file, isProjectFile }: HostFileContext,
): string | undefined {
  if (launcher === USER_HOME_LAUNCHER && isSynced(file))
    return "VS Code copies this file to your other machines, where it would not start until you run install there";
  return isProjectFile && launcher[0] === "toolpipe" ? riskOfPath() : undefined;
}

/**
 * Whether VS Code's Settings Sync is on for this file. It keeps its state in `User/sync`, and a profile's
 * file is two folders below `User`.
 */
function isSynced(file: string): boolean {
  return [".", "../.."].some((up) => existsSync(join(dirname(file), up, "sync/mcp/lastSyncmcp.json")));
}

let onPath: { risk: string | undefined } | undefined;

/** Returns what is wrong with the `toolpipe` on the PATH, if anything. The result is cached. */
function riskOfPath(): string | undefined {
  function look(): string | undefined {
    const path = foldersOnPath().join(delimiter);
    const found = path && which.sync("toolpipe", { path, nothrow: true });
    if (!found) return "a project's config needs toolpipe on your PATH, or among the project's dependencies";
    const script = process.platform === "win32" ? SCRIPT : realpathSync(found);
    if (impermanentFolderOf(script))
      return "the toolpipe on your PATH will be deleted with this version of Node, unlike one among the project's dependencies";
    // A toolpipe that is too old to know `--name` exits with status 2.
    const isOlder = script !== SCRIPT && spawnSync(found, ["proxy", "--name", "a", "--help"]).status === 2;
    return isOlder ? "the toolpipe on your PATH is older than this one" : undefined;
  }
  onPath ??= { risk: look() };
  return onPath.risk;
}
