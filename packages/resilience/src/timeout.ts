import type { Middleware, MiddlewareDescription, Rule } from "@toolpipe/core";
import { check } from "@toolpipe/core/internal";
import { callFailure, checkOptions } from "@toolpipe/core/kit";
import { inWords, milliseconds } from "./time.js";

export interface TimeoutOptions {
  /** How long a call may take. `Infinity` sets no limit. */
  ms: number;
}

const time = milliseconds(1);
const limit: Rule = {
  ...time,
  takes: `${time.takes}, or Infinity`,
  test: (value) => value === Infinity || time.test(value),
};
const optionRules = { ms: limit };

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
  check("timeout", 'option "ms"', ms, limit);
  const statement = `The call timed out after ${inWords(ms)}, and was cancelled.`;
  /** A signal costs more to make than all the rest of a call's stages, and one that hasn't aborted can serve again. */
  let spare: AbortController | undefined;

  return {
    name: "timeout",
    phase: "attempt",
    async callTool(call, next, context) {
      if (ms === Infinity) return next(call);
      const controller = spare ?? new AbortController();
      spare = undefined;
      const { signal } = controller;
      const timer = setTimeout(() => controller.abort(new DOMException(statement, "TimeoutError")), ms);
      try {
        return await next(call, { signal });
      } catch (error) {
        if (!signal.aborted) throw error;
        return callFailure(context, statement, { middleware: "timeout", cause: "timeout" });
      } finally {
        clearTimeout(timer);
        if (!signal.aborted) spare = controller;
      }
    },
  };
}
