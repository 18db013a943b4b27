// The words with which a host's config starts toolpipe.
import { existsSync, lstatSync, realpathSync } from "node:fs";
import { basename, delimiter, isAbsolute, join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { projectFolders } from "../host-files/find.js";

const SCRIPT = fileURLToPath(new URL("../../bin/toolpipe.js", import.meta.url));
const FROM_PROJECT = ["npx", "--no-install", "toolpipe"];

/** npm and npx add a project's programs to the path, which a host doesn't. */
const foldersOnPath = (): string[] =>
  (process.env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && basename(folder) !== ".bin");

/** For the user's own configs: absolute paths, since a desktop host has no shell's PATH. */
export function ownLauncher(): string[] {
  // A link such as Homebrew's outlasts an upgrade of Node. A linked folder, such as fnm's, lasts as long as one shell.
  const link = foldersOnPath()
    .filter((folder) => existsSync(join(folder, "node")) && realpathSync(folder) === folder)
    .map((folder) => join(folder, "node"))
    .find(
      (node) => lstatSync(node).isSymbolicLink() && realpathSync(node) === realpathSync(process.execPath),
    );
  return [link ?? process.execPath, SCRIPT];
}

/** For a project's configs, which have to work on the others' machines too. */
export function sharedLauncher(): string[] {
  const isDependency = projectFolders().some((folder) =>
    SCRIPT.startsWith(join(folder, "node_modules", sep)),
  );
  return isDependency ? FROM_PROJECT : ["toolpipe"];
}

/** What the user should know before a host starts toolpipe in this way. */
export function warningOf(launcher: string[]): string | undefined {
  if (launcher.at(-1)?.includes(`${sep}_npx${sep}`))
    return "This copy of toolpipe is in npx's cache, which may be cleared. Install it for good, and run install again then.";
  if (launcher.length > 1) return undefined;
  const isFound = foldersOnPath().some((folder) =>
    ["toolpipe", "toolpipe.cmd"].some((name) => existsSync(join(folder, name))),
  );
  return isFound
    ? "Everyone who uses the project's configs needs toolpipe on their PATH."
    : "toolpipe is not on your PATH. The project's servers won't start until it is, for you or for anyone else.";
}

/** Whether these are words that `install` writes. Others, such as `docker run`, may be what the server needs too. */
export function isLauncher(words: string[]): boolean {
  if (words.length === 2) return /(?:^|[\\/])node(?:js|\.exe)?$|^npx$/.test(words[0] ?? "");
  return words.length === 1 || words.join(" ") === FROM_PROJECT.join(" ");
}
