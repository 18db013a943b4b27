// A version manager removes a Node, and the packages that were installed with it, at every upgrade. An entry that
// named those paths would then no longer start. So `install` keeps hard links to both in a folder of its own, with a
// script that starts the installed toolpipe for as long as that is there, and the kept one afterwards.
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
import { writeWhole } from "../files.js";
import { version } from "../usage.js";

export const SCRIPT = fileURLToPath(new URL("../../bin/toolpipe.js", import.meta.url));

/** Relative to the home folder. It has no space in it, on which some hosts would split a command. */
export const RUNTIME = ".local/share/toolpipe/runtime";

const IS_WINDOWS = process.platform === "win32";
const NODE = realpathSync(process.execPath);
const inRuntime = (...names: string[]): string => join(homedir(), RUNTIME, ...names);

export const keptLauncher = (): [string, string] => [
  inRuntime(IS_WINDOWS ? "node.exe" : "node"),
  inRuntime("toolpipe.js"),
];

/** A system's package manager or Node's own installer upgrades Node in its place. */
const IS_SYSTEMS = (
  IS_WINDOWS
    ? [join(process.env.ProgramFiles ?? "C:\\Program Files", "nodejs")]
    : ["/usr/bin", "/usr/local/bin", "/bin"]
).includes(dirname(NODE));

/** The builds of nodejs.org, which version managers use, are one file. Those of Homebrew or conda need libraries beside them. */
const IS_ONE_FILE = !Object.entries(process.config.variables).some(
  ([name, value]) => name.startsWith("node_shared") && (value as unknown) === true,
);

/** npm and npx add a project's programs to the path, which a host doesn't. */
export const foldersOnPath = (): string[] =>
  (process.env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && basename(folder) !== ".bin");

/** The path to this Node that outlasts an upgrade best; `undefined` if it takes a kept one for that. */
export function lastingNode(): string | undefined {
  if (IS_SYSTEMS) return process.execPath;
  if (IS_ONE_FILE) return undefined;
  // A link such as Homebrew's is moved by an upgrade. A linked folder, such as fnm's, lasts as long as one shell.
  const link = foldersOnPath()
    .filter((folder) => existsSync(join(folder, "node")) && realpathSync(folder) === folder)
    .map((folder) => join(folder, "node"))
    .find((node) => lstatSync(node).isSymbolicLink() && realpathSync(node) === NODE);
  return link ?? process.execPath;
}

/** The folder with a file of toolpipe's and its dependencies, if that goes away with this Node or with npx's cache. */
export function passingFolderOf(file: string): string | undefined {
  const inCache = /^.*[\\/]_npx[\\/][^\\/]+/.exec(file)?.[0];
  const packages = IS_WINDOWS
    ? join(dirname(NODE), "node_modules")
    : join(dirname(NODE), "../lib/node_modules");
  if (inCache || IS_SYSTEMS || !file.startsWith(packages + sep)) return inCache;
  return join(packages, relative(packages, file).split(sep)[0] as string);
}

/** The text of the script. It names the versions, so that it tells whether what is kept is up to date. */
function starter(): string {
  const folder = passingFolderOf(SCRIPT);
  const scripts = [SCRIPT, ...(folder ? [inRuntime("package", relative(folder, SCRIPT))] : [])];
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
  const isKeptOne = SCRIPT.startsWith(inRuntime() + sep);
  return isKeptOne || (existsSync(node) && existsSync(script) && readFileSync(script, "utf8") === starter());
}

export async function keepRuntime(): Promise<void> {
  const [node, script] = keptLauncher();
  mkdirSync(inRuntime(), { recursive: true, mode: 0o700 });
  const lasting = !IS_WINDOWS && lastingNode();
  await replace(node, (fresh) => (lasting ? symlinkSync(lasting, fresh) : linkOrCopy(NODE, fresh)));
  const folder = passingFolderOf(SCRIPT);
  await replace(inRuntime("package"), (fresh) => folder && linkOrCopy(folder, fresh));
  await writeWhole(script, [starter()]);
}

/** Puts what `make` has made in the place of a path. Windows lets a program that is running be renamed, but not deleted. */
async function replace(path: string, make: (fresh: string) => unknown): Promise<void> {
  const [fresh, old] = [`${path}.new`, `${path}.old-${Date.now()}`];
  await rm(fresh, { recursive: true, force: true });
  make(fresh);
  if (lstatSync(path, { throwIfNoEntry: false })) renameSync(path, old);
  if (lstatSync(fresh, { throwIfNoEntry: false })) renameSync(fresh, path);
  // One that is still in use is deleted the next time.
  for (const name of readdirSync(dirname(path)).filter((each) => each.startsWith(`${basename(path)}.old-`)))
    await rm(join(dirname(path), name), { recursive: true }).catch(() => {});
}

/** A hard link takes no room for as long as the original is there, but can't lead to another disk. */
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
