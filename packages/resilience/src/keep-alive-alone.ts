// `@toolpipe/resilience/keep-alive`, which loads no rate limiter. `forHost` imports it whenever the proxy starts.

export { type KeepAliveOptions, keepAlive, keepAliveDescription } from "./keep-alive.js";
