import type { Awaitable } from "../contract/middleware.js";

export function isPromise<T>(value: Awaitable<T>): value is Promise<T> {
  return typeof (value as Promise<T> | undefined)?.then === "function";
}

export interface Deferred<T = void> {
  promise: Promise<T>;
  resolve(value: T): void;
  reject(reason: unknown): void;
}

/** `Promise.withResolvers`, which Node 20 lacks. */
export function deferred<T = void>(): Deferred<T> {
  const parts = {} as Deferred<T>;
  parts.promise = new Promise((resolve, reject) => {
    parts.resolve = resolve;
    parts.reject = reject;
  });
  return parts;
}

/** `then`, but a value that is there already costs no promise. */
export function andThen<T, Next>(value: Awaitable<T>, next: (value: T) => Awaitable<Next>): Awaitable<Next> {
  return isPromise(value) ? value.then(next) : next(value);
}

/** `catch`, for work that may throw or reject. A value that is there already costs no promise. */
export function orElse<T>(
  work: () => Awaitable<T>,
  onFailure: (error: unknown) => Awaitable<T>,
): Awaitable<T> {
  try {
    const value = work();
    return isPromise(value) ? value.then(undefined, onFailure) : value;
  } catch (error) {
    return onFailure(error);
  }
}

/** What `work` gives, with a throw as a rejection. Unlike an async function, it adds no promise of its own. */
export function rejectOnThrow<T>(work: () => Awaitable<T>): Awaitable<T> {
  try {
    return work();
  } catch (error) {
    return Promise.reject(error);
  }
}

/** Handles a rejection that nobody is to hear of. */
export function ignore(): void {}

/** The longest delay that a timer takes, some 24 days. With a longer one it fires at once. */
export const MAX_DELAY_MS = 2 ** 31 - 1;
