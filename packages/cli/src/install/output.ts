// Host names, headings and warnings that `install` and `status` share.
import { hostProfiles } from "@toolpipe/hosts";
import { printable } from "@toolpipe/proxy/kit";
import type { HostFile } from "../host-files/find.js";
import { LOCATIONS } from "../host-files/locations.js";
import { type HostServerEntry, toolpipeCommandOf } from "../host-files/servers.js";
import { valuesOf } from "../host-files/toolpipe-command.js";
import { didYouMean } from "../nearest.js";
import { shortPath } from "../paths.js";
import { UsageError } from "../usage-error.js";
import { settingsFor } from "../user-settings/layers.js";
import type { UserSettings } from "../user-settings/schema.js";
import type { HostFileContext } from "./context.js";
import { rulesOnAliases } from "./rules.js";

export const printLine = (line: string): void => console.log(printable(line, 2000));

/**
 * Resolves a host's name from the command line, where `codex` is short for `codex-cli`, and `qwen` for
 * `qwen-code`.
 */
export function hostNamed(word: string): string {
  const names = Object.keys(LOCATIONS);
  const meant = names.filter(
    (name) => name === word.toLowerCase() || name.startsWith(`${word.toLowerCase()}-`),
  );
  if (meant.length === 1) return meant[0] as string;
  const hint = meant.length > 1 ? `give ${meant.join(" or ")}` : didYouMean(word, names);
  throw new UsageError(printable(`There is no host "${word}"; ${hint}`, 2000));
}

export function titleOf({ hosts, file }: HostFile): string {
  return `${hosts.map((host) => hostProfiles[host]?.title).join(" and ")}: ${shortPath(file)}`;
}

export function labelOf({ name, project }: HostServerEntry): string {
  return project === undefined ? name : `${name} (in ${shortPath(project)})`;
}

/**
 * Returns warnings for a wrapped server, if the host's rules on tool names won't match the names that the
 * proxy lists.
 */
export function notesOnNames(
  entry: HostServerEntry,
  context: HostFileContext,
  settings: UserSettings,
): string[] {
  const toolpipe = toolpipeCommandOf(entry);
  if (toolpipe?.name !== "proxy") return [];
  const { aliases, host, metaTools } = settingsFor(settings, valuesOf(toolpipe, "--name")[0]);
  if (metaTools || toolpipe.options.includes("--meta-tools"))
    return ["Its tools are called through call_tool, so the host's rules on their names don't hold."];
  if (aliases ?? (valuesOf(toolpipe, "--host")[0] ?? host) === "generic")
    return [
      "Some of its tools may be listed under aliases, for which the host's rules on their own names don't hold.",
    ];
  const notes = rulesOnAliases(entry, context).map(
    ({ file, alias }) =>
      `A rule in ${shortPath(file)} names the alias ${alias}, which is no longer listed. Give it the tool's own name.`,
  );
  return [...new Set(notes)];
}
