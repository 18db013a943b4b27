// The words with which a host's config starts toolpipe.
import { spawnSync } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { basename, delimiter, dirname, join, sep } from "node:path";
import which from "which";
import { type HostFile, projectFolders } from "../host-files/find.js";
import { commandLineOf, type Entry } from "../host-files/servers.js";
import { hasDependency } from "./missing.js";
import { variablesOf } from "./obstacles.js";
import { type Place, pathIn } from "./place.js";
import { foldersOnPath, keptLauncher, lastingNode, passingFolderOf, RUNTIME, SCRIPT } from "./runtime.js";

const FROM_PROJECT = ["npx", "--no-install", "toolpipe"];
/** VS Code copies a user's config to their other machines, and fills in this variable on each. */
const IN_ANY_HOME = ["node", "toolpipe.js"].map((name) => `\${userHome}/${RUNTIME}/${name}`);

/** A project's config has to work on the others' machines too. A user's own has paths, as a desktop host has no shell's PATH. */
export function launcherFor({ hosts, isShared }: HostFile): string[] {
  if (isShared) return isProjectDependency() ? FROM_PROJECT : ["toolpipe"];
  if (hosts.includes("vscode")) return IN_ANY_HOME;
  const node = lastingNode();
  const isDirect = node && !passingFolderOf(SCRIPT) && !isSplit([node, SCRIPT], hosts);
  return isDirect ? [node, SCRIPT] : keptLauncher();
}

/** Whether this toolpipe is among the current project's dependencies. */
const isProjectDependency = (): boolean =>
  projectFolders().some((folder) => SCRIPT.startsWith(join(folder, "node_modules", sep)));

/** Whether these words start what `keepRuntime` keeps. */
export function usesRuntime(words: string[]): boolean {
  return [IN_ANY_HOME, keptLauncher()].some((kept) => kept[1] === words[1]);
}

/** Whether these are words that `install` writes. Others, such as `docker run`, may be what the server needs too. */
export function isLauncher(words: string[]): boolean {
  if (words.length === 2) return /(?:^|[\\/])node(?:js|\.exe)?$|^npx$/.test(words[0] ?? "");
  return words.length === 1 || words.join(" ") === FROM_PROJECT.join(" ");
}

/** Cursor splits a command at its spaces. On Windows, Cline CLI gives the whole line to a shell without quotes. */
export function isSplit(words: string[], hosts: string[]): boolean {
  if (hosts.includes("cline-cli") && process.platform === "win32")
    return words.some((word) => /[\s&|<>^()]/.test(word));
  return hosts.includes("cursor") && /\s/.test(words[0] ?? "");
}

/** Why a launcher would not start this server. `entry` is the server as it is without the proxy. */
export function obstacleToLauncher(launcher: string[], entry: Entry, place: Place): string | undefined {
  if (isSplit(launcher, place.hosts))
    return "its host would split the path of toolpipe, which has a space in it";
  if (launcher[0] !== "toolpipe" && launcher[0] !== "npx") return undefined;
  const variables = variablesOf(entry, place);
  if (variables.some((name) => /^path$/i.test(name)))
    return "it sets a PATH of its own, on which toolpipe may not be found";
  const [command = "", ...args] = (commandLineOf(entry) ?? []).map(String);
  const isBatchFileUnfit =
    place.hosts.some((host) => host === "claude-code" || host === "copilot-cli") ||
    args.some((word) => /[&|<>^%"]/.test(word));
  if (process.platform === "win32" && isBatchFileUnfit)
    return `${launcher[0]} is a batch file on Windows, which its host or its arguments may not go with`;
  if (launcher[0] === "toolpipe") return undefined;

  const { cwd = "." } = entry.fields;
  const folder = pathIn(String(cwd), entry, place);
  // Before a project's dependencies are installed, no folder of it has them.
  const isFound = (from: string): boolean =>
    hasDependency(process.cwd())
      ? hasDependency(from)
      : projectFolders().some((project) => (from + sep).startsWith(project + sep));
  if (!folder || !isFound(folder))
    return 'npx would not find the project\'s toolpipe from the folder that it starts in, its "cwd"';
  // npx puts the project's programs first on the PATH that the server is looked for on.
  const isShadowed =
    basename(command) === command &&
    projectFolders().some((project) => existsSync(join(project, "node_modules/.bin", command)));
  return isShadowed ? `behind npx, the project's own ${command} would be started in its place` : undefined;
}

/** Why a launcher that would start this server may not on another day or machine. The user can choose to go ahead. */
export function doubtAbout(launcher: string[], { file, isShared }: Place): string | undefined {
  if (launcher === IN_ANY_HOME && isSynced(file))
    return "VS Code copies this file to your other machines, where it would not start until you run install there";
  return isShared && launcher[0] === "toolpipe" ? doubtAboutPath() : undefined;
}

/** Settings Sync notes what it has last copied in `User/sync`. A profile's file is two folders further down. */
function isSynced(file: string): boolean {
  return [".", "../.."].some((up) => existsSync(join(dirname(file), up, "sync/mcp/lastSyncmcp.json")));
}

let onPath: { doubt: string | undefined } | undefined;

function doubtAboutPath(): string | undefined {
  function look(): string | undefined {
    const path = foldersOnPath().join(delimiter);
    const found = path && which.sync("toolpipe", { path, nothrow: true });
    if (!found) return "a project's config needs toolpipe on your PATH, or among the project's dependencies";
    const script = process.platform === "win32" ? SCRIPT : realpathSync(found);
    if (passingFolderOf(script))
      return "the toolpipe on your PATH goes away with this Node, unlike one among the project's dependencies";
    const isOlder = script !== SCRIPT && spawnSync(found, ["proxy", "--name", "a", "--help"]).status === 2;
    return isOlder ? "the toolpipe on your PATH is older than this one" : undefined;
  }
  onPath ??= { doubt: look() };
  return onPath.doubt;
}
