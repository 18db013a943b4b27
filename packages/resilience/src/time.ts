// Helpers for durations: rules that validate options in milliseconds, formatting for messages, and waiting.

import type { Rule } from "@toolpipe/core";
import { deferred, MAX_DELAY_MS } from "@toolpipe/core/internal";

/** The rule for an option in milliseconds, from `least` up to the longest delay that `setTimeout` takes. */
export function milliseconds(least: number): Rule {
  return {
    takes: `a whole number of milliseconds from ${least} to ${MAX_DELAY_MS}`,
    test: (value) =>
      Number.isInteger(value) && (value as number) >= least && (value as number) <= MAX_DELAY_MS,
    schema: { type: "integer", minimum: least, maximum: MAX_DELAY_MS },
  };
}

const time = milliseconds(1);

/** The rule for a time limit in milliseconds, where `Infinity` means no limit. */
export const timeLimit: Rule = {
  ...time,
  takes: `${time.takes}, or Infinity`,
  test: (value) => value === Infinity || time.test(value),
};

/**
 * Formats a duration for a message, as in "20 ms" or "1.5 s". It rounds up, so that a model that is told to
 * wait that long has waited enough.
 */
export function formatDuration(ms: number): string {
  return ms < 1000 ? `${Math.ceil(ms)} ms` : `${Math.ceil(ms / 100) / 10} s`;
}

/**
 * Resolves to `undefined` after `ms`, or settles like `early` if that settles sooner. Rejects if the signal
 * aborts first.
 */
export async function wait<T>(ms: number, signal: AbortSignal, early?: Promise<T>): Promise<T | undefined> {
  signal.throwIfAborted();
  const { promise, resolve, reject } = deferred<T | undefined>();
  const timer = setTimeout(() => resolve(undefined), ms);
  const onAbort = (): void => reject(signal.reason);
  signal.addEventListener("abort", onAbort);
  early?.then(resolve, reject);
  return promise.finally(() => {
    clearTimeout(timer);
    signal.removeEventListener("abort", onAbort);
  });
}
