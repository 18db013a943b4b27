export { type KeepAliveOptions, keepAlive, keepAliveDescription } from "./keep-alive.js";
export type { Limiter } from "./limiter.js";
export { type RateLimitOptions, rateLimit, rateLimitDescription } from "./rate-limit.js";
export { type RetryOptions, retry, retryDescription } from "./retry.js";
export { type TimeoutOptions, timeout, timeoutDescription } from "./timeout.js";
