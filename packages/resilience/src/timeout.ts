import type { Middleware, MiddlewareDescription } from "@toolpipe/core";
import { check } from "@toolpipe/core/internal";
import { checkOptions } from "@toolpipe/core/kit";
import { stoppable } from "./stoppable.js";
import { formatDuration, timeLimit } from "./time.js";

export interface TimeoutOptions {
  /** How long a call may take, in milliseconds. Progress doesn't extend it. `Infinity` sets no limit. */
  ms: number;
}

const optionRules = { ms: timeLimit };

/** The name and option rules by which the proxy offers this middleware, as in `--use timeout`. */
export const timeoutDescription: MiddlewareDescription = { name: "timeout", options: optionRules };

/**
 * Cancels a call that takes too long, and returns an error result that says whether the tool may have run.
 * For programs, its `_meta["toolpipe/failure"]` has `cause: "timeout"` and `toolRan`. A tool that ignores the
 * cancellation keeps running, and a task is timed only until its handle arrives.
 *
 * Inside `retry` it limits each attempt. Outside `retry` it limits all attempts together.
 *
 * @example
 * pipeline([retry({ attempts: 3 }), timeout({ ms: 10_000 })]).attach(client);
 */
export function timeout(options: TimeoutOptions): Middleware {
  const { ms } = checkOptions("timeout", options, optionRules);
  // `checkOptions` accepts a missing option, but this one is required.
  check("timeout", 'option "ms"', ms, timeLimit);
  const statement = `The call timed out after ${formatDuration(ms)}, and was cancelled.`;

  return {
    name: "timeout",
    phase: "attempt",
    callTool(call, next, context) {
      if (ms === Infinity) return next(call);
      const timer = setTimeout(() => running.stop(statement, "timeout"), ms);
      const running = stoppable(call, next, context, "timeout", () => clearTimeout(timer));
      return running.outcome;
    },
  };
}
