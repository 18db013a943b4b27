import { homedir } from "node:os";
import { resolve } from "node:path";
import { type HostFile, projectOf } from "../host-files/find.js";
import type { HostSettings, RelatedSettings } from "../host-files/related-settings.js";
import { entriesIn, type HostServerEntry } from "../host-files/servers.js";

/**
 * What is needed to judge a server's entry: its config file, and the other settings of the hosts that read
 * that file.
 */
export interface HostFileContext extends HostFile, RelatedSettings {
  /** The entries in other files that the host merges with this file's, by server name. */
  mergedEntries: Map<string, MergedEntry[]>;
}

/** An entry in another file of the same host, which the host merges with the entry of the same name. */
interface MergedEntry {
  file: string;
  merged: HostServerEntry;
}

/** These hosts merge the entries of one name from all of their files, key by key. */
const MERGING = ["codex-cli", "opencode", "kilo"];

export function contextOf(
  found: HostFile,
  related: RelatedSettings = { settings: [], unreadable: [] },
): HostFileContext {
  const mergedEntries = new Map<string, MergedEntry[]>();
  for (const { file, value } of related.settings.filter(
    (each) => MERGING.includes(each.host) && each.file !== found.file,
  ))
    for (const merged of entriesIn(value))
      mergedEntries.set(merged.name, [...(mergedEntries.get(merged.name) ?? []), { file, merged }]);
  return { ...found, ...related, mergedEntries };
}

/**
 * Returns the settings that apply to this entry. For one project's entry, other projects' settings are left
 * out.
 */
export function settingsApplyingTo(
  { project }: HostServerEntry,
  { settings }: HostFileContext,
): HostSettings[] {
  const folder = project && resolve(project);
  return settings.filter((each) => !folder || !each.project || each.project === folder);
}

/** Returns the parsed settings of one host that apply to this entry, from lowest priority to highest. */
export function settingsOfHost(
  host: string,
  entry: HostServerEntry,
  context: HostFileContext,
): HostSettings["value"][] {
  return settingsApplyingTo(entry, context).flatMap((each) => (each.host === host ? [each.value] : []));
}

/** Returns the folder in which the host starts a server whose entry has no `cwd`. */
export function startFolderOf(
  { project }: HostServerEntry,
  { file, isProjectFile }: HostFileContext,
): string {
  return project ?? ((isProjectFile && projectOf(file)) || process.cwd());
}

/** Resolves a path in an entry. Returns `undefined` if it has a variable that only the host can expand. */
export function resolveEntryPath(
  text: string,
  entry: HostServerEntry,
  context: HostFileContext,
): string | undefined {
  const folder = startFolderOf(entry, context);
  const path = text
    .replace(/^\$\{userHome\}|^~(?=[\\/])/, homedir)
    .replace(/^\$\{workspaceFolder\}/, () => folder);
  return /\$[\w{]|\{(?:env|file):|%\w+%/.test(text.replace(/^\$\{(?:userHome|workspaceFolder)\}/, ""))
    ? undefined
    : resolve(folder, path);
}

/** The entries in other files that the host merges with this one. */
export function mergedEntriesOf(
  { name }: HostServerEntry,
  { mergedEntries }: HostFileContext,
): MergedEntry[] {
  return mergedEntries.get(name) ?? [];
}
