// Checks whether the programs that a server's entry names exist, without starting any.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import which from "which";
import { envOf, type HostServerEntry } from "../host-files/servers.js";
import { shortPath } from "../paths.js";
import { folderOf, type HostFileContext, pathIn } from "./context.js";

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
  const cwd = typeof entry.fields.cwd === "string" ? pathIn(entry.fields.cwd, entry, context) : undefined;
  const from = cwd ? { ...entry, project: cwd } : entry;
  const isPath = (text: string): boolean => /[\\/]/.test(text);
  const path = pathIn(program, from, context);
  // A relative path in a user-level entry can't be checked either, since the host may start it in any
  // project.
  const isJudged =
    path &&
    (isPath(program)
      ? path === program || /^[$~]/.test(program) || cwd || context.isProjectFile || entry.project
      : !Object.keys(envOf(entry)).some((name) => /^path$/i.test(name)));
  if (isJudged && !which.sync(isPath(program) ? path : program, { nothrow: true }))
    return isPath(program) ? { name: shortPath(path) } : { name: program, isSoughtOnPath: true };
  const script =
    rest.length === 1 && /toolpipe\.js$/.test(rest[0] ?? "") && pathIn(rest[0] as string, from, context);
  if (script && !existsSync(script)) return { name: shortPath(script) };
  return rest[0] === "--no-install" && !hasDependency(folderOf(from, context))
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
