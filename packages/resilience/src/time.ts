import type { Rule } from "@toolpipe/core";
import { deferred, MAX_DELAY_MS } from "@toolpipe/core/internal";

export function milliseconds(least: number): Rule {
  return {
    takes: `a whole number of milliseconds from ${least} to ${MAX_DELAY_MS}`,
    test: (value) =>
      Number.isInteger(value) && (value as number) >= least && (value as number) <= MAX_DELAY_MS,
    schema: { type: "integer", minimum: least, maximum: MAX_DELAY_MS },
  };
}

const time = milliseconds(1);

export const timeLimit: Rule = {
  ...time,
  takes: `${time.takes}, or Infinity`,
  test: (value) => value === Infinity || time.test(value),
};

/** A time as a model reads it. It is rounded up, so that one who waits that long has waited enough. */
export function inWords(ms: number): string {
  return ms < 1000 ? `${Math.ceil(ms)} ms` : `${Math.ceil(ms / 100) / 10} s`;
}

/** Resolves after a time, or as soon as `early` does. It rejects if the signal aborts first. */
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
