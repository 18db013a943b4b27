import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { globMatcher } from "@toolpipe/core/kit";
import { LOCATIONS, ownFilesOf, thisMachine } from "./locations.js";

/** A host's config file that exists. */
export interface HostFile {
  /** The hosts that read it. */
  hosts: string[];
  file: string;
  /** Whether it is a project's, which others use too. */
  isShared: boolean;
}

/** The current folder and, inside a git repository, those above it up to the repository's own. */
export function projectFolders(): string[] {
  const folders = [process.cwd()];
  for (let folder = process.cwd(); !existsSync(join(folder, ".git")); folders.push(folder)) {
    if (folder === dirname(folder)) return folders.slice(0, 1);
    folder = dirname(folder);
  }
  return folders;
}

/** The user's and the current project's files of these hosts, or of all if none is named. A file that has several paths is there once. */
export function findHostFiles(named: string[]): HostFile[] {
  const found = new Map<string, HostFile>();
  function add(host: string, globs: string[], isShared: boolean): void {
    for (const file of globs.flatMap(filesAt)) {
      const { dev, ino } = statSync(file, { bigint: true });
      const known = found.get(`${dev} ${ino}`) ?? { hosts: [], file, isShared };
      found.set(`${dev} ${ino}`, { ...known, hosts: [...new Set([...known.hosts, host])] });
    }
  }
  // In the home folder, the user's files would pass for a project's too.
  for (const host of Object.keys(LOCATIONS)) add(host, ownFilesOf(host, thisMachine()), false);
  for (const folder of projectFolders()) {
    const inFolder = (file: string): string => join(folder, file);
    for (const [host, { shared }] of Object.entries(LOCATIONS)) add(host, shared.map(inFolder), true);
  }
  return [...found.values()].filter(
    ({ hosts }) => named.length === 0 || hosts.some((host) => named.includes(host)),
  );
}

/** Only the part that has a `*` is a pattern, since a folder's name may have brackets in it. */
export function filesAt(glob: string): string[] {
  if (existsSync(glob)) return [glob];
  if (!glob.includes("*")) return [];
  const at = glob.lastIndexOf(sep, glob.lastIndexOf("*"));
  const [folder, [pattern = "", ...rest]] = [glob.slice(0, at), glob.slice(at + 1).split(sep)];
  const names = existsSync(join(folder, sep)) ? readdirSync(folder).filter(globMatcher(pattern)).sort() : [];
  return names.map((name) => join(folder, name, ...rest)).filter(existsSync);
}

/** Whether a host gives its config this name. */
export function hasHostsName(file: string): boolean {
  // Kilo also reads `config.json`, and Continue `config.yaml`, but those are anyone's names. Their layout tells them.
  const names = Object.values(LOCATIONS).flatMap(({ own, shared }) =>
    [...own, ...shared].map((each) => basename(each)),
  );
  return names.includes(basename(file)) && !basename(file).startsWith("config.");
}

/** The hosts that keep a config under a path that ends as this one does. */
export function hostsOf(file: string): string[] {
  const path = resolve(file);
  const endsAs = (glob: string): boolean => globMatcher(`*/${glob}`)(path.replaceAll(sep, "/"));
  return Object.entries(LOCATIONS)
    .filter(([host, { shared }]) => shared.some(endsAs) || ownFilesOf(host, thisMachine()).includes(path))
    .map(([host]) => host);
}

/** Whether a file is one of the user's own configs of a host. */
export function isUsersOwn(file: string): boolean {
  return Object.keys(LOCATIONS).some((host) =>
    ownFilesOf(host, thisMachine()).flatMap(filesAt).includes(resolve(file)),
  );
}

/** The project that a host's config is for, if the file lies where a host looks in a project. */
export function projectOf(file: string): string | undefined {
  const parts = resolve(file).split(sep);
  const depths = Object.values(LOCATIONS)
    .flatMap(({ shared }) => shared.map((glob) => [glob, glob.split("/").length] as const))
    .filter(([glob, depth]) => globMatcher(glob)(parts.slice(-depth).join("/")))
    .map(([, depth]) => depth);
  return depths.length > 0 ? resolve(file, "../".repeat(Math.max(...depths))) : undefined;
}
