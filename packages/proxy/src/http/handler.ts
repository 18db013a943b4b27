// This folder serves hosts over Streamable HTTP, with sessions (protocol versions up to 2025-11-25) or
// stateless (from 2026-07-28), and answers health checks. It keeps the clients of one proxy apart: each
// session or identified caller has its own connection to the servers, and a slow or abandoned client can't
// hold resources for ever.

import type { IncomingMessage, ServerResponse } from "node:http";
import { isJsonContentType } from "@modelcontextprotocol/server";
import { INVALID_REQUEST, PARSE_ERROR } from "@toolpipe/core/jsonrpc";
import type { ConnectionSetup } from "../connection.js";
import type { ResolvedProxyOptions } from "../options.js";
import type { UpstreamServer } from "../upstream/upstream.js";
import { errorForUnreadable } from "../wire/refusal.js";
import type { MessageSource } from "../wire/source.js";
import { readBody } from "./body.js";
import { StatelessCallers } from "./callers.js";
import { isStatelessPost } from "./classify-post.js";
import type { HttpExchange } from "./exchange.js";
import { AccessGuard } from "./guard.js";
import { type ConnectionLifetime, makeRoom } from "./lifetime.js";
import { ReadinessCheck } from "./readiness.js";
import { Rejection } from "./rejection.js";
import { checkPost, HttpSession } from "./session.js";

const HEALTH_PATH = /^[^?]*\/(healthz|readyz)\/?(?:\?|$)/;
const METHODS = ["POST", "GET", "DELETE"];
const SESSION_NOT_FOUND = -32_001;

/** Checks each HTTP request, and dispatches it to a health check, a session or the stateless callers. */
export class HttpHandler {
  readonly #setup: ConnectionSetup;
  readonly #settings: ResolvedProxyOptions;
  readonly #isClosed: () => boolean;
  readonly #guard: AccessGuard;
  readonly #readiness: ReadinessCheck;
  readonly #sessions = new Map<unknown, HttpSession>();
  readonly #lifetimes = new Set<ConnectionLifetime>();
  #stateless: StatelessCallers | undefined;

  constructor(
    setup: ConnectionSetup,
    servers: UpstreamServer[],
    settings: ResolvedProxyOptions,
    isClosed: () => boolean,
  ) {
    this.#setup = setup;
    this.#settings = settings;
    this.#isClosed = isClosed;
    this.#guard = new AccessGuard(settings.http);
    this.#readiness = new ReadinessCheck(servers);
  }

  async handle(exchange: HttpExchange): Promise<void> {
    const { request, response } = exchange;
    const refusal = this.#guard.rejectionFor(exchange);
    this.#guard.allowCors(request, response);
    try {
      if (this.#isClosed()) throw new Rejection(503, "The proxy is stopping");
      const health = healthCheckOf(request);
      if (health) await this.#reportHealth(health, response, { namesServers: !refusal });
      else if (refusal) throw refusal;
      else if (request.method === "OPTIONS") response.writeHead(204, { allow: METHODS.join(", ") }).end();
      else await this.#serve(exchange);
    } catch (error) {
      if (!(error instanceof Rejection)) throw error;
      error.writeTo(response);
    }
  }

  close(): Promise<unknown> {
    return Promise.all([this.#readiness.close(), ...[...this.#lifetimes].map((lifetime) => lifetime.end())]);
  }

  /**
   * Responds to `/healthz` or `/readyz`. A load balancer has no token, so a request that fails the access
   * check still gets the status, but not the servers' names and states.
   */
  async #reportHealth(
    path: string,
    response: ServerResponse,
    { namesServers }: { namesServers: boolean },
  ): Promise<void> {
    const { ready, servers } =
      path === "readyz" ? await this.#readiness.run() : { ready: true, servers: undefined };
    response.writeHead(ready ? 200 : 503, {
      "content-type": "application/json",
      "cache-control": "no-store",
    });
    response.end(JSON.stringify({ status: ready ? "ok" : "unavailable", ...(namesServers && { servers }) }));
  }

  async #serve(exchange: HttpExchange): Promise<void> {
    const { request, response, authInfo } = exchange;
    const { method = "", headers } = request;
    const sessionId = headers["mcp-session-id"];
    const session = this.#sessions.get(sessionId);
    const checkSession = (): void => {
      if (sessionId && !session?.admits(authInfo))
        throw new Rejection(404, "Session not found", { code: SESSION_NOT_FOUND });
    };
    checkSession();
    const allowed = session ? METHODS : ["POST"];
    if (!allowed.includes(method)) {
      const text = `${session ? "With" : "Without"} a session, only ${allowed.join(", ")} is allowed`;
      throw new Rejection(405, text, { headers: { allow: allowed.join(", ") } });
    }
    session?.lifetime.hold(response);
    const sources = method === "POST" ? await this.#read(exchange, session) : [];
    // The session may have ended while the body was being read.
    checkSession();
    if (session) return session.serve(exchange, sources);
    if (this.#isClosed()) throw new Rejection(503, "The proxy is stopping");
    if (!isStatelessPost(request, sources)) return this.#openSession(exchange, sources);
    this.#stateless ??= new StatelessCallers(this.#setup, this.#settings, (lifetime) =>
      this.#track(lifetime),
    );
    return this.#stateless.serve(exchange, sources[0] as MessageSource);
  }

  /**
   * Reads the messages of a POST, or throws a `Rejection`. If the body is an unreadable response, the server
   * that waits for it gets an error in its place.
   */
  async #read(
    { request, authInfo }: HttpExchange,
    session: HttpSession | undefined,
  ): Promise<MessageSource[]> {
    const body = await readBody(request, this.#settings.maxMessageBytes);
    if (Array.isArray(body)) {
      if (isJsonContentType(request.headers["content-type"] ?? null))
        return body.map((source) => ({ ...source, headers: request.headers, authInfo }));
      throw new Rejection(415, "Content-Type must be application/json");
    }
    const { toSender, toRecipient } = errorForUnreadable(body);
    if (toRecipient) session?.lifetime.connection.receive(toRecipient);
    const { code = PARSE_ERROR, message = `The message ${body.fault}` } = toSender?.error ?? {};
    throw new Rejection(body.isTooLarge ? 413 : 400, message, { code, id: toSender?.id });
  }

  #openSession(exchange: HttpExchange, sources: MessageSource[]): void {
    const { message } = sources[0] as MessageSource;
    if (message.method !== "initialize" || message.id === undefined)
      throw new Rejection(400, "Mcp-Session-Id is required after initialize");
    checkPost(exchange, sources);
    if (sources.length > 1)
      throw new Rejection(400, "initialize can't be part of a batch", { code: INVALID_REQUEST });
    makeRoom(this.#sessions.values(), this.#settings.http.maxSessions, "sessions");
    const session = new HttpSession(exchange, sources, this.#setup, this.#settings.http.idleSeconds);
    this.#sessions.set(session.id, session);
    this.#track(session.lifetime);
    void session.lifetime.ended.then(() => this.#sessions.delete(session.id));
  }

  #track(lifetime: ConnectionLifetime): void {
    this.#lifetimes.add(lifetime);
    void lifetime.ended.then(() => this.#lifetimes.delete(lifetime));
  }
}

function healthCheckOf({ method, url = "" }: IncomingMessage): string | undefined {
  return method === "GET" || method === "HEAD" ? HEALTH_PATH.exec(url)?.[1] : undefined;
}
