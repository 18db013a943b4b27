import type { Credentials } from "../auth/credentials.js";
import { isOAuthProvider } from "../auth/provider.js";
import { ChildProcessLink } from "../child/child.js";
import type { ResolvedProxyOptions } from "../options.js";
import type { ServerTarget } from "../targets.js";
import type { WireOptions } from "../wire/codec.js";
import type { OpenLink } from "./link.js";
import { guardLostState } from "./lost-state.js";
import { Supervisor } from "./supervisor.js";
import type { OpenUpstream, UpstreamServer } from "./upstream.js";

/**
 * Assembles the layers for one configured server: its link (a child process or HTTP), the supervisor, sharing
 * if it is `shared`, and the guard against lost state. Only the modules that it needs are imported, and
 * nothing is started yet.
 */
export async function serverFor(
  target: ServerTarget,
  settings: ResolvedProxyOptions,
): Promise<UpstreamServer> {
  const credentials = await credentialsFor(target);
  const openLink = await linksTo(target, settings, credentials);
  const supervised: OpenUpstream = (handlers) => new Supervisor({ ...settings, server, openLink }, handlers);
  const shared = target.shared
    ? (await import("../shared/share.js")).share(target.name, supervised, settings.log)
    : undefined;
  const server: UpstreamServer = {
    name: target.name,
    isRemote: "url" in target,
    state: "starting",
    open: (handlers) => guardLostState(server, shared?.open ?? supervised, handlers),
    close: shared?.close,
    credentials,
  };
  return server;
}

/**
 * Returns the token handling for a remote server with an `authProvider`. A configured `Authorization` header
 * takes precedence over it.
 */
async function credentialsFor(target: ServerTarget): Promise<Credentials | undefined> {
  if ("command" in target || !target.authProvider) return undefined;
  if (Object.keys(target.headers).some((name) => name.toLowerCase() === "authorization")) return undefined;
  const { Credentials } = await import("../auth/credentials.js");
  if (!isOAuthProvider(target.authProvider)) return new Credentials(target.authProvider);
  return new Credentials((await import("../auth/sdk-provider.js")).tokenSourceOf(target.authProvider));
}

async function linksTo(
  target: ServerTarget,
  wire: WireOptions,
  credentials?: Credentials,
): Promise<OpenLink> {
  if ("command" in target) return (handlers) => new ChildProcessLink(target, wire, handlers);
  const { RemoteLink } = await import("../remote/remote.js");
  return (handlers) => new RemoteLink(target, wire, handlers, credentials);
}
