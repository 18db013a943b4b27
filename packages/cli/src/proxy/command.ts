// `toolpipe proxy`. This folder merges the flags, the config and the user's settings, builds the pipeline
// from them, and passes it to `createProxy` of @toolpipe/proxy, which does the relaying. A host waits while
// the proxy starts, so each middleware and reader is imported only when it is needed.

import { createProxy, type ProxyOptions } from "@toolpipe/proxy";
import { logToStderr } from "@toolpipe/proxy/kit";
import type { Flags } from "../arguments.js";
import { terminationSignal } from "../signals.js";
import { serverOptionsOf } from "../target.js";
import { type ProxyCommandSettings, settingsOf } from "./settings.js";
import type { ProxyStages } from "./stages.js";

type LoadedStages = ProxyStages &
  Pick<ProxyOptions, "onClient"> & { isHost(client: string | undefined): boolean };

/** Runs the proxy until its client leaves or a signal stops it. Returns the exit status. */
export async function proxy(flags: Flags): Promise<number> {
  // stdout is reserved for the protocol, so whatever a config module or a middleware prints goes to stderr.
  process.stdout.write = process.stderr.write.bind(process.stderr);
  const settings = await settingsOf(flags);
  const { targets, prefixNames, inheritEnv, maxRestarts, maxMessageBytes, http } = settings;
  const stop = terminationSignal();
  let loaded: LoadedStages | undefined;
  const pipeline = loadStages(settings).then((stages) => {
    loaded = stages;
    return stages.make;
  });
  // The server starts while the stages are loading, unless there are options that the stages might still
  // reject.
  const { host, store, resize, profiles, hasCustomStages } = settings;
  const hasOptions = flags.config || flags.use || flags.log || flags.record;
  if (hasOptions || http || host || store || resize || profiles || hasCustomStages) await pipeline;
  let client: string | undefined;
  // Whether to list the tool `toolpipe_login`, instead of failing `tools/list`, while a server needs a login.
  // A program can act on an error. A host can't, and the combined listing of several servers has no place for
  // one.
  const listsLogin = (): boolean => prefixNames || !!loaded?.isHost(client);
  const options: ProxyOptions = {
    servers: await serverOptionsOf(targets, { opensBrowser: !http, listsLogin, log: logToStderr }),
    prefixNames,
    pipeline,
    // Built-in stages never mutate a message, so the proxy need not check for that.
    trustStages: !hasCustomStages,
    onClient(clientInfo) {
      client = clientInfo.name;
      loaded?.onClient?.(clientInfo);
    },
    log: (line) => (loaded?.log ?? logToStderr)(line),
    inheritEnv,
    maxRestarts,
    maxMessageBytes,
  };
  if (http) return (await import("./listen.js")).serveHttp(options, http, stop);
  const relay = createProxy(options);
  void stop.then(relay.close);
  return relay.serveStdio();
}

async function loadStages(settings: ProxyCommandSettings): Promise<LoadedStages> {
  const [{ stagesFor }, { profileFinder, clientLogger }] = await Promise.all([
    import("./stages.js"),
    import("./clients.js"),
  ]);
  const profileOf = profileFinder(settings);
  return {
    ...(await stagesFor(settings)),
    onClient: clientLogger(settings),
    isHost: (client) => !!(settings.host ?? profileOf(client).host),
  };
}
