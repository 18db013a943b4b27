// Describes the user's settings for `toolpipe status`. Of an object of options, only the keys are shown, as a
// value may be a secret.
import { isRecord } from "@toolpipe/core/kit";
import type { Config } from "../config/schema.js";
import { shortPath } from "../paths.js";
import { nameOf, settingsFor, splitUse } from "../user-settings/layers.js";
import type { UserSettings } from "../user-settings/schema.js";

/**
 * `names` has the `--name` of every wrapped server, so that settings for an unknown name are pointed out. It
 * is `undefined` if only some hosts were examined.
 */
export function linesOfSettings(settings: UserSettings, names: string[] | undefined): string[] {
  const overrides = Object.keys(settings.servers ?? {}).map((name) => {
    const isUnknown = names && !names.includes(name);
    return `${name}: ${configInWords(settingsFor(settings, name))}${isUnknown ? " (no server here has this --name)" : ""}`;
  });
  return [
    `${overrides.length > 0 ? "every other server" : "every server"}: ${configInWords(settingsFor(settings, undefined))}`,
    ...overrides,
  ];
}

function configInWords({ use, ...rest }: Config): string {
  const withKeys = (name: string, value: unknown): string =>
    isRecord(value) && Object.keys(value).length > 0 ? `${name} (${Object.keys(value).join(", ")})` : name;
  const middleware = splitUse(use).map((item) => withKeys(nameOf(item), Object.values(item)[0]));
  const others = Object.entries(rest).map(([key, value]) =>
    isRecord(value) ? withKeys(key, value) : `${key} ${shortPath(String(value))}`,
  );
  return (
    [...(middleware.length > 0 ? [`use ${middleware.join(", ")}`] : []), ...others].join("; ") ||
    "the defaults"
  );
}
