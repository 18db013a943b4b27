import type { ServerResponse } from "node:http";
import { deferred } from "@toolpipe/core/internal";
import { Connection, LAST_WORDS_MS, type Parts } from "../connection.js";
import type { OnMessage } from "../upstream/upstream.js";
import { Rejection } from "./rejection.js";

/** A connection to the servers on behalf of HTTP clients. It ends when it has been idle for long, or its server is gone for good. */
export class Tenancy {
  readonly connection: Connection;
  /** Resolves when nothing of it is left running. */
  readonly ended: Promise<void>;
  isEnding = false;

  readonly #idle: NodeJS.Timeout;
  readonly #end = deferred();
  #openResponses = 0;
  #usedAt = performance.now();

  constructor(onMessage: OnMessage, parts: Parts, idleSeconds: number, sessionId?: string) {
    const onDown = (): void => {
      this.isEnding = true;
      setTimeout(() => this.end(), LAST_WORDS_MS);
    };
    this.connection = new Connection({ onMessage, onDown }, parts, sessionId);
    this.#idle = setTimeout(() => this.#openResponses === 0 && this.end(), idleSeconds * 1000).unref();
    this.ended = this.#end.promise.then(() => this.connection.close());
  }

  /** Since when it has had no request or stream open; `undefined` while it has one. */
  get idleSince(): number | undefined {
    return this.#openResponses === 0 ? this.#usedAt : undefined;
  }

  end(): Promise<void> {
    this.isEnding = true;
    clearTimeout(this.#idle);
    this.#end.resolve();
    return this.ended;
  }

  /** Keeps it from being idle for as long as this response is open. */
  hold(response: ServerResponse): void {
    if (response.destroyed) return;
    this.#openResponses++;
    response.on("close", () => {
      if (--this.#openResponses > 0 || this.isEnding) return;
      this.#usedAt = performance.now();
      this.#idle.refresh();
    });
  }
}

/**
 * Ends the longest idle tenancy if there are as many as the limit, or throws a `Rejection` if none is idle. Clients seldom
 * say that they leave, so most idle ones are of clients that have gone.
 */
export function makeRoom(holders: Iterable<{ tenancy: Tenancy }>, limit: number, what: string): void {
  const live = [...holders].map(({ tenancy }) => tenancy).filter(({ isEnding }) => !isEnding);
  if (live.length < limit) return;
  const longestIdle = live.reduce((a, b) => ((b.idleSince ?? Infinity) < (a.idleSince ?? Infinity) ? b : a));
  if (longestIdle.idleSince === undefined)
    throw new Rejection(
      503,
      `Too many ${what}: the limit is ${limit} ("http.maxSessions"), and none is idle`,
    );
  void longestIdle.end();
}
