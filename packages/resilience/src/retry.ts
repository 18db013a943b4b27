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
import { type Setback, setbackIn, setbackOf } from "./setbacks.js";
import { milliseconds, wait } from "./time.js";

export interface RetryOptions {
  /** How often a call is made at most, the first time included. 3. */
  attempts?: number;
  /** The first pause. Each is twice the one before, up to ten seconds, and up to a quarter longer by chance. 200. */
  delayMs?: number;
}

const defaults = { attempts: 3, delayMs: 200 } satisfies RetryOptions;
const optionRules = { attempts: atLeast(1), delayMs: milliseconds(0) };

export const retryDescription: MiddlewareDescription = { name: "retry", options: optionRules };

const MAX_DELAY_MS = 10_000;
/** A server that didn't answer a call may not answer a listing either. */
const LISTING_WAIT_MS = 2000;

/** One attempt that has ended. */
interface Attempt {
  outcome: Promise<Outcome>;
  setback: Setback | undefined;
}

/**
 * Makes a call again after a timeout or a transport's failure, if it can't have run or its tool says that it is
 * read-only or idempotent.
 *
 * @example
 * pipeline([retry({ attempts: 3 }), timeout({ ms: 10_000 })]).attach(client);
 */
export function retry(options: RetryOptions = {}): Middleware {
  const { attempts, delayMs } = { ...defaults, ...checkOptions("retry", options, optionRules) };

  async function repeat(
    first: Promise<Outcome>,
    again: () => Promise<Outcome>,
    context: Context,
  ): Promise<Outcome> {
    let told = await endOf(first, context);
    let isSafe = false;
    for (let made = 1, latest = told; latest.setback && made < attempts; made++) {
      // Another attempt would run on the new process, and its caller would never learn that the old one's state is gone.
      if (latest.setback.restart) break;
      isSafe ||= latest.setback.mayHaveRun && (await isSafeToRepeat(context));
      if (latest.setback.mayHaveRun && !isSafe) break;
      const pause = Math.min(delayMs * 2 ** Math.min(made - 1, 30), Math.max(delayMs, MAX_DELAY_MS));
      await wait(pause * (1 + Math.random() / 4), context.signal);
      explain(context, "the call was made again");
      latest = await endOf(again(), context);
      // "The tool did not run" would be false after an attempt in which it may have.
      if (latest.setback?.restart && told.setback?.mayHaveRun)
        throw restartAfterAttempt(latest.setback.restart);
      if (latest.setback?.mayHaveRun !== false || !told.setback?.mayHaveRun) told = latest;
    }
    return told.outcome;
  }

  return {
    name: "retry",
    phase: "attempt",
    callTool(call, next, context) {
      const first = next(call);
      const goOn = (): Promise<Outcome> => repeat(first, () => next(call), context);
      return first.then((answer) => (setbackIn(answer) ? goOn() : answer), goOn);
    },
  };
}

function restartAfterAttempt(restart: string): RpcError {
  const message = `${restart}. The tool may have run before that; check its effects before calling it again.`;
  return new RpcError(INTERNAL_ERROR, message, { [REACHED_KEY]: true, [RESTARTED_KEY]: restart });
}

function endOf(outcome: Promise<Outcome>, context: Context): Promise<Attempt> {
  return outcome.then(
    (answer) => ({ outcome, setback: setbackIn(answer) }),
    (error: unknown) => ({ outcome, setback: setbackOf(error, context) }),
  );
}

async function isSafeToRepeat(context: Context): Promise<boolean> {
  const hints = (await wait(LISTING_WAIT_MS, context.signal, context.tool()))?.annotations;
  return hints?.readOnlyHint === true || hints?.idempotentHint === true;
}
