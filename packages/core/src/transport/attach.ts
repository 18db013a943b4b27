// This folder puts a pipeline between an MCP SDK and its transport. That is the one public extension point
// which SDK v1 and v2, servers and clients, and all protocol versions share. It makes sure that no tool
// result bypasses the stages (the pipeline's middleware), and passes other messages on in order. This file
// implements `pipe.attach`, which patches `connect` to wrap its transport.

import { guardFastMcp, refuseMastra, warnUnlessConnected } from "./frameworks.js";
import { captureScopeCheck } from "./scopes.js";
import type { Transport } from "./wrap-transport.js";

/** A server or client of either SDK. */
export interface Connectable {
  connect(transport: never, ...rest: never[]): Promise<unknown>;
}

/** The members of an SDK's server or client that `attach` uses. */
interface SdkServerOrClient {
  connect(transport: Transport, ...rest: unknown[]): Promise<unknown>;
  transport?: unknown;
  server?: SdkServerOrClient;
  getServerVersion?(): unknown;
}

type TransportWrapper = (transport: Transport, serverInfo?: () => unknown) => Transport;

const attached = new WeakMap<SdkServerOrClient, Set<TransportWrapper>>();

/**
 * Patches `connect` to wrap each transport that it is given, on one server or client or on all instances of a
 * class. Attaching the same `wrap` again has no effect.
 */
export function attach<Target extends object>(target: Target, wrap: TransportWrapper): Target {
  const isClass = typeof target === "function";
  const peer = isClass ? requireConnectable(Reflect.get(target, "prototype")) : objectToPatch(target);
  const wraps = attached.get(peer) ?? new Set();
  if (wraps.has(wrap)) return target;
  attached.set(peer, wraps.add(wrap));

  const onConnect = isClass ? undefined : warnUnlessConnected(peer, wrap);
  const { connect } = peer;
  peer.connect = function (transport, ...rest) {
    onConnect?.();
    const self = isClass ? this : peer;
    return connect.call(self, wrap(transport, self.getServerVersion?.bind(self)), ...rest);
  };
  if (!isClass && peer !== target) watchForScopeCheck(requireConnectable(target));
  return target;
}

/**
 * An `McpServer` hands its OAuth scope check to the transport before its low-level `server` connects. So the
 * outer `connect` is patched too, to capture the check.
 */
function watchForScopeCheck(outer: SdkServerOrClient): void {
  const { connect } = outer;
  outer.connect = (transport, ...rest) => {
    captureScopeCheck(Object(transport));
    return connect.call(outer, transport, ...rest);
  };
}

/**
 * Returns the object whose `connect` has to be patched. Throws if a pipeline on it would not see the calls.
 */
function objectToPatch(target: object): SdkServerOrClient {
  refuseMastra(target);
  const outer = requireConnectable(target);
  guardFastMcp(outer);
  // An `McpServer` connects through its low-level `server`, which its user may also connect directly.
  const peer = typeof outer.server?.connect === "function" ? outer.server : outer;
  if (peer.transport !== undefined) {
    throw new Error("attach must be called before connect(): this server or client is already connected");
  }
  return peer;
}

function requireConnectable(target: Partial<SdkServerOrClient> | undefined): SdkServerOrClient {
  if (typeof target?.connect === "function") return target as SdkServerOrClient;
  throw new TypeError("attach takes an MCP server or client; for a transport, use wrapTransport");
}
