// This folder knows the config files of each host (the application that runs the model): where they are, how
// they list servers, and which rules restrict those servers. `install`, `status` and `--config` rely on it,
// so that a server behind the proxy gets no tool or environment variable that its host would have denied it.

import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { globMatcher } from "@toolpipe/core/kit";
import { LOCATIONS, thisMachine, userFilesOf } from "./locations.js";

/** A host's config file that exists. */
export interface HostFile {
  /** The hosts that read it. */
  hosts: string[];
  file: string;
  /** Whether the file belongs to a project, where other people use it too, and not to the user. */
  isProjectFile: boolean;
}

/** Returns the current folder and, inside a git repository, its parents up to the repository's root. */
export function projectFolders(): string[] {
  const folders = [process.cwd()];
  for (let folder = process.cwd(); !existsSync(join(folder, ".git")); folders.push(folder)) {
    if (folder === dirname(folder)) return folders.slice(0, 1);
    folder = dirname(folder);
  }
  return folders;
}

/**
 * Finds the user's and the current project's config files of the `named` hosts, or of all hosts if none is
 * named. A file that is reached by several paths is returned once.
 */
export function findHostFiles(named: string[]): HostFile[] {
  const found = new Map<string, HostFile>();
  function add(host: string, globs: string[], isProjectFile: boolean): void {
    for (const file of globs.flatMap(filesAt)) {
      const { dev, ino } = statSync(file, { bigint: true });
      const known = found.get(`${dev} ${ino}`) ?? { hosts: [], file, isProjectFile };
      found.set(`${dev} ${ino}`, { ...known, hosts: [...new Set([...known.hosts, host])] });
    }
  }
  // The user's files come first, because in the home folder they would also match the paths of a project's
  // files.
  for (const host of Object.keys(LOCATIONS)) add(host, userFilesOf(host, thisMachine()), false);
  for (const folder of projectFolders()) {
    const inFolder = (file: string): string => join(folder, file);
    for (const [host, { projectFiles }] of Object.entries(LOCATIONS))
      add(host, projectFiles.map(inFolder), true);
  }
  return [...found.values()].filter(
    ({ hosts }) => named.length === 0 || hosts.some((host) => named.includes(host)),
  );
}

/**
 * Returns the existing files that match a glob. Only the segment with a `*` is a pattern, since a folder's
 * name may have brackets in it.
 */
export function filesAt(glob: string): string[] {
  if (existsSync(glob)) return [glob];
  if (!glob.includes("*")) return [];
  const at = glob.lastIndexOf(sep, glob.lastIndexOf("*"));
  const [folder, [pattern = "", ...rest]] = [glob.slice(0, at), glob.slice(at + 1).split(sep)];
  const names = existsSync(join(folder, sep)) ? readdirSync(folder).filter(globMatcher(pattern)).sort() : [];
  return names.map((name) => join(folder, name, ...rest)).filter(existsSync);
}

/** Whether the file has a name that some host uses for its config. */
export function hasHostConfigName(file: string): boolean {
  // Kilo's `config.json` and Continue's `config.yaml` are too generic to count. Those files are recognised by
  // their layout.
  const names = Object.values(LOCATIONS).flatMap(({ userFiles, projectFiles }) =>
    [...userFiles, ...projectFiles].map((each) => basename(each)),
  );
  return names.includes(basename(file)) && !basename(file).startsWith("config.");
}

/** Returns the hosts for which `file` is a user-level config, or is at the path of a project's config. */
export function hostsOf(file: string): string[] {
  const path = resolve(file);
  const endsAs = (glob: string): boolean => globMatcher(`*/${glob}`)(path.replaceAll(sep, "/"));
  return Object.entries(LOCATIONS)
    .filter(
      ([host, { projectFiles }]) =>
        projectFiles.some(endsAs) || userFilesOf(host, thisMachine()).includes(path),
    )
    .map(([host]) => host);
}

/** Whether a file is a host's user-level config, as opposed to a project's. */
export function isUserLevelFile(file: string): boolean {
  return Object.keys(LOCATIONS).some((host) =>
    userFilesOf(host, thisMachine()).flatMap(filesAt).includes(resolve(file)),
  );
}

/**
 * Returns the project's folder if `file` is where a host looks for a project's config, and otherwise
 * `undefined`.
 */
export function projectOf(file: string): string | undefined {
  const parts = resolve(file).split(sep);
  const depths = Object.values(LOCATIONS)
    .flatMap(({ projectFiles }) => projectFiles.map((glob) => [glob, glob.split("/").length] as const))
    .filter(([glob, depth]) => globMatcher(glob)(parts.slice(-depth).join("/")))
    .map(([, depth]) => depth);
  return depths.length > 0 ? resolve(file, "../".repeat(Math.max(...depths))) : undefined;
}
