import { METHOD_NOT_FOUND } from "@toolpipe/core/jsonrpc";
import type { UpstreamFailure } from "./failure.js";

/**
 * How long the pending requests may still get their responses, if the error could also be a server's reply to
 * a notification.
 */
const GRACE_MS = 500;

/**
 * Matches errors and unreadable responses that have no id to their requests, on a transport where all
 * responses share one stream. It works by elimination: of the requests that were pending when an error
 * arrived, those that remain after the others got their responses are the ones that failed.
 */
export class MissingIdErrors<C> {
  readonly #onFound: (call: C, error: UpstreamFailure) => void;
  readonly #candidates = new Set<C>();
  #errors: UpstreamFailure[] = [];
  #isInDoubt = false;
  /**
   * Whether a notification has been sent since the last response. Some servers reply to a notification with
   * an error that has no id.
   */
  followsNotification = false;

  constructor(onFound: (call: C, error: UpstreamFailure) => void) {
    this.#onFound = onFound;
  }

  add(error: UpstreamFailure, pending: C[]): void {
    // After a notification, "method not found" is taken to be the server's reply to that notification.
    if (this.followsNotification && error.code === METHOD_NOT_FOUND) return;
    this.#errors.push(error);
    for (const call of pending) this.#candidates.add(call);
    if (this.followsNotification && !this.#isInDoubt) {
      this.#isInDoubt = true;
      setTimeout(() => {
        this.#isInDoubt = false;
        this.#matchErrors();
      }, GRACE_MS).unref();
    }
    this.#matchErrors();
  }

  /**
   * Call this when a request ends. If it ends with no response, for example by cancellation, one of the
   * errors may have been meant for it, so one is discarded.
   */
  noteEnd(call: C, { isAnswered }: { isAnswered: boolean }): void {
    if (isAnswered) this.followsNotification = false;
    if (!this.#candidates.delete(call)) return;
    if (!isAnswered) this.#errors.pop();
    this.#matchErrors();
  }

  /** Fails the remaining candidates, once there are no more of them than there are errors. */
  #matchErrors(): void {
    if (this.#errors.length === 0) this.#candidates.clear();
    if (this.#isInDoubt || this.#candidates.size > this.#errors.length) return;
    const [calls, errors] = [[...this.#candidates], this.#errors];
    this.#candidates.clear();
    this.#errors = [];
    for (const [index, call] of calls.entries()) this.#onFound(call, errors[index] as UpstreamFailure);
  }
}
