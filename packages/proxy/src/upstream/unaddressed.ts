import { METHOD_NOT_FOUND } from "@toolpipe/core/jsonrpc";
import type { Failure } from "./failure.js";

/** How long a request may still be answered when the error could as well be a reply to a notification. */
const BENEFIT_OF_DOUBT_MS = 500;

/**
 * Finds the requests that errors and unreadable answers with no id were meant for, where all answers share one stream. They are
 * those that are left when the other requests of that time have been answered.
 */
export class UnaddressedErrors<Call> {
  readonly #onFound: (call: Call, error: Failure) => void;
  readonly #suspects = new Set<Call>();
  #errors: Failure[] = [];
  #isInDoubt = false;
  /** Whether a notification has been sent since the last answer. Some servers reply to those with such an error. */
  followsNotification = false;

  constructor(onFound: (call: Call, error: Failure) => void) {
    this.#onFound = onFound;
  }

  add(error: Failure, pending: Call[]): void {
    if (this.followsNotification && error.code === METHOD_NOT_FOUND) return;
    this.#errors.push(error);
    for (const call of pending) this.#suspects.add(call);
    if (this.followsNotification && !this.#isInDoubt) {
      this.#isInDoubt = true;
      setTimeout(() => {
        this.#isInDoubt = false;
        this.#conclude();
      }, BENEFIT_OF_DOUBT_MS).unref();
    }
    this.#conclude();
  }

  /** A request that ends without an answer may have been the one. */
  noteEnd(call: Call, { isAnswered }: { isAnswered: boolean }): void {
    if (isAnswered) this.followsNotification = false;
    if (!this.#suspects.delete(call)) return;
    if (!isAnswered) this.#errors.pop();
    this.#conclude();
  }

  #conclude(): void {
    if (this.#errors.length === 0) this.#suspects.clear();
    if (this.#isInDoubt || this.#suspects.size > this.#errors.length) return;
    const [calls, errors] = [[...this.#suspects], this.#errors];
    this.#suspects.clear();
    this.#errors = [];
    for (const [index, call] of calls.entries()) this.#onFound(call, errors[index] as Failure);
  }
}
