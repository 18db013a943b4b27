import { pathFrom } from "../paths.js";
import type { Config } from "./schema.js";
import { withUsePathsFrom } from "./use.js";

/**
 * Resolves the paths in a config (plugins, the store, the log and the recording) against the config's
 * `folder`.
 */
export function withPathsFrom<Keys extends Pick<Config, "use" | "store" | "log" | "record">>(
  folder: string,
  keys: Keys,
): Keys {
  const [directory, log, record] = [keys.store?.directory, keys.log, keys.record].map(
    (path) => path && pathFrom(folder, path),
  );
  return {
    ...keys,
    ...(keys.use && { use: withUsePathsFrom(folder, keys.use) }),
    ...(directory && { store: { ...keys.store, directory } }),
    ...(log && { log }),
    ...(record && { record }),
  };
}
