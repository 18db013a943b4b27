import type { Pipeline, RequestContext } from "@toolpipe/core";
import { callerOfIn, plainOwnerBy } from "@toolpipe/core/internal";
import { CLIENT_INFO_KEY } from "@toolpipe/core/jsonrpc";
import { omit } from "@toolpipe/core/kit";
import type { Parts } from "../connection.js";
import type { Settings } from "../options.js";
import { metaIn } from "../wire/messages.js";
import type { Source } from "../wire/source.js";
import type { Exchange } from "./exchange.js";
import { Stateless } from "./stateless.js";
import { makeRoom, type Tenancy } from "./tenancy.js";

/**
 * The callers of the stateless era. A server's process may keep what one call has left there, such as a browser's
 * page, so each caller who is known has processes of their own. Callers who are not known can't be told apart, and share.
 */
export class StatelessCallers {
  readonly #parts: Parts;
  readonly #http: Settings["http"];
  readonly #onOpen: (tenancy: Tenancy) => void;
  readonly #pipeline: Pipeline;
  /** Without a process that is one caller's alone, one connection serves any number of callers. */
  readonly #needsOwnProcesses: boolean;
  readonly #connections = new Map<string | undefined, Stateless>();

  constructor(parts: Parts, { http, targets }: Settings, onOpen: (tenancy: Tenancy) => void) {
    this.#pipeline = parts.pipeline();
    this.#parts = { ...parts, pipeline: () => this.#pipeline };
    this.#http = http;
    this.#onOpen = onOpen;
    this.#needsOwnProcesses = targets.some((target) => "command" in target && !target.shared);
  }

  /** Throws a `Rejection`. */
  serve(exchange: Exchange, source: Source): Promise<void> {
    const identity = this.#identityOf(exchange, source);
    return this.#connectionFor(this.#needsOwnProcesses ? identity : undefined).serve(
      exchange,
      source,
      identity,
    );
  }

  /** The same as the stores go by. The proxy's own token is everyone's, and so names nobody. */
  #identityOf({ request, authInfo }: Exchange, { message }: Source): string | undefined {
    const headers = this.#http.token ? omit(request.headers, "authorization") : request.headers;
    const caller = {
      side: "server",
      authInfo,
      headers,
      clientInfo: metaIn(message)?.[CLIENT_INFO_KEY],
    } as Partial<RequestContext>;
    try {
      return plainOwnerBy(callerOfIn(this.#pipeline), caller);
    } catch {
      // A stage that asks for the caller gets the same error, and answers with it.
      return plainOwnerBy(undefined, caller);
    }
  }

  #connectionFor(key: string | undefined): Stateless {
    const known = this.#connections.get(key);
    if (known && !known.tenancy.isEnding) return known;
    makeRoom(this.#connections.values(), this.#http.maxSessions, "stateless callers");
    const opened = new Stateless(this.#parts, this.#http.idleSeconds);
    this.#connections.set(key, opened);
    this.#onOpen(opened.tenancy);
    void opened.tenancy.ended.then(
      () => this.#connections.get(key) === opened && this.#connections.delete(key),
    );
    return opened;
  }
}
