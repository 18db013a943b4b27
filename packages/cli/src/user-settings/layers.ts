// Merges the layers of configuration. From lowest priority to highest, they are the general settings, one
// server's settings, a config file and the command line. A higher layer replaces a key, except for `use`,
// which adds up, and for `store` and `profiles`, which are merged.
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { withPathsFrom } from "../config/paths.js";
import type { Config } from "../config/schema.js";
import type { Use } from "../config/use.js";
import { settingsFile } from "./file.js";
import type { UserSettings } from "./schema.js";

/** The default file for `"log": true` or `"record": true`. */
export const stateFile = (key: "log" | "record"): string =>
  join(homedir(), ".local", "state", "toolpipe", key === "log" ? "log.jsonl" : "recording.jsonl");

/**
 * Returns the settings that apply to the server called `name`, in the form of a config. The server's
 * `without` removes middleware from the general `use`, and an empty `use` of its own removes all of them.
 */
export function settingsFor(
  { $schema: _, servers = {}, ...general }: UserSettings,
  name: string | undefined,
): Config {
  const { without = [], ...own } =
    (name !== undefined && Object.hasOwn(servers, name) && servers[name]) || {};
  const { log, record, ...rest } = mergeLayers(general, own);
  const inherited =
    own.use?.length === 0 ? [] : splitUse(general.use).filter((item) => !without.includes(nameOf(item)));
  return withPathsFrom(dirname(settingsFile()), {
    ...rest,
    use: mergeUse(inherited, own.use ?? []),
    ...(log && { log: log === true ? stateFile("log") : log }),
    ...(record && { record: record === true ? stateFile("record") : record }),
  });
}

/**
 * Lays `upper` over `lower`. A `store` that sets only limits keeps the lower layer's place, so that it can't
 * undo `memory: true` and write results to disk. Each host's profile is replaced separately.
 */
export function mergeLayers<Lower extends MergedKeys, Upper extends MergedKeys>(
  lower: Lower,
  upper: Upper,
): Lower & Upper {
  const { memory, directory, s3 } = upper.store ?? {};
  const namesPlace = (memory ?? directory ?? s3) !== undefined;
  return {
    ...lower,
    ...upper,
    ...(lower.store && !namesPlace && { store: { ...lower.store, ...upper.store } }),
    ...(lower.profiles && { profiles: { ...lower.profiles, ...upper.profiles } }),
  };
}

type MergedKeys = Pick<Config, "store" | "profiles">;

/** Middleware that hides things from the model. A config can't weaken these by giving them other options. */
const GUARDS = ["redact", "tool-filter"];

/** Merges the `use` of the settings with the `use` of a config and the command line. */
export function mergeConfigUse(settings: Use, config: Use): Use {
  return settings.length > 0 ? mergeUse(settings, config, GUARDS) : config;
}

/**
 * Merges two `use` lists. A middleware that is in both runs once, with the options of `upper` if that gives
 * any. One that is in `kept` is not replaced in that case, and so runs twice.
 */
function mergeUse(lower: Use, upper: Use, kept: string[] = []): Use {
  const below = lower.map(nameOf);
  const added = splitUse(upper).filter((item) => typeof item !== "string" || !below.includes(item));
  const replaced = added.map(nameOf).filter((name) => !kept.includes(name));
  return [...lower.filter((item) => !replaced.includes(nameOf(item))), ...added];
}

/** Splits each object in `use` that names several middleware, so that every item names one. */
export function splitUse(use: Use = []): Use {
  return use.flatMap(
    (item): Use =>
      typeof item === "string"
        ? [item]
        : Object.entries(item).map(([name, options]) => ({ [name]: options })),
  );
}

export function nameOf(item: Use[number]): string {
  return typeof item === "string" ? item : String(Object.keys(item)[0]);
}
