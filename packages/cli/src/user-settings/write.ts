// What `install --use`, `--log` and `--record` add to the settings. The user's comments and layout stay.
import { copyFileSync, mkdirSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { jsonEqual } from "@toolpipe/core/kit";
import { messageOf } from "@toolpipe/proxy/kit";
import { jsonc } from "../config/json.js";
import { missingPlugins } from "../config/missing-plugins.js";
import { decode, encodeLike } from "../config/read.js";
import { namedIn, type Use } from "../config/use.js";
import { PRIVATE, writeWhole } from "../files.js";
import { shortPath } from "../paths.js";
import { UsageError } from "../usage-error.js";
import { readSettingsFile, settingsFile } from "./file.js";
import { nameOf, settingsFor, stateFile } from "./layers.js";
import { settingsIn, tryOptionsOf } from "./read.js";
import type { UserSettings } from "./schema.js";

export interface Wish {
  use: Use;
  log: boolean;
  record: boolean;
}

export interface SettingsPlan {
  /** The settings as they will be. */
  next: UserSettings;
  /** A line for each change. */
  told: string[];
  /** Absent if nothing changes. */
  write?(): Promise<void>;
}

interface Addition {
  path: (string | number)[];
  value: unknown;
  told: string;
}

const SCHEMA = "settings.schema.json";
const NEW_FILE = `{\n  "$schema": "./${SCHEMA}"\n}\n`;

/** With `servers`, the wish is for those alone. Throws if the settings are broken. */
export async function planSettings(wish: Wish, servers: string[]): Promise<SettingsPlan> {
  const [file, before] = [settingsFile(), readSettingsFile()];
  const [missing] = await missingPlugins(wish.use, [], dirname(file));
  if (missing) throw new UsageError(`--use: ${missing.message}`);
  for (const [name, options] of namedIn(wish.use))
    await tryOptionsOf(name, options).catch((error: unknown) => {
      throw new UsageError(`--use: ${messageOf(error)}`);
    });
  const additionsTo = (settings: UserSettings): Addition[] =>
    (servers.length > 0 ? [...new Set(servers)] : [undefined]).flatMap((server) =>
      additionsFor(wish, settings, server),
    );
  const current = before ? await settingsIn(before) : {};
  const additions = additionsTo(current);
  if (additions.length === 0) return { next: current, told: [] };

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
  const next = await settingsIn(after).catch(() => current);
  if (additionsTo(next).length > 0)
    throw new UsageError(`${file} is written in a way that can't be edited in place; change it by hand`);
  return { next, told: additions.map(({ told }) => told), write: () => write(before, after) };
}

function additionsFor(wish: Wish, settings: UserSettings, server: string | undefined): Addition[] {
  const inForce = settingsFor(settings, server);
  const [base, whom] = server === undefined ? [[], "every server"] : [["servers", server], server];
  const items = new Map(wish.use.map((item) => [nameOf(item), item]));
  for (const item of inForce.use ?? []) {
    const wanted = items.get(nameOf(item));
    if (typeof wanted === "object" && !jsonEqual(wanted, item))
      throw new UsageError(`${settingsFile()} has "${nameOf(item)}" already; change its options there`);
    items.delete(nameOf(item));
  }
  return [
    ...[...items].map(([name, value]) => ({
      path: [...base, "use", -1],
      value,
      told: `${whom} gets ${name}`,
    })),
    ...(["log", "record"] as const)
      .filter((key) => wish[key] && !inForce[key])
      .map((key) => ({
        path: [...base, key],
        value: true,
        told: `the calls of ${whom} are ${key === "log" ? "logged" : "recorded, with their arguments and results,"} in ${shortPath(stateFile(key))}`,
      })),
  ];
}

async function write(before: Buffer | undefined, after: Buffer): Promise<void> {
  const file = settingsFile();
  if (String(readSettingsFile()) !== String(before))
    throw new UsageError(`${file} has changed meanwhile; run install again`);
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    // An editor finds the schema there, wherever toolpipe itself moves.
    copyFileSync(createRequire(import.meta.url).resolve(`toolpipe/${SCHEMA}`), join(dirname(file), SCHEMA));
    await writeWhole(file, [after], before ? undefined : PRIVATE);
  } catch (cause) {
    throw new UsageError(`The settings can't be written to ${file}`, { cause });
  }
}
