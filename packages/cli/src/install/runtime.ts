// Keeps a copy of Node and toolpipe for the wrapped servers to start from. A version manager removes a Node,
// and its global packages, at every upgrade, and an entry that named those paths would no longer start. So
// `install` keeps hard links to both in a folder of its own. A starter script there runs the installed
// toolpipe for as long as that exists, and the kept copy afterwards.
import {
  constants,
  copyFileSync,
  existsSync,
  linkSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  symlinkSync,
} from "node:fs";
import { rm } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join, relative, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { writeAtomically } from "../files.js";
import { version } from "../usage.js";

/** The path of the toolpipe that is running. */
export const SCRIPT = fileURLToPath(new URL("../../bin/toolpipe.js", import.meta.url));

/**
 * The folder of the kept copies, relative to the home folder. It has no space in it, at which some hosts
 * would split a command.
 */
export const RUNTIME = ".local/share/toolpipe/runtime";

const IS_WINDOWS = process.platform === "win32";
const NODE = realpathSync(process.execPath);
const runtimePath = (...names: string[]): string => join(homedir(), RUNTIME, ...names);

/** The paths of the kept Node and of the starter script. */
export const keptLauncher = (): [string, string] => [
  runtimePath(IS_WINDOWS ? "node.exe" : "node"),
  runtimePath("toolpipe.js"),
];

/**
 * Whether this Node comes from the system's package manager or Node's own installer, which upgrade it in
 * place.
 */
const IS_SYSTEM_NODE = (
  IS_WINDOWS
    ? [join(process.env.ProgramFiles ?? "C:\\Program Files", "nodejs")]
    : ["/usr/bin", "/usr/local/bin", "/bin"]
).includes(dirname(NODE));

/**
 * Whether this Node is one self-contained file, as the builds of nodejs.org are, which version managers use.
 * Those of Homebrew or conda need libraries beside them, and so can't be copied.
 */
const IS_ONE_FILE = !Object.entries(process.config.variables).some(
  ([name, value]) => name.startsWith("node_shared") && (value as unknown) === true,
);

/** The folders on the PATH, without the node_modules/.bin folders that npm and npx add and a host doesn't. */
export const foldersOnPath = (): string[] =>
  (process.env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && basename(folder) !== ".bin");

/**
 * Returns the path to this Node that is most likely to survive an upgrade, or `undefined` if a copy should be
 * kept instead.
 */
export function stableNodePath(): string | undefined {
  if (IS_SYSTEM_NODE) return process.execPath;
  if (IS_ONE_FILE) return undefined;
  // An upgrade updates a symbolic link such as Homebrew's, so that is stable. A linked folder, such as fnm's,
  // lasts only as long as one shell.
  const link = foldersOnPath()
    .filter((folder) => existsSync(join(folder, "node")) && realpathSync(folder) === folder)
    .map((folder) => join(folder, "node"))
    .find((node) => lstatSync(node).isSymbolicLink() && realpathSync(node) === NODE);
  return link ?? process.execPath;
}

/**
 * Returns the folder that holds toolpipe's `file` and its dependencies, if that folder will be deleted with
 * this Node or with npx's cache.
 */
export function impermanentFolderOf(file: string): string | undefined {
  const inCache = /^.*[\\/]_npx[\\/][^\\/]+/.exec(file)?.[0];
  const packages = IS_WINDOWS
    ? join(dirname(NODE), "node_modules")
    : join(dirname(NODE), "../lib/node_modules");
  if (inCache || IS_SYSTEM_NODE || !file.startsWith(packages + sep)) return inCache;
  return join(packages, relative(packages, file).split(sep)[0] as string);
}

/**
 * Returns the text of the starter script. It includes the versions, so that comparing it shows whether the
 * kept copies are up to date.
 */
function starterScript(): string {
  const folder = impermanentFolderOf(SCRIPT);
  const scripts = [SCRIPT, ...(folder ? [runtimePath("package", relative(folder, SCRIPT))] : [])];
  const facts = {
    format: 1,
    node: process.version,
    toolpipe: version(),
    scripts: scripts.map((path) => pathToFileURL(path).href),
  };
  return `// Written by toolpipe install. It starts the first of these scripts that is still there.
const { scripts } = ${JSON.stringify(facts, null, 2)};
import("node:fs").then(({ existsSync }) => import(scripts.find((url) => existsSync(new URL(url))) ?? scripts[0]));
`;
}

export function isRuntimeUpToDate(): boolean {
  const [node, script] = keptLauncher();
  const isKeptOne = SCRIPT.startsWith(runtimePath() + sep);
  return (
    isKeptOne || (existsSync(node) && existsSync(script) && readFileSync(script, "utf8") === starterScript())
  );
}

/** Creates or updates the kept Node, the kept toolpipe and the starter script. */
export async function keepRuntime(): Promise<void> {
  const [node, script] = keptLauncher();
  mkdirSync(runtimePath(), { recursive: true, mode: 0o700 });
  const stable = !IS_WINDOWS && stableNodePath();
  await replacePath(node, (fresh) => (stable ? symlinkSync(stable, fresh) : linkOrCopy(NODE, fresh)));
  const folder = impermanentFolderOf(SCRIPT);
  await replacePath(runtimePath("package"), (fresh) => folder && linkOrCopy(folder, fresh));
  await writeAtomically(script, [starterScript()]);
}

/**
 * Replaces `path` with what `make` creates at a temporary path. The old one is renamed first, because Windows
 * lets a running program be renamed but not deleted.
 */
async function replacePath(path: string, make: (fresh: string) => unknown): Promise<void> {
  const [fresh, old] = [`${path}.new`, `${path}.old-${Date.now()}`];
  await rm(fresh, { recursive: true, force: true });
  make(fresh);
  if (lstatSync(path, { throwIfNoEntry: false })) renameSync(path, old);
  if (lstatSync(fresh, { throwIfNoEntry: false })) renameSync(fresh, path);
  // An old copy that is still in use is deleted on a later run.
  for (const name of readdirSync(dirname(path)).filter((each) => each.startsWith(`${basename(path)}.old-`)))
    await rm(join(dirname(path), name), { recursive: true }).catch(() => {});
}

/**
 * Copies a file or folder by hard links, which take no space while the original exists. It makes a real copy
 * where a link fails, as it does across disks.
 */
function linkOrCopy(from: string, to: string): void {
  const stats = lstatSync(from);
  if (stats.isSymbolicLink()) symlinkSync(readlinkSync(from), to);
  else if (stats.isDirectory()) {
    mkdirSync(to);
    for (const name of readdirSync(from)) linkOrCopy(join(from, name), join(to, name));
  } else {
    try {
      linkSync(from, to);
    } catch {
      copyFileSync(from, to, constants.COPYFILE_FICLONE);
    }
  }
}
