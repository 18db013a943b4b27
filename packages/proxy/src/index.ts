export type { Challenge, OAuthProvider, TokenSource } from "./auth/provider.js";
export type { Log } from "./log.js";
export type { HttpOptions, ProxyOptions, Stages } from "./options.js";
export { createProxy, type McpProxy } from "./proxy.js";
export type { ServerOptions } from "./targets.js";
export type { ProxyTransport } from "./transport.js";
export type { WireFault } from "./wire/faults.js";
