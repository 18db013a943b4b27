import { z } from "zod";
import { VARIABLES_DESCRIPTION } from "../config/descriptions.js";
import type { OptionRules } from "../config/option-rules.js";
import { configSchemaWith, middlewareName } from "../config/schema.js";
import { acceptingQuoted, configObject } from "../config/zod-types.js";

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
      "Appends a line of JSON for each call, without arguments or results, for toolpipe status. Give true for ~/.local/state/toolpipe/log.jsonl, or a path relative to this file. Default: false.",
    ),
    record: file.describe(
      "Appends each call with its arguments and results, for toolpipe view. Give true for ~/.local/state/toolpipe/recording.jsonl, or a path relative to this file. It has any secrets that they have, unless redact is in use. Default: false.",
    ),
  };
  const override = configObject({
    ...keys,
    without: z
      .array(middlewareName)
      .describe('Middleware in the top-level "use" that is not run for this server.'),
  });
  return configObject({
    $schema: config.shape.$schema,
    ...keys,
    servers: z
      .record(z.string().min(1), override)
      .describe(
        'Settings for single servers, by the --name of their proxy, which toolpipe install sets to the name in the host config. Their keys replace the top-level ones, except that "use" adds to the top-level list. An empty "use" removes all of that list.',
      ),
  }).meta({
    title: "toolpipe settings",
    description: `The file ~/.config/toolpipe/settings.jsonc, which every proxy on stdio reads when it starts. A --config and flags override it, except that use adds up, and that they can't weaken its redact or tool-filter. No proxy that reads it starts if it is invalid. ${VARIABLES_DESCRIPTION}`,
  });
}

export type UserSettings = z.output<ReturnType<typeof settingsSchemaWith>>;
export type ServerSettingsSection = NonNullable<UserSettings["servers"]>[string];
