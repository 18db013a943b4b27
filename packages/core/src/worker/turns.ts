import { MAX_DELAY_MS } from "../basics/async.js";

interface Waiting {
  caller: unknown;
  start(): void;
}

/**
 * Shares places between callers. In one queue, a caller with many slow jobs would make everyone else wait for all of
 * them. So some places are only for callers who have none, and a place that comes free goes to whoever has the fewest.
 */
export class Turns {
  readonly #usual: number;
  readonly #most: number;
  readonly #held = new Map<unknown, number>();
  readonly #waiting = new Set<Waiting>();
  #taken = 0;

  /** Any caller gets a place while fewer than `usual` are taken, and one who has none while fewer than `most` are. */
  constructor(usual: number, most: number) {
    this.#usual = usual;
    this.#most = most;
  }

  /** Whether the caller got a place in time. If so, it has to `release` it. */
  take(caller: unknown, patienceMs: number, signal: AbortSignal): Promise<boolean> {
    return new Promise((resolve) => {
      const settle = (hasPlace: boolean): void => {
        this.#waiting.delete(waiting);
        clearTimeout(timer);
        signal.removeEventListener("abort", giveUp);
        resolve(hasPlace);
      };
      const giveUp = (): void => settle(false);
      const waiting = { caller, start: () => settle(true) };
      const timer = setTimeout(giveUp, Math.min(patienceMs, MAX_DELAY_MS));
      signal.addEventListener("abort", giveUp);
      this.#waiting.add(waiting);
      this.#startNext();
    });
  }

  release(caller: unknown): void {
    this.#count(caller, -1);
    this.#startNext();
  }

  #startNext(): void {
    let [next, fewest]: [Waiting | undefined, number] = [undefined, Infinity];
    for (const waiting of this.#waiting) {
      const held = this.#held.get(waiting.caller) ?? 0;
      if (held < fewest) [next, fewest] = [waiting, held];
    }
    if (!next || this.#taken >= (fewest === 0 ? this.#most : this.#usual)) return;
    this.#count(next.caller, 1);
    next.start();
  }

  #count(caller: unknown, change: number): void {
    const held = (this.#held.get(caller) ?? 0) + change;
    if (held > 0) this.#held.set(caller, held);
    else this.#held.delete(caller);
    this.#taken += change;
  }
}
