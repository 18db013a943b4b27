// Builds the proxy's pipeline from its settings. From the outside in, its stages are: logging and recording,
// `telemetry` and `call-log`, the default stages (`forHost`, which adapts results to the host), the
// meta-tools, a config module's pipeline, the rest of `use`, `redact`, and `repair`.

import { type Change, inOrder, type Pipeline, pipeline } from "@toolpipe/core";
import { concealIn, toStages } from "@toolpipe/core/internal";
import { description, type ForHostOptions, forHost } from "@toolpipe/hosts";
import { logToStderr, messageOf, printable } from "@toolpipe/proxy/kit";
import { referenceGuard } from "@toolpipe/references/guard";
import { repair } from "@toolpipe/repair";
import { markForChecker } from "../check/proxy-mark.js";
import { namedIn } from "../config/use.js";
import { UsageError } from "../usage-error.js";
import { checkHostName } from "./clients.js";
import { loadMiddleware } from "./load-middleware.js";
import { loadResize, resizeIfPossible } from "./resize.js";
import { hasDefaultStages, type ProxyCommandSettings } from "./settings.js";
import { storesFor } from "./store.js";

/** Makes the pipeline of one connection. */
type MakePipeline = (session?: string) => Pipeline;

export interface ProxyStages {
  make: MakePipeline;
  /** Writes a line to stderr, after stages such as `redact` have removed secrets from it. */
  log(line: string): void;
}

/**
 * Loads all the middleware that the settings name, and builds one pipeline at once, so that a bad option
 * fails at start-up. Stages are sorted by phase. A module's pipeline and most of `use` have the default
 * phase, and so keep their order.
 */
export async function stagesFor(settings: ProxyCommandSettings): Promise<ProxyStages> {
  const { use, host, profiles, aliases, metaTools, verbose } = settings;
  const hasDefaults = hasDefaultStages(settings);
  await checkHostName(host, profiles);
  const resize = settings.resize
    ? await loadResize()
    : settings.resize === false
      ? undefined
      : resizeIfPossible;
  // "none" and "hosts" only switch the default stages off and on, and have nothing to load.
  const wanted = namedIn(use).filter(([name]) => name !== "none" && name !== description.name);
  // The default stages may include a `keepAlive` too. It gets the same limit, or it would give up first.
  const { giveUpAfterMs } = (wanted.find(([name]) => name === "keep-alive")?.[1] ?? {}) as ForHostOptions;
  const loaded = await Promise.all(
    wanted.map(([name, options]) => loadMiddleware(name, options, settings.pluginFolders(name))),
  );
  const moduleStages = settings.pipeline
    ? toStages(settings.pipeline, "the module").map(({ middleware }) => middleware)
    : [];
  const gateway =
    metaTools && (await import("@toolpipe/envelope")).metaTools(metaTools === true ? {} : metaTools);
  const storeFor = await storesFor(settings, [
    ...wanted.filter((_, index) => loaded[index]?.mayHideContent),
    ...(settings.pipeline ? [settings.configFile, moduleStages.map(({ name }) => name)] : []),
  ]);

  let startUpStages: ReturnType<typeof toStages> = [];
  const log = (line: string): void => logToStderr(concealIn(startUpStages, line));
  const isObserved = verbose || settings.log || settings.record;
  const observers = isObserved ? (await import("./observers.js")).observersFor(settings, log) : [];
  // This stage tells `toolpipe check` how the proxy adapts results.
  const mark = markForChecker(hasDefaults ? (host === undefined ? "by caller" : "fixed") : "none");
  // A stage that follows a module's `redact` may store results without declaring it. So the module's
  // concealing stages run a second time further in, where they see the result before that stage does. The
  // module's last stage is exempt if no other follows it.
  const concealingStages = moduleStages
    .slice(0, wanted.length > 0 ? undefined : -1)
    .filter(({ conceal }) => conceal);
  const concealingAgain = concealingStages.length > 0 && pipeline(concealingStages, { phase: "conceal" });
  // `redact` can't see inside a PDF or an Office file. `documentText` checks those for it, also for a
  // script's calls and without the default stages. With `reads` false, it converts no file to text.
  const conceals = wanted.some(([name]) => name === "redact") || moduleStages.some(({ conceal }) => conceal);
  const checkingFiles =
    conceals && (await import("@toolpipe/documents")).documentText({ reads: () => false });
  const make: MakePipeline = (session) => {
    const store = storeFor(session);
    const added = inOrder([
      gateway,
      settings.pipeline,
      checkingFiles,
      concealingAgain,
      ...loaded.map((each) => each.make(store)),
    ]);
    const stages = inOrder([
      ...observers,
      hasDefaults && forHost(host, { store, resize, profiles, aliases, giveUpAfterMs }),
      ...added,
      // Refuses a call that would pass a stored result's URI to a tool in place of its content.
      (hasDefaults || added.length > 0) && referenceGuard(store),
      // The default stages end in `repair`, but the added stages are further in and need a valid result too.
      // Repairs that depend on who reads the result are left to the default stages.
      hasDefaults &&
        added.some(({ phase }) => phase !== "observe") &&
        repair({ misfitsAsErrors: false, errorData: "keep" }),
    ]);
    const observed = pipeline(stages, {
      // The engine detects a mutation of a result only if there is a listener, so an empty one is added.
      ...(isObserved && settings.hasCustomStages && { onChange() {} }),
      ...(verbose && {
        onCallChange: logChange(" in the call"),
        onListingChange: logChange(" in the listing"),
      }),
      onError: (error, { middleware }) => log(`${middleware} failed: ${messageOf(error)}`),
    });
    return pipeline([mark, observed]);
  };
  try {
    startUpStages = toStages(make(), "the proxy");
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
  return { make, log };
}

function logChange(where: string): (change: Change) => void {
  return ({ tool, middleware, kind, path }) =>
    logToStderr(printable(`${tool === undefined ? "" : `${tool}: `}${middleware} ${kind} ${path}${where}`));
}
