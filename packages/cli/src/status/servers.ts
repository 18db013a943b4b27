// The state of each server in a host's file.
import { existsSync } from "node:fs";
import { type OwnCommand, valuesOf } from "../host-files/own-command.js";
import { commandLineOf, type Entry, ownCommandOf, URL_KEYS } from "../host-files/servers.js";
import { switchesOf } from "../host-files/switches.js";
import { usesRuntime } from "../install/launcher.js";
import { missingFrom } from "../install/missing.js";
import { type Place, pathIn, settingsOfHost } from "../install/place.js";
import type { Plan, Row } from "../install/plan.js";
import { isRuntimeUpToDate } from "../install/runtime.js";
import { labelOf, notesOnNames } from "../install/words.js";
import { hasArgumentsIn } from "../install/wrap.js";
import { shortPath } from "../paths.js";
import type { UserSettings } from "../user-settings/schema.js";

export interface Server {
  lines: string[];
  /** Whether it is behind the proxy, and can't start. */
  isBroken: boolean;
  /** What its proxy has as `--name` and `--log`. */
  name?: string;
  log?: string;
}

/** The plan is what `install` would do to the file. */
export function serversOf(
  { entries, rows, place }: Plan,
  settings: UserSettings,
  areSettingsBroken: boolean,
): Server[] {
  const rowOf = new Map(rows.map((row) => [row.entry, row]));
  return entries
    .filter((entry) => commandLineOf(entry) || URL_KEYS.some((key) => key in entry.fields))
    .map((entry) => {
      const [own, row] = [ownCommandOf(entry), rowOf.get(entry)];
      const isWrapped = own?.name === "proxy";
      const fault =
        faultOf(entry, own, place) ?? (isWrapped && areSettingsBroken && "the settings are broken");
      const isOff = place.hosts.every(
        (host) => switchesOf(host, settingsOfHost(host, entry, place), entry).isOff,
      );
      const state = isWrapped ? "wrapped" : `not wrapped, as ${whyNot(row)}`;
      const notes = [
        ...(fault ? [`It can't start: ${fault}.`] : []),
        ...(isWrapped ? notesOnWrapped(own, row) : []),
        ...notesOnNames(entry, place, settings),
      ];
      const [log] = own ? valuesOf(own, "--log") : [];
      return {
        lines: [
          `${fault ? "!" : isWrapped ? "*" : " "} ${labelOf(entry)}${isOff ? " (switched off)" : ""}: ${state}`,
          ...notes.map((note) => `    ${note}`),
        ],
        isBroken: !!fault && !!own && !isOff,
        name: own && valuesOf(own, "--name")[0],
        log: log && pathIn(log, entry, place),
      };
    });
}

function whyNot(row: Row | undefined): string {
  if (!row) return "install has not been run in that project";
  return row.isChanged ? "install has not been run since it was added" : row.told;
}

function notesOnWrapped({ launcher }: OwnCommand, row: Row | undefined): string[] {
  if (row?.isChanged) return [`Run toolpipe install, which would change it: ${row.told}.`];
  if (row && !row.isUpToDate) return [`Take care: ${row.told}.`];
  const isStale = usesRuntime(launcher) && !isRuntimeUpToDate();
  return isStale
    ? ["The Node and toolpipe that are kept for it are not these. Run toolpipe install to renew them."]
    : [];
}

/** What an entry needs to start, and lacks. */
function faultOf(entry: Entry, own: OwnCommand | undefined, place: Place): string | undefined {
  const [command] = own ? own.server : (commandLineOf(entry) ?? []);
  // A command with arguments in it may hold a secret.
  const programs = [
    own?.launcher.slice(0, 3),
    typeof command === "string" && !hasArgumentsIn(command) && [command],
  ];
  const missing = programs.map((words) => words && missingFrom(words, entry, place)).find(Boolean);
  if (missing) return `${missing.name} is not ${missing.isSoughtOnPath ? "on this shell's PATH" : "there"}`;
  const paths = [entry.fields.cwd, ...(own ? valuesOf(own, "--config") : [])]
    .filter((path) => typeof path === "string")
    .filter((path) => place.isShared || /^(?:[\\/~]|\$\{userHome|\w:)/.test(path))
    .map((path) => pathIn(path, entry, place));
  const gone = paths.find((path) => path && !existsSync(path));
  return gone && `${shortPath(gone)} is not there`;
}
