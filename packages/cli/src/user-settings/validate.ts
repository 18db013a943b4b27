import { dirname } from "node:path";
import { hostProfiles } from "@toolpipe/hosts";
import type { Document, Path } from "../config/document.js";
import { missingPlugins } from "../config/missing-plugins.js";
import { rulesNamedIn } from "../config/option-rules.js";
import { namedIn } from "../config/use.js";
import { errorAt, validate } from "../config/validate.js";
import { didYouMean } from "../nearest.js";
import { MIDDLEWARE_NAMES } from "../proxy/usable.js";
import { settingsFile } from "./file.js";
import { partsOf } from "./plain.js";
import { type Override, settingsSchemaWith, type UserSettings } from "./schema.js";

export async function validateSettings(parsed: Document): Promise<UserSettings> {
  // A file of comments alone has no value.
  const document = { ...parsed, value: parsed.value === undefined ? {} : parsed.value };
  const rules = await rulesNamedIn(partsOf(document.value));
  const { config: settings, unset } = validate(document, settingsSchemaWith(rules), process.cwd());
  if (unset.length > 0) throw errorAt(document, ...unset);
  const overrides = Object.entries(settings.servers ?? {}).map(([name, part]): [Path, Override] => [
    ["servers", name],
    part,
  ]);
  for (const [path, { use, without = [], host, profiles = settings.profiles }] of [
    [[], settings] as [Path, Override],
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
    const hosts = Object.keys({ ...hostProfiles, generic: {}, ...profiles });
    if (host !== undefined && !hosts.includes(host))
      throw errorAt(document, {
        path: [...path, "host"],
        message: `there is no host "${host}"; ${didYouMean(host, hosts)}`,
      });
  }
  return settings;
}
