// This folder reads and writes the user's settings, ~/.config/toolpipe/settings.jsonc, which apply to every
// proxy on stdio. Broken settings stop the proxy, which might otherwise run without protection such as
// `redact`. The path depends on the home folder alone, and not on XDG_CONFIG_HOME, because some hosts start a
// server with hardly any environment.
import { existsSync, lstatSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { UsageError } from "../usage-error.js";

export const settingsFile = (): string => join(homedir(), ".config", "toolpipe", "settings.jsonc");

/**
 * Extensions that the file may be given by mistake. They are an error, since ignoring the file would leave
 * servers unprotected.
 */
const WRONG_ENDINGS = [".json", ".jsonc.txt"];

/**
 * Returns the file's bytes, or `undefined` if the user has no settings. A file that exists and can't be read
 * is an error, since it may have been meant to protect a server.
 */
export function readSettingsFile(): Buffer | undefined {
  const owner = ownerOfHome();
  if (owner === undefined) return undefined;
  const file = settingsFile();
  try {
    if (lstatSync(file, { throwIfNoEntry: false })) return readFileSync(file);
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    // A container or a service may run with HOME set to another user's unreadable folder. Those settings are
    // not its own.
    if (code === "ENOTDIR" || (code === "EACCES" && owner !== process.getuid?.())) return undefined;
    throw new UsageError(`The settings ${file} can't be read`, { cause });
  }
  const misnamed = WRONG_ENDINGS.map((ending) => file.replace(/\.jsonc$/, ending)).find((other) =>
    existsSync(other),
  );
  if (misnamed) throw new UsageError(`${misnamed}: the settings have to be named settings.jsonc`);
  return undefined;
}

/** Returns the user id that owns the home folder, or `undefined` if there is no home folder. */
function ownerOfHome(): number | undefined {
  try {
    return isAbsolute(homedir()) ? statSync(homedir()).uid : undefined;
  } catch {
    return undefined;
  }
}
