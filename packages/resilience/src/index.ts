// Middleware for slow, failing or too frequent tool calls: `timeout`, `retry`, `rateLimit` and `keepAlive`. A
// careless retry repeats a tool's side effects. So none of these runs a tool twice unless the tool declares
// that safe, and each of their errors says whether the tool may have run.

export { type KeepAliveOptions, keepAlive, keepAliveDescription } from "./keep-alive.js";
export type { Limiter } from "./limiter.js";
export { type RateLimitOptions, rateLimit, rateLimitDescription } from "./rate-limit.js";
export { type RetryOptions, retry, retryDescription } from "./retry.js";
export { type TimeoutOptions, timeout, timeoutDescription } from "./timeout.js";
