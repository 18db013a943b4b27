/** Waits for a promise, but no longer than `ms`. Gives `undefined` if time ran out. */
export function within<T>(ms: number, promise: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), ms);
  });
  return Promise.race([promise, late]).finally(() => clearTimeout(timer));
}

const BACKOFF_MS = { first: 100, longest: 5000, forgottenAfter: 30_000 };

/** The pauses between attempts. They double, and start anew once an attempt has held for half a minute. */
export class Backoff {
  #failures = 0;
  #failedAt = -Infinity;

  /** How many attempts in a row have failed. */
  get failures(): number {
    return performance.now() - this.#failedAt > BACKOFF_MS.forgottenAfter ? 0 : this.#failures;
  }

  /** Counts a failure, and gives the milliseconds until the next attempt. */
  next(): number {
    const { failures } = this;
    [this.#failures, this.#failedAt] = [failures + 1, performance.now()];
    return Math.min(BACKOFF_MS.first * 2 ** failures, BACKOFF_MS.longest);
  }

  reset(): void {
    this.#failures = 0;
  }
}
