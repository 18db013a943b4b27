import { MAX_DELAY_MS } from "../basics/async.js";

interface QueuedSlotRequest {
  caller: unknown;
  start(): void;
}

/**
 * A semaphore that shares its slots fairly between callers, for the worker pool. With a single queue, a
 * caller with many slow jobs would make everyone else wait for all of them. So some slots are reserved for
 * callers who hold none, and a freed slot goes to the waiting caller who holds the fewest.
 */
export class FairSemaphore {
  readonly #usual: number;
  readonly #most: number;
  readonly #held = new Map<unknown, number>();
  readonly #waiting = new Set<QueuedSlotRequest>();
  #taken = 0;

  /**
   * Any caller gets a slot while fewer than `usual` are taken. A caller who holds none gets one while fewer
   * than `most` are.
   */
  constructor(usual: number, most: number) {
    this.#usual = usual;
    this.#most = most;
  }

  /**
   * Waits for a slot. Resolves with `false` on a timeout or an abort. After `true`, the caller has to
   * `release` the slot.
   */
  take(caller: unknown, maxWaitMs: number, signal: AbortSignal): Promise<boolean> {
    return new Promise((resolve) => {
      const settle = (hasSlot: boolean): void => {
        this.#waiting.delete(waiting);
        clearTimeout(timer);
        signal.removeEventListener("abort", giveUp);
        resolve(hasSlot);
      };
      const giveUp = (): void => settle(false);
      const waiting = { caller, start: () => settle(true) };
      const timer = setTimeout(giveUp, Math.min(maxWaitMs, MAX_DELAY_MS));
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
    let [next, fewest]: [QueuedSlotRequest | undefined, number] = [undefined, Infinity];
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
