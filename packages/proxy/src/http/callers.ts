import type { Pipeline, RequestContext } from "@toolpipe/core";
import { callerOfIn, unhashedOwnerBy } from "@toolpipe/core/internal";
import { CLIENT_INFO_KEY } from "@toolpipe/core/jsonrpc";
import { omit } from "@toolpipe/core/kit";
import type { ConnectionSetup } from "../connection.js";
import type { ResolvedProxyOptions } from "../options.js";
import { metaIn } from "../wire/messages.js";
import type { MessageSource } from "../wire/source.js";
import type { HttpExchange } from "./exchange.js";
import { type ConnectionLifetime, makeRoom } from "./lifetime.js";
import { StatelessConnection } from "./stateless.js";

/**
 * Assigns stateless HTTP requests (protocol version 2026-07-28 and later) to connections. They have no
 * session, but a server process may keep state between calls, such as a browser's page. So each identified
 * caller gets a connection, with its own processes. Unidentified callers can't be told apart, and share one.
 */
export class StatelessCallers {
  readonly #setup: ConnectionSetup;
  readonly #http: ResolvedProxyOptions["http"];
  readonly #onOpen: (lifetime: ConnectionLifetime) => void;
  readonly #pipeline: Pipeline;
  /**
   * Whether any server is a child process that is not `shared`. If none is, one connection serves all
   * callers.
   */
  readonly #needsOwnProcesses: boolean;
  readonly #connections = new Map<string | undefined, StatelessConnection>();

  constructor(
    setup: ConnectionSetup,
    { http, targets }: ResolvedProxyOptions,
    onOpen: (lifetime: ConnectionLifetime) => void,
  ) {
    this.#pipeline = setup.pipeline();
    this.#setup = { ...setup, pipeline: () => this.#pipeline };
    this.#http = http;
    this.#onOpen = onOpen;
    this.#needsOwnProcesses = targets.some((target) => "command" in target && !target.shared);
  }

  /**
   * Serves a stateless POST on its caller's connection. It throws a `Rejection` if the request is refused.
   */
  serve(exchange: HttpExchange, source: MessageSource): Promise<void> {
    const identity = this.#identityOf(exchange, source);
    return this.#connectionFor(this.#needsOwnProcesses ? identity : undefined).serve(
      exchange,
      source,
      identity,
    );
  }

  /**
   * Identifies a request's caller as middleware does for stored results: by the pipeline's `callerOf`, the
   * authenticated user, or the `Authorization` header. If a user's token changes and names no subject, each
   * new token is thus a new caller. The proxy's own bearer token is the same for everyone, so it identifies
   * nobody.
   */
  #identityOf({ request, authInfo }: HttpExchange, { message }: MessageSource): string | undefined {
    const headers = this.#http.token ? omit(request.headers, "authorization") : request.headers;
    const caller = {
      side: "server",
      authInfo,
      headers,
      clientInfo: metaIn(message)?.[CLIENT_INFO_KEY],
    } as Partial<RequestContext>;
    try {
      return unhashedOwnerBy(callerOfIn(this.#pipeline), caller);
    } catch {
      // The user's `callerOf` has thrown, so the caller is identified without it. A middleware that asks for
      // the caller gets the same error, and responds with it.
      return unhashedOwnerBy(undefined, caller);
    }
  }

  #connectionFor(key: string | undefined): StatelessConnection {
    const known = this.#connections.get(key);
    if (known && !known.lifetime.isEnding) return known;
    makeRoom(this.#connections.values(), this.#http.maxSessions, "stateless callers");
    const opened = new StatelessConnection(this.#setup, this.#http.idleSeconds);
    this.#connections.set(key, opened);
    this.#onOpen(opened.lifetime);
    void opened.lifetime.ended.then(
      () => this.#connections.get(key) === opened && this.#connections.delete(key),
    );
    return opened;
  }
}
