// This folder obtains and renews the tokens for remote servers that use OAuth or another token source. All
// sessions share a server's token, and requests that are refused together share one renewal. Separate
// renewals would each spend the same refresh token, or start several logins.
// https://modelcontextprotocol.io/specification/2025-11-25/basic/authorization

import { within } from "../wait.js";
import { issuerFetch } from "./issuer.js";
import { type Challenge, LoginError, type TokenSource } from "./provider.js";

/**
 * How long a request waits for a new token. The renewal itself is not aborted, since its response may contain
 * the only valid refresh token.
 */
const RENEWAL_WAIT_SECONDS = 15;
const TOKEN_POLL_MS = 500;

/** One remote server's token, shared by all of its sessions. */
export class Credentials {
  readonly #source: TokenSource;
  /** The renewals in progress, by the HTTP status (401 or 403) that caused each. */
  readonly #renewals = new Map<number, Promise<true>>();
  #refusedToken: string | undefined;

  constructor(source: TokenSource) {
    this.#source = source;
  }

  get advice(): string | undefined {
    return this.#source.advice;
  }

  get listsLogin(): boolean {
    return !!this.#source.listsLogin?.();
  }

  async token(): Promise<string | undefined> {
    const token = await this.#source.token();
    // `Headers` would reject such a token with an error message that contains it.
    if (token && /[^ -~]/.test(token))
      throw new LoginError("its token has a character that HTTP can't carry");
    return token || undefined;
  }

  /**
   * Returns the token to try in place of a refused one. Requests that are refused together share one renewal.
   */
  async renew(challenge: Omit<Challenge, "fetchFn">): Promise<string | undefined> {
    const { status } = challenge.response;
    this.#refusedToken = challenge.token;
    const renewal =
      this.#renewals.get(status) ?? this.#runRenewal(challenge).finally(() => this.#renewals.delete(status));
    this.#renewals.set(status, renewal);
    if (await within(RENEWAL_WAIT_SECONDS * 1000, renewal)) return this.token();
    const advice = this.advice ? `, or ${this.advice}` : "";
    throw new LoginError(
      `the authorisation server has given no new token in ${RENEWAL_WAIT_SECONDS} seconds; try again later${advice}`,
    );
  }

  /**
   * Polls for a token other than the last refused one, and calls `listener` once when there is one. Returns a
   * function that stops the polling.
   */
  onNextToken(listener: () => void): () => void {
    let isOver = false;
    const stop = (): void => {
      isOver = true;
      clearInterval(timer);
    };
    const timer = setInterval(async () => {
      const token = await this.token().catch(() => undefined);
      if (isOver || token === undefined || token === this.#refusedToken) return;
      stop();
      listener();
    }, TOKEN_POLL_MS).unref();
    return stop;
  }

  /** Resolves when no renewal is in progress, or after three seconds. */
  async settle(): Promise<void> {
    await within(3000, Promise.allSettled(this.#renewals.values()));
  }

  /** Resolves to `true`, so that `renew` can distinguish a finished renewal from a timeout. */
  async #runRenewal(challenge: Omit<Challenge, "fetchFn">): Promise<true> {
    // The token may already have been renewed for another request, whose refusal arrived earlier.
    const current = await this.token();
    if (current === undefined || current === challenge.token)
      await this.#source.onUnauthorized?.({ ...challenge, fetchFn: issuerFetch });
    return true;
  }
}
