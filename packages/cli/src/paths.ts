import { homedir } from "node:os";
import { isAbsolute, join, resolve, sep } from "node:path";

/**
 * Resolves a path that a user has typed against `base`, and expands a leading `~`. A host starts its servers
 * without a shell, so nothing else would expand it.
 */
export function pathFrom(base: string, path: string): string {
  return /^~(?:[\\/]|$)/.test(path) ? join(homedir(), path.slice(1)) : resolve(base, path);
}

/** Shortens a path for display, by writing the home folder as `~`. */
export function shortPath(path: string): string {
  return path.startsWith(homedir() + sep) ? `~${path.slice(homedir().length)}` : path;
}

/**
 * Whether a name in `use` (the list of middleware to run) is a file path, and not a middleware's or a
 * package's name.
 */
export function isPath(name: string): boolean {
  return /^(?:\.{1,2}|~)[\\/]/.test(name) || isAbsolute(name);
}
