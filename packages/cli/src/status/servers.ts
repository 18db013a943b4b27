// The lines of `toolpipe status` for each server in a host's file: whether it is wrapped in the proxy, and
// whether it can start.
import { existsSync } from "node:fs";
import { restrictionsOf } from "../host-files/restrictions.js";
import { commandLineOf, type HostServerEntry, toolpipeCommandOf, URL_KEYS } from "../host-files/servers.js";
import { type ToolpipeCommand, valuesOf } from "../host-files/toolpipe-command.js";
import { type HostFileContext, resolveEntryPath, settingsOfHost } from "../install/context.js";
import { usesKeptRuntime } from "../install/launcher.js";
import { missingFrom } from "../install/missing.js";
import { labelOf, notesOnNames } from "../install/output.js";
import type { HostFilePlan, PlannedServer } from "../install/plan.js";
import { isRuntimeUpToDate } from "../install/runtime.js";
import { hasArgumentsIn } from "../install/wrap.js";
import { shortPath } from "../paths.js";
import type { UserSettings } from "../user-settings/schema.js";

export interface HostServerStatus {
  lines: string[];
  /** Whether the server is enabled, runs toolpipe, and can't start. */
  isBroken: boolean;
  /** The values of `--name` and `--log` in its proxy's command line. */
  name?: string;
  log?: string;
}

/** Returns the status of each server in a file, given the plan of what `install` would do to that file. */
export function serverStatusesOf(
  { entries, rows, context }: HostFilePlan,
  settings: UserSettings,
  areSettingsBroken: boolean,
): HostServerStatus[] {
  const rowOf = new Map(rows.map((row) => [row.entry, row]));
  return entries
    .filter((entry) => commandLineOf(entry) || URL_KEYS.some((key) => key in entry.fields))
    .map((entry) => {
      const [toolpipe, row] = [toolpipeCommandOf(entry), rowOf.get(entry)];
      const isWrapped = toolpipe?.name === "proxy";
      const fault =
        missingToStart(entry, toolpipe, context) ??
        (isWrapped && areSettingsBroken && "the settings are broken");
      const isOff = context.hosts.every(
        (host) => restrictionsOf(host, settingsOfHost(host, entry, context), entry).isOff,
      );
      const state = isWrapped ? "wrapped" : `not wrapped, as ${whyNot(row)}`;
      const notes = [
        ...(fault ? [`It can't start: ${fault}.`] : []),
        ...(isWrapped ? notesOnWrapped(toolpipe, row) : []),
        ...notesOnNames(entry, context, settings),
      ];
      const [log] = toolpipe ? valuesOf(toolpipe, "--log") : [];
      return {
        lines: [
          `${fault ? "!" : isWrapped ? "*" : " "} ${labelOf(entry)}${isOff ? " (switched off)" : ""}: ${state}`,
          ...notes.map((note) => `    ${note}`),
        ],
        isBroken: !!fault && !!toolpipe && !isOff,
        name: toolpipe && valuesOf(toolpipe, "--name")[0],
        log: log && resolveEntryPath(log, entry, context),
      };
    });
}

/** Says why a server is not wrapped. Only a server of another project has no `row` in the plan. */
function whyNot(row: PlannedServer | undefined): string {
  if (!row) return "install has not been run in that project";
  return row.isChanged ? "install has not been run since it was added" : row.description;
}

function notesOnWrapped({ launcher }: ToolpipeCommand, row: PlannedServer | undefined): string[] {
  if (row?.isChanged) return [`Run toolpipe install, which would change it: ${row.description}.`];
  if (row && !row.isUpToDate) return [`Take care: ${row.description}.`];
  const isStale = usesKeptRuntime(launcher) && !isRuntimeUpToDate();
  return isStale
    ? [
        "It starts from kept copies of Node and toolpipe that differ from the ones running now. Run toolpipe install to renew them.",
      ]
    : [];
}

/**
 * Returns a description of the program, folder or config that an entry needs and that is missing, if any is.
 */
function missingToStart(
  entry: HostServerEntry,
  toolpipe: ToolpipeCommand | undefined,
  context: HostFileContext,
): string | undefined {
  const [command] = toolpipe ? toolpipe.server : (commandLineOf(entry) ?? []);
  // A command with arguments in it is skipped, since printing it could reveal a secret.
  const programs = [
    toolpipe?.launcher.slice(0, 3),
    typeof command === "string" && !hasArgumentsIn(command) && [command],
  ];
  const missing = programs.map((words) => words && missingFrom(words, entry, context)).find(Boolean);
  if (missing) return `${missing.name} is not ${missing.isSoughtOnPath ? "on this shell's PATH" : "there"}`;
  // A relative path in a user-level file is skipped, since the host may start the server in any project.
  const paths = [entry.fields.cwd, ...(toolpipe ? valuesOf(toolpipe, "--config") : [])]
    .filter((path) => typeof path === "string")
    .filter((path) => context.isProjectFile || /^(?:[\\/~]|\$\{userHome|\w:)/.test(path))
    .map((path) => resolveEntryPath(path, entry, context));
  const gone = paths.find((path) => path && !existsSync(path));
  return gone && `${shortPath(gone)} is not there`;
}
