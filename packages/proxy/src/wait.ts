/** Waits for a promise for at most `ms` milliseconds. Resolves to `undefined` if the time runs out. */
export function within<T>(ms: number, promise: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), ms);
  });
  return Promise.race([promise, late]).finally(() => clearTimeout(timer));
}

const BACKOFF_MS = { first: 100, longest: 5000, forgottenAfter: 30_000 };

/**
 * Exponential back-off: the pause between attempts doubles from 0.1 s up to 5 s, and starts again after 30 s
 * with no failure.
 */
export class Backoff {
  #failures = 0;
  #failedAt = -Infinity;

  /** How many attempts in a row have failed. */
  get failures(): number {
    return performance.now() - this.#failedAt > BACKOFF_MS.forgottenAfter ? 0 : this.#failures;
  }

  /** Counts a failure, and returns how many milliseconds to wait before the next attempt. */
  next(): number {
    const { failures } = this;
    [this.#failures, this.#failedAt] = [failures + 1, performance.now()];
    return Math.min(BACKOFF_MS.first * 2 ** failures, BACKOFF_MS.longest);
  }

  reset(): void {
    this.#failures = 0;
  }
}
