import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { isIP, isIPv6 } from "node:net";
import {
  localhostAllowedHostnames,
  localhostAllowedOrigins,
  validateHostHeader,
  validateOriginHeader,
} from "@modelcontextprotocol/server";
import type { HttpOptions } from "../options.js";
import type { Exchange } from "./exchange.js";
import { Rejection } from "./rejection.js";

/** Decides who may call the proxy. */
export class Guard {
  readonly #hosts: string[];
  readonly #hasOwnHosts: boolean;
  readonly #originNames: string[];
  readonly #corsOrigins: readonly string[];
  readonly #token: Buffer | undefined;
  /** Nearly every request has the `Host` of the one before. */
  #goodHost: string | undefined;

  constructor({ token, allowedHosts, allowedOrigins = [] }: HttpOptions) {
    this.#hosts = [...localhostAllowedHostnames(), ...(allowedHosts ?? []).map(nameIn)];
    this.#hasOwnHosts = allowedHosts !== undefined;
    this.#originNames = [...localhostAllowedOrigins(), ...allowedOrigins.map(nameIn)];
    this.#corsOrigins = allowedOrigins.map((text) =>
      text.includes("://") && URL.canParse(text) ? originOf(new URL(text)) : nameIn(text),
    );
    this.#token = token === undefined ? undefined : digest(token);
  }

  /** Why a request is refused, if it is. A browser sends no token with a preflight. */
  refusalOf({ request, authInfo }: Exchange): Rejection | undefined {
    const { headers, method } = request;
    const refusal = this.#refusalOfHost(request, !!authInfo);
    if (refusal) return refusal;
    const origin = validateOriginHeader(headers.origin, this.#originNames);
    if (!origin.ok) return new Rejection(403, `${origin.message}; see "http.allowedOrigins"`);
    if (!this.#token || method === "OPTIONS") return undefined;
    const [, given = ""] = /^Bearer +(.+)$/i.exec(headers.authorization ?? "") ?? [];
    if (timingSafeEqual(digest(given), this.#token)) return undefined;
    return new Rejection(401, "A valid bearer token is required", {
      headers: { "www-authenticate": "Bearer" },
    });
  }

  /** Lets a page of an allowed origin read the response. Other pages on this machine pass the check of `Origin`, but get no CORS. */
  allowCors({ headers, method }: IncomingMessage, response: ServerResponse): void {
    const url = headers.origin && URL.canParse(headers.origin) ? new URL(headers.origin) : undefined;
    if (!url || !this.#corsOrigins.some((allowed) => allowed === originOf(url) || allowed === url.hostname))
      return;
    response
      .setHeader("access-control-allow-origin", headers.origin as string)
      .appendHeader("vary", "Origin");
    response.setHeader(
      "access-control-expose-headers",
      "Mcp-Session-Id, Mcp-Protocol-Version, WWW-Authenticate, Retry-After",
    );
    if (method !== "OPTIONS") return;
    response
      .setHeader("access-control-allow-methods", "GET, POST, DELETE")
      .setHeader("access-control-max-age", "600");
    // The names of `Mcp-Param-*` headers are each tool's own.
    response.setHeader("access-control-allow-headers", headers["access-control-request-headers"] ?? "*");
  }

  /** Against DNS rebinding, by which a web page reaches a server that trusts whoever can connect. */
  #refusalOfHost({ headers, socket }: IncomingMessage, isAuthenticated: boolean): Rejection | undefined {
    if (headers.host && headers.host === this.#goodHost) return undefined;
    const host = validateHostHeader(headers.host, this.#hosts);
    if (host.ok) {
      this.#goodHost = headers.host;
      return undefined;
    }
    const isOnLoopback = /^(?:::1$|(?:::ffff:)?127\.)/.test(socket.localAddress ?? "");
    if (!this.#hasOwnHosts && (isAuthenticated || !isOnLoopback)) return undefined;
    // Rebinding takes a name, so a bare address is safe.
    const isAddress = isIP(host.hostname?.replace(/^\[|\]$/g, "") ?? "") > 0;
    if (isAddress && (!isOnLoopback || this.#token)) return undefined;
    return new Rejection(403, `${host.message}; see "http.allowedHosts"`);
  }
}

/** The guards compare host names, and people write whole origins. */
function nameIn(text: string): string {
  const url = text.includes("://") ? text : `http://${isIPv6(text) ? `[${text}]` : text}`;
  return URL.canParse(url) ? new URL(url).hostname : text;
}

/** `URL.origin` is "null" for a browser extension's. */
function originOf({ protocol, host }: URL): string {
  return `${protocol}//${host}`;
}

function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}
