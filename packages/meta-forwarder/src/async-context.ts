/** A value that follows the work started while it is set. */
export interface AsyncContext<T> {
  getStore(): T | undefined;
  run<Result>(value: T, work: () => Result): Result;
}

/** The web has no async context. Some edge runtimes have Node's as a global; without it, nothing is carried. */
export function createAsyncContext<T>(): AsyncContext<T> {
  const { AsyncLocalStorage } = globalThis as { AsyncLocalStorage?: new () => AsyncContext<T> };
  return AsyncLocalStorage
    ? new AsyncLocalStorage()
    : { getStore: () => undefined, run: (_, work) => work() };
}
