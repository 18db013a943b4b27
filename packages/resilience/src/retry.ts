import {
  type Context,
  type Middleware,
  type MiddlewareDescription,
  type Outcome,
  RpcError,
} from "@toolpipe/core";
import { REACHED_KEY, RESTARTED_KEY } from "@toolpipe/core/internal";
import { INTERNAL_ERROR } from "@toolpipe/core/jsonrpc";
import { atLeast, checkOptions, explain } from "@toolpipe/core/kit";
import { milliseconds, wait } from "./time.js";
import { failureInError, failureInResult, type TransientFailure } from "./transient-failures.js";

export interface RetryOptions {
  /** The most times that a call is made, the first time included. The default is 3. */
  attempts?: number;
  /**
   * The pause before the first retry, in milliseconds. The default is 200. Each pause is twice the one
   * before, up to ten seconds, and random jitter adds up to a quarter.
   */
  delayMs?: number;
}

const defaults = { attempts: 3, delayMs: 200 } satisfies RetryOptions;
const optionRules = { attempts: atLeast(1), delayMs: milliseconds(0) };

/** The name and option rules by which the proxy offers this middleware, as in `--use retry`. */
export const retryDescription: MiddlewareDescription = { name: "retry", options: optionRules };

/** The pause stops doubling at this length. */
const MAX_DELAY_MS = 10_000;
/**
 * How long to wait for the tool's definition. A server that didn't respond to a call may not respond to
 * `tools/list` either.
 */
const LISTING_WAIT_MS = 2000;

/** An attempt that has ended. */
interface FinishedAttempt {
  /** Already settled, with the attempt's result or error. */
  outcome: Promise<Outcome>;
  /** `undefined` if the attempt succeeded, or failed in a way that a retry would not fix. */
  failure: TransientFailure | undefined;
}

/**
 * Retries a call after a timeout or a transport failure. If the tool may have run, the call is retried only
 * if the tool has `readOnlyHint` or `idempotentHint`. A tool's own error is never retried, nor is the proxy's
 * report that a server has restarted and lost its state.
 *
 * The caller gets the last failure, or the last in which the tool may have run. A client's connection that
 * has closed is not reopened. `McpServer` turns what a tool throws into an error result, so on a server only
 * `wrapHandler` lets this see the exception.
 *
 * @example
 * pipeline([retry({ attempts: 3 }), timeout({ ms: 10_000 })]).attach(client);
 */
export function retry(options: RetryOptions = {}): Middleware {
  const { attempts, delayMs } = { ...defaults, ...checkOptions("retry", options, optionRules) };

  /**
   * Retries after the `first` attempt has failed, for as long as that is safe, and returns the outcome to
   * report.
   */
  async function repeat(
    first: Promise<Outcome>,
    again: () => Promise<Outcome>,
    context: Context,
  ): Promise<Outcome> {
    let reported = await finishAttempt(first, context);
    let isSafe = false;
    for (let made = 1, latest = reported; latest.failure && made < attempts; made++) {
      // A retry would run on the restarted server, and the caller would never learn that the server's state
      // is gone.
      if (latest.failure.restart) break;
      isSafe ||= latest.failure.mayHaveRun && (await isSafeToRepeat(context));
      if (latest.failure.mayHaveRun && !isSafe) break;
      // The exponent is capped, because a `delayMs` of 0 times `Infinity` would be `NaN`.
      const pause = Math.min(delayMs * 2 ** Math.min(made - 1, 30), Math.max(delayMs, MAX_DELAY_MS));
      await wait(pause * (1 + Math.random() / 4), context.signal);
      explain(context, "the call was made again");
      latest = await finishAttempt(again(), context);
      // Once the tool may have run, a later failure that says "The tool did not run" would mislead the
      // caller, so it is never the one reported.
      if (latest.failure?.restart && reported.failure?.mayHaveRun)
        throw restartAfterAttempt(latest.failure.restart);
      if (latest.failure?.mayHaveRun !== false || !reported.failure?.mayHaveRun) reported = latest;
    }
    return reported.outcome;
  }

  return {
    name: "retry",
    phase: "attempt",
    callTool(call, next, context) {
      const first = next(call);
      const startRetrying = (): Promise<Outcome> => repeat(first, () => next(call), context);
      return first.then((outcome) => (failureInResult(outcome) ? startRetrying() : outcome), startRetrying);
    },
  };
}

/**
 * The error for a server restart that follows an attempt in which the tool may have run. It reports both
 * facts.
 */
function restartAfterAttempt(restart: string): RpcError {
  const message = `${restart}. The tool may have run before that; check its effects before calling it again.`;
  return new RpcError(INTERNAL_ERROR, message, { [REACHED_KEY]: true, [RESTARTED_KEY]: restart });
}

function finishAttempt(outcome: Promise<Outcome>, context: Context): Promise<FinishedAttempt> {
  return outcome.then(
    (result) => ({ outcome, failure: failureInResult(result) }),
    (error: unknown) => ({ outcome, failure: failureInError(error, context) }),
  );
}

/**
 * Whether the tool's annotations declare it read-only or idempotent. It is false if they can't be fetched in
 * time.
 * https://modelcontextprotocol.io/specification/2025-11-25/schema
 */
async function isSafeToRepeat(context: Context): Promise<boolean> {
  const hints = (await wait(LISTING_WAIT_MS, context.signal, context.tool()))?.annotations;
  return hints?.readOnlyHint === true || hints?.idempotentHint === true;
}
