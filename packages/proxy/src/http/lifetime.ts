import type { ServerResponse } from "node:http";
import { deferred } from "@toolpipe/core/internal";
import { type ConnectionSetup, ERROR_DELIVERY_MS, RelayConnection } from "../connection.js";
import type { OnMessage } from "../upstream/upstream.js";
import { Rejection } from "./rejection.js";

/**
 * Owns the `RelayConnection` of an HTTP session or a stateless caller, and decides when it ends. HTTP has no
 * lasting socket whose closing would signal that. So the connection is closed on request, after an idle
 * timeout, or when its server is gone for good.
 */
export class ConnectionLifetime {
  readonly connection: RelayConnection;
  /** Resolves when the connection is closed and its servers have stopped. */
  readonly ended: Promise<void>;
  isEnding = false;

  readonly #idle: NodeJS.Timeout;
  readonly #end = deferred();
  #openResponses = 0;
  #usedAt = performance.now();

  constructor(onMessage: OnMessage, setup: ConnectionSetup, idleSeconds: number, sessionId?: string) {
    const onDown = (): void => {
      this.isEnding = true;
      setTimeout(() => this.end(), ERROR_DELIVERY_MS);
    };
    this.connection = new RelayConnection({ onMessage, onDown }, setup, sessionId);
    this.#idle = setTimeout(() => this.#openResponses === 0 && this.end(), idleSeconds * 1000).unref();
    this.ended = this.#end.promise.then(() => this.connection.close());
  }

  /** When the last request or stream closed, or `undefined` while one is open. */
  get idleSince(): number | undefined {
    return this.#openResponses === 0 ? this.#usedAt : undefined;
  }

  end(): Promise<void> {
    this.isEnding = true;
    clearTimeout(this.#idle);
    this.#end.resolve();
    return this.ended;
  }

  /** Keeps the connection from counting as idle while this response is open. */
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
 * Makes room for one more connection. At the limit, it ends the one that has been idle longest, or throws a
 * `Rejection` if none is idle. Clients seldom end their sessions, so most idle connections belong to clients
 * that have gone. `what` names the connections in the error.
 */
export function makeRoom(
  holders: Iterable<{ lifetime: ConnectionLifetime }>,
  limit: number,
  what: string,
): void {
  const live = [...holders].map(({ lifetime }) => lifetime).filter(({ isEnding }) => !isEnding);
  if (live.length < limit) return;
  const longestIdle = live.reduce((a, b) => ((b.idleSince ?? Infinity) < (a.idleSince ?? Infinity) ? b : a));
  if (longestIdle.idleSince === undefined)
    throw new Rejection(
      503,
      `Too many ${what}: the limit is ${limit} ("http.maxSessions"), and none is idle`,
    );
  void longestIdle.end();
}
