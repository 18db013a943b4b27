import type { Context, Middleware, MiddlewareDescription, Rule, ToolResult } from "@toolpipe/core";
import { check, identityOf, ownerOf, warnOnce } from "@toolpipe/core/internal";
import { atLeast, callFailure, checkOptions, isRecord, rules } from "@toolpipe/core/kit";
import RateLimiterMemory from "rate-limiter-flexible/lib/RateLimiterMemory.js";
import { consumeWithin, type Limiter } from "./limiter.js";
import { formatDuration, milliseconds } from "./time.js";

export interface RateLimitOptions {
  /** How many calls one caller may make in `perMs`. Required unless `limiter` is given. */
  calls?: number;
  /**
   * The length of the window in milliseconds, which starts with a caller's first call. Required unless
   * `limiter` is given.
   */
  perMs?: number;
  /**
   * A limiter of `rate-limiter-flexible`, through which replicas can share a limit. Its own `points` and
   * `duration` replace `calls` and `perMs`. An authenticated caller's key is a hash, so the limiter never
   * sees a token. While it fails, its `insuranceLimiter` counts, and without one every call is refused.
   */
  limiter?: Limiter;
  /**
   * How long a call waits for `limiter` before that counts as failed, in milliseconds. The default is 2,000.
   * A limiter with `execEvenly` gets its `duration` on top of that.
   */
  giveUpAfterMs?: number;
  /**
   * Names the caller for this limit alone, for example by team. If it returns `undefined`, the usual applies:
   * the pipeline's `callerOf`, the authenticated user, or the session. Callers with none of these share one
   * limit.
   */
  callerOf?(context: Context): string | undefined;
}

const optionRules = {
  calls: atLeast(1),
  perMs: milliseconds(1),
  limiter: {
    takes: "a limiter of rate-limiter-flexible",
    test: (value) => isRecord(value) && typeof value.consume === "function",
  },
  giveUpAfterMs: milliseconds(1),
  callerOf: rules.function,
} satisfies Record<keyof RateLimitOptions, Rule>;

/** The name and option rules by which the proxy offers this middleware, as in `--use rate-limit`. */
export const rateLimitDescription: MiddlewareDescription = { name: "rate-limit", options: optionRules };

/**
 * Limits how many calls each caller makes. A call over the limit gets an error result that says when to try
 * again. For programs, its `_meta["toolpipe/failure"]` has `cause: "rate-limit"` and `retryAfterMs`.
 *
 * @example
 * pipeline([rateLimit({ calls: 60, perMs: 60_000 })]).attach(server);
 */
export function rateLimit(options: RateLimitOptions): Middleware {
  const {
    calls,
    perMs,
    limiter: external,
    giveUpAfterMs = 2000,
    callerOf,
  } = checkOptions("rateLimit", options, optionRules);
  const limiter = external ?? inMemory(calls, perMs);

  return {
    name: "rateLimit",
    phase: "limit",
    async callTool(call, next, context) {
      const key =
        callerOf?.(context) ??
        (external ? await hashedKeyOf(context) : identityOf(context)) ??
        anonymousKeyOf(context);
      try {
        await (external ? consumeWithin(giveUpAfterMs, external, key, context) : limiter.consume(key));
      } catch (refusal) {
        if (external) context.signal.throwIfAborted();
        return refuse(refusal, context);
      }
      return await next(call);
    },
  };
}

/**
 * The key for an external limiter: a hash of the caller's identity, which may contain a token that must not
 * leave this process.
 */
function hashedKeyOf(context: Context): Promise<string | undefined> | undefined {
  return identityOf(context) === undefined ? undefined : ownerOf(context);
}

/**
 * The key for a caller with no identity: its session id, or else one key for all such callers. The
 * Authorization header is not used, because nothing shows that it was verified, and a caller could get a
 * fresh limit by changing it.
 */
function anonymousKeyOf({ sessionId, headers }: Context): string {
  if (sessionId === undefined && headers?.authorization) {
    warnOnce(
      "rateLimit counts all users together, because their requests have an Authorization header but no " +
        "authInfo and no session. To count each user apart, name them: pipeline(stages, { callerOf }).",
    );
  }
  return sessionId ?? "anonymous";
}

function inMemory(calls: number | undefined, perMs: number | undefined): Limiter {
  check("rateLimit", 'option "calls"', calls, optionRules.calls);
  check("rateLimit", 'option "perMs"', perMs, optionRules.perMs);
  return new RateLimiterMemory({
    points: Math.min(Number(calls), Number.MAX_SAFE_INTEGER),
    duration: Number(perMs) / 1000,
  });
}

/**
 * Builds the error result for a rejection by the limiter, which means either that the limit is reached or
 * that the limiter failed.
 */
function refuse(refusal: unknown, context: Context): ToolResult {
  const middleware = "rateLimit";
  if (!isRecord(refusal) || typeof refusal.msBeforeNext !== "number") {
    context.reportError(refusal);
    return callFailure(context, "The rate limit could not be checked. Try again later.", { middleware });
  }
  // `msBeforeNext` is -1 for a caller that the limiter has blocked permanently.
  const retryAfterMs = refusal.msBeforeNext < 0 ? undefined : Math.max(Math.ceil(refusal.msBeforeNext), 1);
  const advice = retryAfterMs === undefined ? "" : ` Try again in ${formatDuration(retryAfterMs)}.`;
  return callFailure(context, `You have reached the rate limit for tool calls.${advice}`, {
    middleware,
    cause: "rate-limit",
    retryAfterMs,
  });
}
