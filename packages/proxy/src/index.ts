// `@toolpipe/proxy` relays MCP between hosts and servers through a pipeline, and stays up when a server
// fails.
// A request travels: stdio, HTTP or `transport()` → `RelayConnection` → pipeline → `Hub` (if there are
// several servers) → `SharedServer` (if the server is shared) → `Supervisor` → a child process or a remote
// session.

export type { Challenge, OAuthProvider, TokenSource } from "./auth/provider.js";
export type { Log } from "./log.js";
export type { HttpOptions, ProxyOptions, Stages } from "./options.js";
export { createProxy, type McpProxy } from "./proxy.js";
export type { ServerOptions } from "./targets.js";
export type { ProxyTransport } from "./transport.js";
export type { WireFault } from "./wire/faults.js";
