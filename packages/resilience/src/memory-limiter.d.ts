// Types for importing the in-memory limiter by its own path. The index of `rate-limiter-flexible` would load
// all of its database backends and Node's `cluster`, but the package has types only for that index.
declare module "rate-limiter-flexible/lib/RateLimiterMemory.js" {
  export { RateLimiterMemory as default } from "rate-limiter-flexible";
}
