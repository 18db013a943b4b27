import { createProxy, type ProxyOptions } from "@toolpipe/proxy";
import { logToStderr } from "@toolpipe/proxy/kit";
import type { Flags } from "../arguments.js";
import { signalled } from "../signals.js";
import { serversOf } from "../target.js";
import { type Settings, settingsOf } from "./settings.js";
import type { ProxyStages } from "./stages.js";

type Loaded = ProxyStages & Pick<ProxyOptions, "onClient"> & { isHost(client: string | undefined): boolean };

export async function proxy(flags: Flags): Promise<number> {
  // stdout is the protocol's. What a config or its middleware prints goes to stderr.
  process.stdout.write = process.stderr.write.bind(process.stderr);
  const settings = await settingsOf(flags);
  const { targets, prefixNames, inheritEnv, maxRestarts, maxMessageBytes, http } = settings;
  const stop = signalled();
  let loaded: Loaded | undefined;
  const pipeline = loadStages(settings).then((stages) => {
    loaded = stages;
    return stages.make;
  });
  // The server starts while the stages load, unless they may yet refuse an option.
  const { host, store, resize, profiles, hasForeignStages } = settings;
  const hasOptions = flags.config || flags.use || flags.log || flags.record;
  if (hasOptions || http || host || store || resize || profiles || hasForeignStages) await pipeline;
  let client: string | undefined;
  // A program can act on an error. A host can't, and a listing of several servers has no place for one.
  const listsLogin = (): boolean => prefixNames || !!loaded?.isHost(client);
  const options: ProxyOptions = {
    servers: await serversOf(targets, { opensBrowser: !http, listsLogin, log: logToStderr }),
    prefixNames,
    pipeline,
    trustStages: !hasForeignStages,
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

async function loadStages(settings: Settings): Promise<Loaded> {
  const [{ stagesFor }, { profileFinder, tellOfClients }] = await Promise.all([
    import("./stages.js"),
    import("./clients.js"),
  ]);
  const profileOf = profileFinder(settings);
  return {
    ...(await stagesFor(settings)),
    onClient: tellOfClients(settings),
    isHost: (client) => !!(settings.host ?? profileOf(client).host),
  };
}
