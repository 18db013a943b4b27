import { messageOf } from "@toolpipe/proxy/kit";
import type { ConfigDocument, ConfigPath } from "../config/document.js";
import { rulesNamedIn } from "../config/option-rules.js";
import { decode, readerFor } from "../config/read.js";
import { BUILT_IN_MIDDLEWARE } from "../proxy/built-in-middleware.js";
import { loadMiddleware } from "../proxy/load-middleware.js";
import { UsageError } from "../usage-error.js";
import { settingsFile } from "./file.js";
import { isPlain, plainValueOf, sectionsOf } from "./plain.js";
import type { UserSettings } from "./schema.js";

/**
 * Parses and validates the bytes of the settings file. The error for a broken file names the line and the
 * cause.
 */
export async function settingsIn(bytes: Buffer): Promise<UserSettings> {
  const file = settingsFile();
  const text = decode(file, bytes);
  // An empty file is an error, because a failed save leaves one behind.
  if (!text.trim()) throw new UsageError(`${file}:1:1: the file is empty; write {} in it, or delete it`);
  const parse = async (): Promise<ConfigDocument> => (await readerFor(file))(text);

  const plain = plainValueOf(text);
  const settings = isPlain(plain, await rulesNamedIn(sectionsOf(plain)))
    ? plain
    : await (await import("./validate.js")).validateSettings(await parse());
  await tryOptions(settings.use, ["use"], parse);
  for (const [name, { use }] of Object.entries(settings.servers ?? {}))
    await tryOptions(use, ["servers", name, "use"], parse);
  return settings;
}

/**
 * Creates each middleware that has options. Some mistakes, such as an invalid regular expression, show only
 * then.
 */
async function tryOptions(
  use: UserSettings["use"],
  path: ConfigPath,
  parse: () => Promise<ConfigDocument>,
): Promise<void> {
  for (const [index, item] of (use ?? []).entries()) {
    for (const [name, options] of typeof item === "string" ? [] : Object.entries(item)) {
      try {
        await tryOptionsOf(name, options ?? {});
      } catch (error) {
        throw new UsageError(`${(await parse()).placeOf([...path, index, name])}: ${messageOf(error)}`);
      }
    }
  }
}

/**
 * Throws if a built-in middleware rejects these options. A plugin is skipped, so that its code runs only in
 * the proxies that use it.
 */
export async function tryOptionsOf(name: string, options: object): Promise<void> {
  if (!Object.hasOwn(BUILT_IN_MIDDLEWARE, name) || Object.keys(options).length === 0) return;
  (await loadMiddleware(name, options, [])).make((await import("@toolpipe/store")).memoryStore());
}
