// Puts a time limit on an external rate limiter, such as one on Redis. Its database may stay connected but
// stop responding, and clients such as ioredis then wait for ever, which would block every tool call.
import type { Context } from "@toolpipe/core";
import { MAX_DELAY_MS } from "@toolpipe/core/internal";
import { formatDuration, wait } from "./time.js";

/** A limiter of `rate-limiter-flexible`. Past the limit, `consume` rejects with an object that has `msBeforeNext`. */
export interface Limiter {
  consume(key: string): Promise<unknown>;
}

/**
 * The properties of a `rate-limiter-flexible` limiter that affect how long to wait for it, and what to do
 * then.
 */
interface LimiterWaitSettings {
  /** The fallback limiter, for when this limiter's database fails. */
  insuranceLimiter?: Limiter;
  /** If true, the limiter spreads calls evenly over its `duration`, in seconds, by delaying each call. */
  execEvenly?: boolean;
  duration?: number;
}

/**
 * Counts one call against the limit for `key`, and rejects as `consume` does if the limit is reached. If the
 * limiter doesn't respond within `ms`, its `insuranceLimiter` counts the call, or else this rejects with a
 * `TimeoutError`.
 */
export async function consumeWithin(
  ms: number,
  limiter: Limiter & LimiterWaitSettings,
  key: string,
  context: Context,
): Promise<void> {
  const evenDelayMs = limiter.execEvenly ? (limiter.duration ?? 0) * 1000 : 0;
  const { signal } = context;
  signal.throwIfAborted();
  const counted = Promise.resolve(limiter.consume(key)).then(() => true);
  if (await wait(Math.min(ms + evenDelayMs, MAX_DELAY_MS), signal, counted)) return;
  const timeoutError = new DOMException(
    `The limiter gave no answer within ${formatDuration(ms)}`,
    "TimeoutError",
  );
  if (!limiter.insuranceLimiter) throw timeoutError;
  context.reportError(timeoutError);
  await consumeWithin(ms, limiter.insuranceLimiter, key, context);
}
