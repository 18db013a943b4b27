import { type Change, type Pipeline, pipeline } from "@toolpipe/core";
import { description, forHost, hostProfiles } from "@toolpipe/hosts";
import { logToStderr, messageOf, printable } from "@toolpipe/proxy/kit";
import { repair } from "@toolpipe/repair";
import { UsageError } from "../usage-error.js";
import { loadResize, resizeIfPossible } from "./resize.js";
import type { Settings } from "./settings.js";
import { storesFor } from "./store.js";

/** Makes the pipeline of one connection. */
export type MakePipeline = (session?: string) => Pipeline;

/** Outermost first: the default stages, the meta-tools, a module's pipeline, what `use` adds, and `repair`. */
export async function stagesFor(settings: Settings): Promise<MakePipeline> {
  const { use, host, profiles, metaTools, verbose } = settings;
  const hasDefaults = hasDefaultStages(settings);
  const hosts = Object.keys({ ...hostProfiles, generic: {}, ...profiles });
  if (host !== undefined && !hosts.includes(host)) {
    const { didYouMean } = await import("../nearest.js");
    throw new UsageError(`--host: there is no host "${host}"; ${didYouMean(host, hosts)}`);
  }
  const resize = settings.resize
    ? await loadResize()
    : settings.resize === false
      ? undefined
      : resizeIfPossible;
  const named = use.flatMap((item) => (typeof item === "string" ? [[item, {}]] : Object.entries(item))) as [
    string,
    object,
  ][];
  const chosen = named.filter(([name]) => name !== "none" && name !== description.name);
  // Start-up loads no middleware that the default stages don't need.
  const makers =
    chosen.length > 0 ? await Promise.all(chosen.map((await import("./middleware.js")).makerFor)) : [];
  const gateway =
    metaTools &&
    (await import("@toolpipe/envelope")).metaTools({ hideMeta: true, ...(metaTools !== true && metaTools) });
  const storeFor = await storesFor(settings);

  const make: MakePipeline = (session) => {
    const store = storeFor(session);
    const added = [gateway || [], settings.pipeline ?? [], makers.map((maker) => maker(store))].flat();
    // The default stages end in `repair`, but those that are added need a valid result too.
    const stages = hasDefaults
      ? [
          forHost(host, { store, resize, profiles }),
          ...added,
          ...(added.length > 0 ? [repair({ misfitsAsErrors: false })] : []),
        ]
      : added;
    return pipeline(stages, {
      ...(verbose && {
        onChange: logChange(""),
        onCallChange: logChange(" in the call"),
        onListingChange: logChange(" in the listing"),
      }),
      onError: (error, { middleware }) => logToStderr(`${middleware} failed: ${messageOf(error)}`),
    });
  };
  try {
    make();
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
  return make;
}

export function hasDefaultStages({ use, host }: Settings): boolean {
  return !use.includes("none") || use.includes(description.name) || host !== undefined;
}

function logChange(where: string): (change: Change) => void {
  return ({ tool, middleware, kind, path }) =>
    logToStderr(printable(`${tool === undefined ? "" : `${tool}: `}${middleware} ${kind} ${path}${where}`));
}
