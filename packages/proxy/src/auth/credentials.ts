import { within } from "../wait.js";
import { issuerFetch } from "./issuer.js";
import { type Challenge, LoginError, type TokenSource } from "./provider.js";

/** How long a request waits for a new token. The renewal goes on, since its answer may hold the only good refresh token. */
const PATIENCE_SECONDS = 15;
const WATCH_MS = 500;

/** One server's token, for all of its sessions. */
export class Credentials {
  readonly #source: TokenSource;
  /** The renewals that are under way, by the status that led to each. */
  readonly #renewals = new Map<number, Promise<true>>();
  #refused: string | undefined;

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
    // The error of `Headers` would repeat it.
    if (token && /[^ -~]/.test(token))
      throw new LoginError("its token has a character that HTTP can't carry");
    return token || undefined;
  }

  /** The token to try in place of one that was refused. Requests that are refused together share one renewal. */
  async renew(challenge: Omit<Challenge, "fetchFn">): Promise<string | undefined> {
    const { status } = challenge.response;
    this.#refused = challenge.token;
    const renewal =
      this.#renewals.get(status) ?? this.#start(challenge).finally(() => this.#renewals.delete(status));
    this.#renewals.set(status, renewal);
    if (await within(PATIENCE_SECONDS * 1000, renewal)) return this.token();
    const advice = this.advice ? `, or ${this.advice}` : "";
    throw new LoginError(
      `the authorisation server has given no new token in ${PATIENCE_SECONDS} seconds; try again later${advice}`,
    );
  }

  /** Calls back once, when there is another token than the last that was refused. Gives a function that ends the watch. */
  onNextToken(listener: () => void): () => void {
    let isOver = false;
    const stop = (): void => {
      isOver = true;
      clearInterval(timer);
    };
    const timer = setInterval(async () => {
      const token = await this.token().catch(() => undefined);
      if (isOver || token === undefined || token === this.#refused) return;
      stop();
      listener();
    }, WATCH_MS).unref();
    return stop;
  }

  /** Resolves when no renewal is under way, or after a few seconds. */
  async settle(): Promise<void> {
    await within(3000, Promise.allSettled(this.#renewals.values()));
  }

  async #start(challenge: Omit<Challenge, "fetchFn">): Promise<true> {
    // A refusal may arrive after another request's has been dealt with.
    const current = await this.token();
    if (current === undefined || current === challenge.token)
      await this.#source.onUnauthorized?.({ ...challenge, fetchFn: issuerFetch });
    return true;
  }
}
