import { messageOf } from "@toolpipe/proxy/kit";
import type { Document, Path } from "../config/document.js";
import { rulesNamedIn } from "../config/option-rules.js";
import { decode, readerFor } from "../config/read.js";
import { choose } from "../proxy/choose.js";
import { USABLE } from "../proxy/usable.js";
import { UsageError } from "../usage-error.js";
import { settingsFile } from "./file.js";
import { isPlain, partsOf, plainValueOf } from "./plain.js";
import type { UserSettings } from "./schema.js";

/** The settings that a file's bytes hold. The error for a broken file names the line and the cause. */
export async function settingsIn(bytes: Buffer): Promise<UserSettings> {
  const file = settingsFile();
  const text = decode(file, bytes);
  // A save that has failed leaves such a file.
  if (!text.trim()) throw new UsageError(`${file}:1:1: the file is empty; write {} in it, or delete it`);
  const parse = async (): Promise<Document> => (await readerFor(file))(text);

  const plain = plainValueOf(text);
  const settings = isPlain(plain, await rulesNamedIn(partsOf(plain)))
    ? plain
    : await (await import("./validate.js")).validateSettings(await parse());
  await tryOptions(settings.use, ["use"], parse);
  for (const [name, { use }] of Object.entries(settings.servers ?? {}))
    await tryOptions(use, ["servers", name, "use"], parse);
  return settings;
}

/** Some faults, such as a pattern that is no regular expression, show only when the middleware is made. */
async function tryOptions(
  use: UserSettings["use"],
  path: Path,
  parse: () => Promise<Document>,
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

/** Throws if a middleware refuses these options. A plugin is not tried, as it is run only in the proxies that use it. */
export async function tryOptionsOf(name: string, options: object): Promise<void> {
  if (!Object.hasOwn(USABLE, name) || Object.keys(options).length === 0) return;
  (await choose(name, options, [])).make((await import("@toolpipe/store")).memoryStore());
}
