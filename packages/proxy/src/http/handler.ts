import type { IncomingMessage, ServerResponse } from "node:http";
import { isJsonContentType } from "@modelcontextprotocol/server";
import { INVALID_REQUEST, PARSE_ERROR } from "@toolpipe/core/jsonrpc";
import type { Parts } from "../connection.js";
import type { Settings } from "../options.js";
import type { Server } from "../upstream/upstream.js";
import { refusalOf } from "../wire/refusal.js";
import type { Source } from "../wire/source.js";
import { readBody } from "./body.js";
import { StatelessCallers } from "./callers.js";
import { isStatelessPost } from "./era.js";
import type { Exchange } from "./exchange.js";
import { Guard } from "./guard.js";
import { ReadinessCheck } from "./readiness.js";
import { Rejection } from "./rejection.js";
import { checkPost, Session } from "./session.js";
import { makeRoom, type Tenancy } from "./tenancy.js";

const HEALTH_PATH = /^[^?]*\/(healthz|readyz)\/?(?:\?|$)/;
const METHODS = ["POST", "GET", "DELETE"];
const SESSION_NOT_FOUND = -32_001;

/** Serves Streamable HTTP, in both eras. */
export class HttpHandler {
  readonly #parts: Parts;
  readonly #settings: Settings;
  readonly #isClosed: () => boolean;
  readonly #guard: Guard;
  readonly #readiness: ReadinessCheck;
  readonly #sessions = new Map<unknown, Session>();
  readonly #tenancies = new Set<Tenancy>();
  #stateless: StatelessCallers | undefined;

  constructor(parts: Parts, servers: Server[], settings: Settings, isClosed: () => boolean) {
    this.#parts = parts;
    this.#settings = settings;
    this.#isClosed = isClosed;
    this.#guard = new Guard(settings.http);
    this.#readiness = new ReadinessCheck(servers);
  }

  async handle(exchange: Exchange): Promise<void> {
    const { request, response } = exchange;
    const refusal = this.#guard.refusalOf(exchange);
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
    return Promise.all([this.#readiness.close(), ...[...this.#tenancies].map((tenancy) => tenancy.end())]);
  }

  /** A load balancer has no token, so it gets the status all the same, but not the servers' names. */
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

  async #serve(exchange: Exchange): Promise<void> {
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
    session?.tenancy.hold(response);
    const sources = method === "POST" ? await this.#read(exchange, session) : [];
    checkSession();
    if (session) return session.serve(exchange, sources);
    if (this.#isClosed()) throw new Rejection(503, "The proxy is stopping");
    if (!isStatelessPost(request, sources)) return this.#openSession(exchange, sources);
    this.#stateless ??= new StatelessCallers(this.#parts, this.#settings, (tenancy) => this.#track(tenancy));
    return this.#stateless.serve(exchange, sources[0] as Source);
  }

  async #read({ request, authInfo }: Exchange, session: Session | undefined): Promise<Source[]> {
    const body = await readBody(request, this.#settings.maxMessageBytes);
    if (Array.isArray(body)) {
      if (isJsonContentType(request.headers["content-type"] ?? null))
        return body.map((source) => ({ ...source, headers: request.headers, authInfo }));
      throw new Rejection(415, "Content-Type must be application/json");
    }
    const { back, onward } = refusalOf(body);
    if (onward) session?.tenancy.connection.receive(onward);
    const { code = PARSE_ERROR, message = `The message ${body.fault}` } = back?.error ?? {};
    throw new Rejection(body.isTooLarge ? 413 : 400, message, { code, id: back?.id });
  }

  #openSession(exchange: Exchange, sources: Source[]): void {
    const { message } = sources[0] as Source;
    if (message.method !== "initialize" || message.id === undefined)
      throw new Rejection(400, "Mcp-Session-Id is required after initialize");
    checkPost(exchange, sources);
    if (sources.length > 1)
      throw new Rejection(400, "initialize can't be part of a batch", { code: INVALID_REQUEST });
    makeRoom(this.#sessions.values(), this.#settings.http.maxSessions, "sessions");
    const session = new Session(exchange, sources, this.#parts, this.#settings.http.idleSeconds);
    this.#sessions.set(session.id, session);
    this.#track(session.tenancy);
    void session.tenancy.ended.then(() => this.#sessions.delete(session.id));
  }

  #track(tenancy: Tenancy): void {
    this.#tenancies.add(tenancy);
    void tenancy.ended.then(() => this.#tenancies.delete(tenancy));
  }
}

function healthCheckOf({ method, url = "" }: IncomingMessage): string | undefined {
  return method === "GET" || method === "HEAD" ? HEALTH_PATH.exec(url)?.[1] : undefined;
}
