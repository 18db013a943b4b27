import type { Middleware, MiddlewareDescription } from "@toolpipe/core";
import { check } from "@toolpipe/core/internal";
import { checkOptions } from "@toolpipe/core/kit";
import { stoppable } from "./stoppable.js";
import { inWords, timeLimit } from "./time.js";

export interface TimeoutOptions {
  /** How long a call may take. `Infinity` sets no limit. */
  ms: number;
}

const optionRules = { ms: timeLimit };

export const timeoutDescription: MiddlewareDescription = { name: "timeout", options: optionRules };

/**
 * Aborts a call that takes too long, and answers with an error that says whether the tool may have run. Inside `retry`
 * it limits each attempt, and outside all of them together.
 *
 * @example
 * pipeline([retry({ attempts: 3 }), timeout({ ms: 10_000 })]).attach(client);
 */
export function timeout(options: TimeoutOptions): Middleware {
  const { ms } = checkOptions("timeout", options, optionRules);
  check("timeout", 'option "ms"', ms, timeLimit);
  const statement = `The call timed out after ${inWords(ms)}, and was cancelled.`;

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
