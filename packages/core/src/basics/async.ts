// This folder has small helpers that know nothing of MCP. This file has those for values that may or may not
// be promises. They let synchronous hooks stay synchronous, so that a call doesn't pay for a promise in every
// middleware.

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

/** Like `then`, but calls `next` synchronously if the value is not a promise. */
export function andThen<T, Next>(value: Awaitable<T>, next: (value: T) => Awaitable<Next>): Awaitable<Next> {
  return isPromise(value) ? value.then(next) : next(value);
}

/** Like `catch`, for work that may throw or reject. Synchronous work stays synchronous. */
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

/**
 * Runs `work`, and turns a throw into a rejected promise. Unlike an async function, it adds no promise on
 * success.
 */
export function rejectOnThrow<T>(work: () => Awaitable<T>): Awaitable<T> {
  try {
    return work();
  } catch (error) {
    return Promise.reject(error);
  }
}

/** A rejection handler that discards the error, so that it doesn't count as unhandled. */
export function ignore(): void {}

/** The longest delay that a timer accepts, about 24 days. With a longer delay it fires at once. */
export const MAX_DELAY_MS = 2 ** 31 - 1;
