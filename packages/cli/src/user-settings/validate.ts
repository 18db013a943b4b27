import { dirname } from "node:path";
import { hostProfiles } from "@toolpipe/hosts";
import type { ConfigDocument, ConfigPath } from "../config/document.js";
import { missingPlugins } from "../config/missing-plugins.js";
import { rulesNamedIn } from "../config/option-rules.js";
import { namedIn } from "../config/use.js";
import { errorAt, validate } from "../config/validate.js";
import { didYouMean } from "../nearest.js";
import { MIDDLEWARE_NAMES } from "../proxy/built-in-middleware.js";
import { settingsFile } from "./file.js";
import { sectionsOf } from "./plain.js";
import { type ServerSettingsSection, settingsSchemaWith, type UserSettings } from "./schema.js";

/**
 * Fully validates the user's settings: against the schema, and then for unset variables and for unknown
 * plugins, middleware and hosts. Settings that pass the fast path in plain.ts never get here.
 */
export async function validateSettings(parsed: ConfigDocument): Promise<UserSettings> {
  // A file that has only comments parses to `undefined`.
  const document = { ...parsed, value: parsed.value === undefined ? {} : parsed.value };
  const rules = await rulesNamedIn(sectionsOf(document.value));
  const { config: settings, unset } = validate(document, settingsSchemaWith(rules), process.cwd());
  if (unset.length > 0) throw errorAt(document, ...unset);
  const overrides = Object.entries(settings.servers ?? {}).map(
    ([name, part]): [ConfigPath, ServerSettingsSection] => [["servers", name], part],
  );
  for (const [path, { use, without = [], host, profiles }] of [
    [[], settings] as [ConfigPath, ServerSettingsSection],
    ...overrides,
  ]) {
    const known = [...MIDDLEWARE_NAMES, ...namedIn(settings.use).map(([name]) => name)];
    const faults = [
      ...(await missingPlugins(use, [...path, "use"], dirname(settingsFile()))),
      ...without.flatMap((name, index) =>
        known.includes(name)
          ? []
          : {
              path: [...path, "without", index],
              message: `there is no middleware "${name}"; ${didYouMean(name, known)}`,
            },
      ),
    ];
    if (faults.length > 0) throw errorAt(document, ...faults);
    const hosts = Object.keys({ ...hostProfiles, generic: {}, ...settings.profiles, ...profiles });
    if (host !== undefined && !hosts.includes(host))
      throw errorAt(document, {
        path: [...path, "host"],
        message: `there is no host "${host}"; ${didYouMean(host, hosts)}`,
      });
  }
  return settings;
}
