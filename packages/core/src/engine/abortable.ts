import { ignore } from "../basics/async.js";
import type { Awaitable } from "../contract/middleware.js";

/**
 * The abort state of a request or of one attempt at a call. It is a cheaper form of `AbortController`, and it
 * also keeps an abort from causing unhandled rejections.
 */
export class Abortable {
  /** Set by `abort`. */
  aborted: { reason: unknown } | undefined;
  #controller: AbortController | undefined;
  #listeners: ((reason: unknown) => void)[] | undefined;
  #promises: Promise<unknown>[] | undefined;

  /** The signal is made on first use, since an `AbortController` costs more than running a whole pipeline. */
  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.aborted) this.#controller.abort(this.aborted.reason);
    return this.#controller.signal;
  }

  /**
   * Turns on `track`. Call it before starting work that can be aborted. Other work skips that bookkeeping.
   */
  makeAbortable(): void {
    this.#promises = [];
  }

  abort(reason: unknown): void {
    if (this.aborted) return;
    this.aborted = { reason };
    for (const promise of this.#promises ?? []) promise.catch(ignore);
    this.#controller?.abort(reason);
    for (const listener of this.#listeners ?? []) listener(reason);
  }

  onAbort(listener: (reason: unknown) => void): void {
    if (this.aborted) listener(this.aborted.reason);
    else if (!this.#listeners?.push(listener)) this.#listeners = [listener];
  }

  /**
   * Registers a promise that a stage may never await, so that its rejection on abort doesn't count as
   * unhandled.
   */
  track<T>(promise: Promise<T>): Promise<T> {
    if (this.aborted) promise.catch(ignore);
    else this.#promises?.push(promise);
    return promise;
  }

  /** Settles as `answer` does, or rejects with the abort's reason if the abort comes first. */
  race<T>(answer: Awaitable<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      Promise.resolve(answer).then(resolve, reject);
      this.onAbort(reject);
    });
  }
}

/**
 * Runs `work` as one attempt, which rejects at once when either `signal` or the enclosing request or attempt
 * is aborted.
 */
export function runAttempt<T>(
  enclosing: Abortable,
  signal: AbortSignal,
  work: (attempt: Abortable) => Promise<T>,
): Promise<T> {
  const attempt = new Abortable();
  attempt.makeAbortable();
  const onSignal = (): void => attempt.abort(signal.reason);
  if (signal.aborted) onSignal();
  enclosing.onAbort((reason) => attempt.abort(reason));
  // A stage that aborts an attempt seldom still awaits it, so this promise is tracked too.
  return attempt.track(
    new Promise<T>((resolve, reject) => {
      const fail = (reason: unknown): void => {
        signal.removeEventListener("abort", onSignal);
        reject(reason);
      };
      signal.addEventListener("abort", onSignal);
      attempt.onAbort(fail);
      work(attempt).then((value) => {
        signal.removeEventListener("abort", onSignal);
        resolve(value);
      }, fail);
    }),
  );
}
