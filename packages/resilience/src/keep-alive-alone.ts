// The entry point `@toolpipe/resilience/keep-alive`: `keepAlive` without the rate limiter's library.
// `forHost` imports it on every start of the proxy, so it has to load fast.

export { type KeepAliveOptions, keepAlive, keepAliveDescription } from "./keep-alive.js";
