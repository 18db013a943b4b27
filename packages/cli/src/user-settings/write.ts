// Adds the options of `toolpipe install` (`--use`, `--log` and `--record`) to the user's settings. The text
// is edited in place, so the user's comments and layout stay.
import { copyFileSync, mkdirSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { jsonEqual } from "@toolpipe/core/kit";
import { messageOf } from "@toolpipe/proxy/kit";
import { jsonc } from "../config/json.js";
import { missingPlugins } from "../config/missing-plugins.js";
import { decode, encodeLike } from "../config/read.js";
import { namedIn, type Use } from "../config/use.js";
import { PRIVATE_MODE, writeAtomically } from "../files.js";
import { shortPath } from "../paths.js";
import { UsageError } from "../usage-error.js";
import { readSettingsFile, settingsFile } from "./file.js";
import { nameOf, settingsFor, stateFile } from "./layers.js";
import { settingsIn, tryOptionsOf } from "./read.js";
import type { UserSettings } from "./schema.js";

export interface RequestedSettings {
  use: Use;
  log: boolean;
  record: boolean;
}

export interface SettingsPlan {
  /** The settings as they will be after the change. */
  next: UserSettings;
  /** A line for the user about each change. */
  descriptions: string[];
  /** Absent if nothing changes. */
  write?(): Promise<void>;
}

interface SettingsAddition {
  path: (string | number)[];
  value: unknown;
  description: string;
}

const SCHEMA = "settings.schema.json";
const NEW_FILE = `{\n  "$schema": "./${SCHEMA}"\n}\n`;

/**
 * Works out the edits for every server, or only for `servers` if that names any. Nothing is written until
 * `write` is called. Throws if the settings are broken.
 */
export async function planSettings(requested: RequestedSettings, servers: string[]): Promise<SettingsPlan> {
  const [file, before] = [settingsFile(), readSettingsFile()];
  const [missing] = await missingPlugins(requested.use, [], dirname(file));
  if (missing) throw new UsageError(`--use: ${missing.message}`);
  for (const [name, options] of namedIn(requested.use))
    await tryOptionsOf(name, options).catch((error: unknown) => {
      throw new UsageError(`--use: ${messageOf(error)}`);
    });
  const additionsTo = (settings: UserSettings): SettingsAddition[] =>
    (servers.length > 0 ? [...new Set(servers)] : [undefined]).flatMap((server) =>
      additionsFor(requested, settings, server),
    );
  const current = before ? await settingsIn(before) : {};
  const additions = additionsTo(current);
  if (additions.length === 0) return { next: current, descriptions: [] };

  const original = before ? decode(file, before) : NEW_FILE;
  const formattingOptions = {
    insertSpaces: !/^\t/m.test(original),
    tabSize: /^ +(?=")/m.exec(original)?.[0].length ?? 2,
  };
  const text = additions.reduce(
    (each, { path, value }) => jsonc.applyEdits(each, jsonc.modify(each, path, value, { formattingOptions })),
    original,
  );
  const after = encodeLike(before ?? Buffer.alloc(0), text);
  // The edited text is read again, to verify that it is valid and has every addition.
  const next = await settingsIn(after).catch(() => current);
  if (additionsTo(next).length > 0)
    throw new UsageError(`${file} is written in a way that can't be edited in place; change it by hand`);
  return {
    next,
    descriptions: additions.map(({ description }) => description),
    write: () => writeSettings(before, after),
  };
}

/** Returns what the settings lack of the request, for one server or, with `undefined`, for all. */
function additionsFor(
  requested: RequestedSettings,
  settings: UserSettings,
  server: string | undefined,
): SettingsAddition[] {
  const inForce = settingsFor(settings, server);
  const [base, whom] = server === undefined ? [[], "every server"] : [["servers", server], server];
  const items = new Map(requested.use.map((item) => [nameOf(item), item]));
  for (const item of inForce.use ?? []) {
    const wanted = items.get(nameOf(item));
    if (typeof wanted === "object" && !jsonEqual(wanted, item))
      throw new UsageError(`${settingsFile()} has "${nameOf(item)}" already; change its options there`);
    items.delete(nameOf(item));
  }
  return [
    ...[...items].map(([name, value]) => ({
      // For jsonc-parser, the index -1 appends to a list.
      path: [...base, "use", -1],
      value,
      description: `${whom} gets ${name}`,
    })),
    ...(["log", "record"] as const)
      .filter((key) => requested[key] && !inForce[key])
      .map((key) => ({
        path: [...base, key],
        value: true,
        description: `the calls of ${whom} are ${key === "log" ? "logged" : "recorded, with their arguments and results,"} in ${shortPath(stateFile(key))}`,
      })),
  ];
}

async function writeSettings(before: Buffer | undefined, after: Buffer): Promise<void> {
  const file = settingsFile();
  if (String(readSettingsFile()) !== String(before))
    throw new UsageError(`${file} has changed meanwhile; run install again`);
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    // A copy of the schema goes beside the settings, so that an editor finds it wherever toolpipe is
    // installed.
    copyFileSync(createRequire(import.meta.url).resolve(`toolpipe/${SCHEMA}`), join(dirname(file), SCHEMA));
    await writeAtomically(file, [after], before ? undefined : PRIVATE_MODE);
  } catch (cause) {
    throw new UsageError(`The settings can't be written to ${file}`, { cause });
  }
}
