// How the general settings, a server's own, a config and the command line are laid over each other.
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { withPathsFrom } from "../config/paths.js";
import type { Config } from "../config/schema.js";
import type { Use } from "../config/use.js";
import { settingsFile } from "./file.js";
import type { UserSettings } from "./schema.js";

/** Where `"log": true` and `"record": true` write. */
export const stateFile = (key: "log" | "record"): string =>
  join(homedir(), ".local", "state", "toolpipe", key === "log" ? "log.jsonl" : "recording.jsonl");

/** The settings that hold for the server of this name, as the keys of a config. */
export function settingsFor(
  { $schema: _, servers = {}, ...general }: UserSettings,
  name: string | undefined,
): Config {
  const { without = [], ...own } =
    (name !== undefined && Object.hasOwn(servers, name) && servers[name]) || {};
  const { log, record, ...rest } = { ...general, ...own };
  const inherited =
    own.use?.length === 0 ? [] : oneByOne(general.use).filter((item) => !without.includes(nameOf(item)));
  return withPathsFrom(dirname(settingsFile()), {
    ...rest,
    use: laidOver(inherited, own.use ?? []),
    ...(log && { log: log === true ? stateFile("log") : log }),
    ...(record && { record: record === true ? stateFile("record") : record }),
  });
}

/** What these keep from a model is kept from it whatever a config says. */
const GUARDS = ["redact", "tool-filter"];

/** The middleware of the settings, with those of a config and of the command line. */
export function withConfigsUse(settings: Use, config: Use): Use {
  return settings.length > 0 ? laidOver(settings, config, GUARDS) : config;
}

/** A middleware that is in both lists runs once, with the upper list's options if that gives any. Those in `kept` then run twice. */
function laidOver(lower: Use, upper: Use, kept: string[] = []): Use {
  const below = lower.map(nameOf);
  const added = oneByOne(upper).filter((item) => typeof item !== "string" || !below.includes(item));
  const replaced = added.map(nameOf).filter((name) => !kept.includes(name));
  return [...lower.filter((item) => !replaced.includes(nameOf(item))), ...added];
}

/** An object in `use` may name several middleware. This gives an item for each. */
export function oneByOne(use: Use = []): Use {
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
