import { annotationPreserver } from "@toolpipe/annotation-preserver";
import { budget } from "@toolpipe/budget";
import { type Change, type Middleware, type Pipeline, pipeline, type Store } from "@toolpipe/core";
import { forHost, hostProfiles } from "@toolpipe/hosts";
import { mediaGate } from "@toolpipe/media-gate";
import { repair } from "@toolpipe/repair";
import { fileStore, memoryStore } from "@toolpipe/store";
import { structuredMerger } from "@toolpipe/structured-merger";
import type { MiddlewareOptions } from "../config/schema.js";
import { log, messageOf, printable, UsageError } from "../log.js";
import type { Settings } from "./settings.js";

type Maker = (store: Store) => Middleware;

/**
 * Each middleware by its package's folder. What `forHost` doesn't bring is loaded when it is named. Two would do
 * nothing with no options, and so have defaults here.
 */
const LOADERS: { [Name in keyof MiddlewareOptions]: (options: MiddlewareOptions[Name]) => Promise<Maker> } = {
  "annotation-preserver": async () => () => annotationPreserver(),
  async budget(options) {
    return (store) =>
      budget({ ...(options.maxBytes === undefined && { maxTokens: 25_000 }), ...options, store });
  },
  async envelope() {
    const { unwrapEnvelope } = await import("@toolpipe/envelope");
    return () => unwrapEnvelope();
  },
  async "media-gate"({ resize, ...limits }) {
    const sharp = resize ? await loadSharp() : undefined;
    const options = Object.keys(limits).length > 0 ? limits : { maxBytes: 1_000_000 };
    return (store) => mediaGate({ ...options, store, resize: sharp?.resize });
  },
  async "meta-forwarder"(options) {
    const { metaForwarder } = await import("@toolpipe/meta-forwarder");
    return () => metaForwarder(options);
  },
  repair: async (options) => () => repair(options),
  "structured-merger": async (options) => () => structuredMerger(options),
};

function loadSharp(): Promise<typeof import("@toolpipe/media-gate/sharp")> {
  return import("@toolpipe/media-gate/sharp").catch(() => {
    throw new UsageError('"resize" needs sharp: install it beside toolpipe, with npm install sharp');
  });
}

async function load([name, options]: [string, object]): Promise<Maker> {
  if (Object.hasOwn(LOADERS, name)) return LOADERS[name as keyof MiddlewareOptions](options as never);
  const { didYouMean } = await import("../nearest.js");
  throw new UsageError(
    `--use: there is no middleware "${name}"; ${didYouMean(name, ["none", ...Object.keys(LOADERS)])}`,
  );
}

/** Makes the pipeline of one connection. */
export type MakePipeline = (session?: string) => Pipeline;

/** Outermost first: the default stages, the meta-tools, a module's pipeline, what `use` adds, and `repair`. */
export async function stagesFor(settings: Settings): Promise<MakePipeline> {
  const { use, host, profiles, metaTools, verbose } = settings;
  const hasDefaults = !use.includes("none") || use.includes("hosts") || host !== undefined;
  const hosts = Object.keys({ ...hostProfiles, ...profiles });
  if (host !== undefined && !hosts.includes(host)) {
    const { didYouMean } = await import("../nearest.js");
    throw new UsageError(`--host: there is no host "${host}"; ${didYouMean(host, hosts)}`);
  }
  const resize = settings.resize ? (await loadSharp()).resize : undefined;
  const named = use.flatMap((item) => (typeof item === "string" ? [[item, {}]] : Object.entries(item))) as [
    string,
    object,
  ][];
  const makers = await Promise.all(named.filter(([name]) => name !== "none" && name !== "hosts").map(load));
  const gateway =
    metaTools &&
    (await import("@toolpipe/envelope")).metaTools({ hideMeta: true, ...(metaTools !== true && metaTools) });
  const { directory, ...bounds } = settings.store ?? {};
  const shared = directory ? fileStore({ directory, ...bounds }) : memoryStore(bounds);

  const make: MakePipeline = (session) => {
    // A folder is there to outlive the session.
    const store = session && !directory ? keptFor(session, shared) : shared;
    const added = [gateway || [], settings.pipeline ?? [], makers.map((maker) => maker(store))].flat();
    // The default stages end in `repair`, but those that are added need a valid result too.
    const stages = hasDefaults
      ? [forHost(host, { store, resize, profiles }), ...added, ...(added.length > 0 ? [repair()] : [])]
      : added;
    return pipeline(stages, {
      onChange: verbose ? logChange : undefined,
      onError: (error, { middleware }) => log(`${middleware} failed: ${messageOf(error)}`),
    });
  };
  try {
    make();
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
  return make;
}

function keptFor(owner: string, store: Store): Store {
  return { put: (entry) => store.put(entry, owner), get: (id) => store.get(id, owner) };
}

function logChange({ tool = "", middleware, kind, path }: Change): void {
  log(printable(`${tool}: ${middleware} ${kind} ${path}`));
}
