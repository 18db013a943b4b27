import { ignore } from "../basics/async.js";
import type { Awaitable } from "../contract/middleware.js";

/** Work that can be aborted: a request, or one attempt at the rest of a call. */
export class Abortable {
  /** Set by `abort`. */
  aborted: { reason: unknown } | undefined;
  #controller: AbortController | undefined;
  #listeners: ((reason: unknown) => void)[] | undefined;
  #promises: Promise<unknown>[] | undefined;

  /** Made on first use: a controller costs more than a whole pipeline of stages. */
  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.aborted) this.#controller.abort(this.aborted.reason);
    return this.#controller.signal;
  }

  /** To be called before work that may be aborted starts. Work that nobody can abort has less to keep track of. */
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

  /** Notes a promise that a stage may have walked away from, so that an abort can't go unhandled there. */
  track<T>(promise: Promise<T>): Promise<T> {
    if (this.aborted) promise.catch(ignore);
    else this.#promises?.push(promise);
    return promise;
  }

  /** An answer, or the reason for the abort if that comes first. */
  race<T>(answer: Awaitable<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      Promise.resolve(answer).then(resolve, reject);
      this.onAbort(reject);
    });
  }
}

/** Runs `work` as an attempt that ends with a signal or with the work around it. Either rejects at once. */
export function runAttempt<T>(
  around: Abortable,
  signal: AbortSignal,
  work: (attempt: Abortable) => Promise<T>,
): Promise<T> {
  const attempt = new Abortable();
  attempt.makeAbortable();
  const onSignal = (): void => attempt.abort(signal.reason);
  if (signal.aborted) onSignal();
  around.onAbort((reason) => attempt.abort(reason));
  // The stage that aborts an attempt has seldom any more use for it, so this promise is tracked too.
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
