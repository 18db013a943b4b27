import type { ServerResponse } from "node:http";
import { Connection, type Front, type Parts } from "../proxy/connection.js";
import { deferred } from "../wait.js";
import type { Exchange } from "./exchange.js";
import { writeResponse } from "./exchange.js";

/** How long the errors for a dead server's calls have to get out before their streams are closed. */
const LAST_WORDS_MS = 100;

/** A connection to the server on behalf of HTTP clients. It ends when it is idle, or when its server does. */
export class Tenancy {
  readonly connection: Connection;
  /** Resolves when nothing of it is left running. */
  readonly ended: Promise<void>;
  isEnding = false;

  readonly #idle: NodeJS.Timeout;
  readonly #end = deferred();
  #busy = 0;
  #slowClients = 0;
  #room: ReturnType<typeof deferred<void>> | undefined;

  constructor(send: Front["send"], parts: Parts, idleSeconds: number, session?: string) {
    const front: Front = {
      send,
      onCongestion: (congested) => {
        if (!congested) this.#room?.resolve();
        this.#room = congested ? (this.#room ?? deferred()) : undefined;
      },
      onDown: () => {
        this.isEnding = true;
        setTimeout(() => this.end(), LAST_WORDS_MS);
      },
    };
    this.connection = new Connection(front, parts, session);
    this.#idle = setTimeout(() => this.#busy === 0 && this.end(), idleSeconds * 1000);
    this.ended = this.#end.promise.then(() => this.connection.close());
  }

  /** Set while the server is behind with its reading. No more requests are to be read until then. */
  get room(): Promise<void> | undefined {
    return this.#room?.promise;
  }

  end(): Promise<void> {
    this.isEnding = true;
    clearTimeout(this.#idle);
    this.#end.resolve();
    return this.ended;
  }

  /** Keeps it from being idle for as long as this response is open. */
  hold({ response }: Exchange): void {
    if (response.destroyed) return;
    this.#busy++;
    response.on("close", () => {
      if (--this.#busy === 0 && !this.isEnding) this.#idle.refresh();
    });
  }

  write(answer: Response, response: ServerResponse): Promise<void> {
    return writeResponse(answer, response, (congested) => {
      this.#slowClients += congested ? 1 : -1;
      this.connection.pause(this.#slowClients > 0);
    });
  }
}
