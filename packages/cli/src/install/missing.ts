// Finds out whether an entry's programs are there, without starting any.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import which from "which";
import { type Entry, envOf } from "../host-files/servers.js";
import { shortPath } from "../paths.js";
import { folderOf, type Place, pathIn } from "./place.js";

/** The word of a launcher or a command that names nothing on this machine. One with a host's variable in it can't be judged. */
export function missingFrom(
  [program = "", ...rest]: string[],
  entry: Entry,
  place: Place,
): { name: string; isSoughtOnPath?: true } | undefined {
  const cwd = typeof entry.fields.cwd === "string" ? pathIn(entry.fields.cwd, entry, place) : undefined;
  const from = cwd ? { ...entry, project: cwd } : entry;
  const isPath = (text: string): boolean => /[\\/]/.test(text);
  const path = pathIn(program, from, place);
  // A user's own entry is started in any project, so a relative path in it can't be judged either.
  const isJudged =
    path &&
    (isPath(program)
      ? path === program || /^[$~]/.test(program) || cwd || place.isShared || entry.project
      : !Object.keys(envOf(entry)).some((name) => /^path$/i.test(name)));
  if (isJudged && !which.sync(isPath(program) ? path : program, { nothrow: true }))
    return isPath(program) ? { name: shortPath(path) } : { name: program, isSoughtOnPath: true };
  const script =
    rest.length === 1 && /toolpipe\.js$/.test(rest[0] ?? "") && pathIn(rest[0] as string, from, place);
  if (script && !existsSync(script)) return { name: shortPath(script) };
  return rest[0] === "--no-install" && !hasDependency(folderOf(from, place))
    ? { name: "the project's toolpipe" }
    : undefined;
}

/** Whether npx finds toolpipe from a folder. */
export function hasDependency(folder: string): boolean {
  return (
    existsSync(join(folder, "node_modules/.bin/toolpipe")) ||
    (folder !== dirname(folder) && hasDependency(dirname(folder)))
  );
}
