import { homedir } from "node:os";
import { resolve } from "node:path";
import { type HostFile, projectOf } from "../host-files/find.js";
import { type Entry, entriesIn } from "../host-files/servers.js";
import type { HostSettings, Surroundings } from "../host-files/surroundings.js";

/** Where an entry stands: its file, and the other settings of the hosts that read it. */
export interface Place extends HostFile, Surroundings {
  /** By a server's name. */
  twins: Map<string, Twin[]>;
}

interface Twin {
  file: string;
  twin: Entry;
}

/** These hosts merge the entries of one name from all of their files, key by key. */
const MERGING = ["codex-cli", "opencode", "kilo"];

export function placeOf(
  found: HostFile,
  surroundings: Surroundings = { settings: [], unreadable: [] },
): Place {
  const twins = new Map<string, Twin[]>();
  for (const { file, value } of surroundings.settings.filter(
    (each) => MERGING.includes(each.host) && each.file !== found.file,
  ))
    for (const twin of entriesIn(value))
      twins.set(twin.name, [...(twins.get(twin.name) ?? []), { file, twin }]);
  return { ...found, ...surroundings, twins };
}

/** The settings that hold wherever this entry does. */
export function settingsOver({ project }: Entry, { settings }: Place): HostSettings[] {
  const folder = project && resolve(project);
  return settings.filter((each) => !folder || !each.project || each.project === folder);
}

/** What one host's files hold of those settings, the weakest first. */
export function settingsOfHost(host: string, entry: Entry, place: Place): HostSettings["value"][] {
  return settingsOver(entry, place).flatMap((each) => (each.host === host ? [each.value] : []));
}

/** The folder in which a host starts an entry that names none. */
export function folderOf({ project }: Entry, { file, isShared }: Place): string {
  return project ?? ((isShared && projectOf(file)) || process.cwd());
}

/** A path in an entry, made absolute; `undefined` if it has a variable that only the host can fill in. */
export function pathIn(text: string, entry: Entry, place: Place): string | undefined {
  const folder = folderOf(entry, place);
  const path = text
    .replace(/^\$\{userHome\}|^~(?=[\\/])/, homedir)
    .replace(/^\$\{workspaceFolder\}/, () => folder);
  return /\$[\w{]|\{(?:env|file):|%\w+%/.test(text.replace(/^\$\{(?:userHome|workspaceFolder)\}/, ""))
    ? undefined
    : resolve(folder, path);
}

/** The entries in other files that the host merges with this one. */
export function twinsOf({ name }: Entry, { twins }: Place): Twin[] {
  return twins.get(name) ?? [];
}
