import { z } from "zod";
import type { OptionRules } from "../config/option-rules.js";
import { configSchemaWith, middlewareName } from "../config/schema.js";
import { acceptingQuoted, configObject } from "../config/types.js";

/**
 * The schema of the settings file, from which settings.schema.json is generated. It has the config keys that
 * make sense for one server on stdio, both at the top level and for each server under `servers`.
 */
export function settingsSchemaWith(rules: OptionRules) {
  const config = configSchemaWith(rules);
  const { shape } = config.pick({
    use: true,
    host: true,
    profiles: true,
    aliases: true,
    resize: true,
    metaTools: true,
    store: true,
    maxMessageBytes: true,
    maxRestarts: true,
    verbose: true,
    maxFileBytes: true,
  });
  const file = z.union([acceptingQuoted(z.boolean()), z.string().min(1)]);
  const keys = {
    ...shape,
    log: file.describe(
      "A file that gets a line of JSON for each call, or true for one in ~/.local/state/toolpipe",
    ),
    record: file.describe(
      "A file that gets each call with its results, or true for one in ~/.local/state/toolpipe",
    ),
  };
  const override = configObject({
    ...keys,
    without: z
      .array(middlewareName)
      .describe('Middleware of the general "use" that this server goes without'),
  });
  return configObject({
    $schema: config.shape.$schema,
    ...keys,
    servers: z
      .record(z.string().min(1), override)
      .describe('What differs for single servers, by their --name. Their "use" adds to the general one.'),
  }).meta({ title: "toolpipe settings" });
}

export type UserSettings = z.output<ReturnType<typeof settingsSchemaWith>>;
export type ServerSettingsSection = NonNullable<UserSettings["servers"]>[string];
