// Finds the recording that `toolpipe view` opens when it is given no file.
import { existsSync } from "node:fs";
import { shortPath } from "../paths.js";
import { UsageError } from "../usage-error.js";
import { readSettingsFile } from "../user-settings/file.js";
import { settingsFor } from "../user-settings/layers.js";
import { settingsIn } from "../user-settings/read.js";

/**
 * Returns the recording that the user's settings name for all servers, or else the only one that they name
 * for a single server.
 */
export async function recordingOfSettings(): Promise<string> {
  const bytes = readSettingsFile();
  const settings = bytes ? await settingsIn(bytes) : {};
  const general = settingsFor(settings, undefined).record;
  const ofServers = Object.keys(settings.servers ?? {}).flatMap(
    (name) => settingsFor(settings, name).record ?? [],
  );
  const [file, ...others] = general ? [general] : new Set(ofServers);
  if (file === undefined)
    throw new UsageError(
      "The settings name no recording. Switch it on with toolpipe install --record, or name one: toolpipe view FILE",
    );
  if (others.length > 0)
    throw new UsageError(
      `The settings name several recordings, so give view one of them: ${[file, ...others].map(shortPath).join(", ")}`,
    );
  if (!existsSync(file))
    throw new UsageError(
      `Nothing has been recorded in ${shortPath(file)} yet. Restart the host, and make a call.`,
    );
  return file;
}
