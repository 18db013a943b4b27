import { homedir } from "node:os";
import { isAbsolute, join, resolve, sep } from "node:path";

/** A path as a user has typed it, made absolute. A host starts its servers with no shell that would fill in `~`. */
export function pathFrom(base: string, path: string): string {
  return /^~(?:[\\/]|$)/.test(path) ? join(homedir(), path.slice(1)) : resolve(base, path);
}

/** A path for people to read. */
export function shortPath(path: string): string {
  return path.startsWith(homedir() + sep) ? `~${path.slice(homedir().length)}` : path;
}

/** Whether a name in `use` is a path, and not that of a middleware or a package. */
export function isPath(name: string): boolean {
  return /^(?:\.{1,2}|~)[\\/]/.test(name) || isAbsolute(name);
}
