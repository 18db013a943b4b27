// The package's index loads all of its stores, and Node's `cluster`. Its types know only that index.
declare module "rate-limiter-flexible/lib/RateLimiterMemory.js" {
  export { RateLimiterMemory as default } from "rate-limiter-flexible";
}
