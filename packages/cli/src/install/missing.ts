// Checks whether the programs that a server's entry names exist, without starting any.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import which from "which";
import { envOf, type HostServerEntry } from "../host-files/servers.js";
import { shortPath } from "../paths.js";
import { type HostFileContext, resolveEntryPath, startFolderOf } from "./context.js";

/**
 * Returns the program or script that is missing on this machine, given a launcher (the words that start
 * toolpipe) or a server's command. Returns `undefined` if all exist, or if it can't tell because a path has a
 * host's variable in it.
 */
export function missingFrom(
  [program = "", ...rest]: string[],
  entry: HostServerEntry,
  context: HostFileContext,
): { name: string; isSoughtOnPath?: true } | undefined {
  const cwd =
    typeof entry.fields.cwd === "string" ? resolveEntryPath(entry.fields.cwd, entry, context) : undefined;
  // `resolveEntryPath` resolves against an entry's `project`, so `cwd` is put there.
  const from = cwd ? { ...entry, project: cwd } : entry;
  const isPath = (text: string): boolean => /[\\/]/.test(text);
  const path = resolveEntryPath(program, from, context);
  // A relative path in a user-level entry can't be checked, since the host may start it in any project. Nor
  // can a bare name, if the entry sets its own PATH.
  const canBeChecked =
    path &&
    (isPath(program)
      ? path === program || /^[$~]/.test(program) || cwd || context.isProjectFile || entry.project
      : !Object.keys(envOf(entry)).some((name) => /^path$/i.test(name)));
  if (canBeChecked && !which.sync(isPath(program) ? path : program, { nothrow: true }))
    return isPath(program) ? { name: shortPath(path) } : { name: program, isSoughtOnPath: true };
  const script =
    rest.length === 1 &&
    /toolpipe\.js$/.test(rest[0] ?? "") &&
    resolveEntryPath(rest[0] as string, from, context);
  if (script && !existsSync(script)) return { name: shortPath(script) };
  // This is the launcher `npx --no-install toolpipe`.
  return rest[0] === "--no-install" && !hasDependency(startFolderOf(from, context))
    ? { name: "the project's toolpipe" }
    : undefined;
}

/** Whether npx would find toolpipe in the node_modules of this folder or of a parent. */
export function hasDependency(folder: string): boolean {
  return (
    existsSync(join(folder, "node_modules/.bin/toolpipe")) ||
    (folder !== dirname(folder) && hasDependency(dirname(folder)))
  );
}
