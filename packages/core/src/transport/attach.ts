import type { Transport } from "./wrap.js";

/** A server or client of either SDK. */
export interface Connectable {
  connect(transport: never, ...rest: never[]): Promise<unknown>;
}

interface Peer {
  connect(transport: Transport, ...rest: unknown[]): Promise<unknown>;
  transport?: unknown;
  server?: Peer;
}

type Wrap = (transport: Transport) => Transport;

const attached = new WeakMap<Peer, Set<Wrap>>();

/** Makes `target.connect` wrap each transport that it is given. A second time with one `wrap` changes nothing. */
export function attach<Target extends Connectable>(target: Target, wrap: Wrap): Target {
  const outer = target as Peer | undefined;
  if (typeof outer?.connect !== "function") {
    throw new TypeError("attach takes an MCP server or client; for a transport, use wrapTransport");
  }
  // An `McpServer` connects through its low-level `server`, and so may its user.
  const peer = typeof outer.server?.connect === "function" ? outer.server : outer;
  if (peer.transport !== undefined) {
    throw new Error("attach must be called before connect(): this server or client is already connected");
  }
  const wraps = attached.get(peer) ?? new Set();
  if (wraps.has(wrap)) return target;
  attached.set(peer, wraps.add(wrap));

  const connect = peer.connect.bind(peer);
  peer.connect = (transport, ...rest) => connect(wrap(transport), ...rest);
  return target;
}
