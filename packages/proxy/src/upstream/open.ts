import type { Credentials } from "../auth/credentials.js";
import { isOAuthProvider } from "../auth/provider.js";
import { Child } from "../child/child.js";
import type { Settings } from "../options.js";
import type { Target } from "../targets.js";
import type { WireOptions } from "../wire/codec.js";
import type { OpenLink } from "./link.js";
import { guardLostState } from "./lost-state.js";
import { Supervisor } from "./supervisor.js";
import type { OpenUpstream, Server } from "./upstream.js";

/** Loads what a server needs, and no more. Nothing is started yet. */
export async function serverFor(target: Target, settings: Settings): Promise<Server> {
  const credentials = await credentialsFor(target);
  const openLink = await linksTo(target, settings, credentials);
  const supervised: OpenUpstream = (handlers) => new Supervisor({ ...settings, server, openLink }, handlers);
  const shared = target.shared
    ? (await import("../shared/share.js")).share(target.name, supervised, settings.log)
    : undefined;
  const server: Server = {
    name: target.name,
    isRemote: "url" in target,
    state: "starting",
    open: (handlers) => guardLostState(server, shared?.open ?? supervised, handlers),
    close: shared?.close,
    credentials,
  };
  return server;
}

/** A header that is given takes the place of any login. */
async function credentialsFor(target: Target): Promise<Credentials | undefined> {
  if ("command" in target || !target.authProvider) return undefined;
  if (Object.keys(target.headers).some((name) => name.toLowerCase() === "authorization")) return undefined;
  const { Credentials } = await import("../auth/credentials.js");
  if (!isOAuthProvider(target.authProvider)) return new Credentials(target.authProvider);
  return new Credentials((await import("../auth/sdk-provider.js")).tokenSourceOf(target.authProvider));
}

async function linksTo(target: Target, wire: WireOptions, credentials?: Credentials): Promise<OpenLink> {
  if ("command" in target) return (handlers) => new Child(target, wire, handlers);
  const { Remote } = await import("../remote/remote.js");
  return (handlers) => new Remote(target, wire, handlers, credentials);
}
