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
import type { HttpExchange } from "./exchange.js";
import { Rejection } from "./rejection.js";

/**
 * Decides which HTTP requests may call the proxy, by their `Host`, `Origin` and bearer token, and sets CORS
 * headers.
 * https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#security-warning
 */
export class AccessGuard {
  readonly #hosts: string[];
  readonly #hasAllowedHosts: boolean;
  readonly #originNames: string[];
  readonly #corsOrigins: readonly string[];
  readonly #token: Buffer | undefined;
  /** Caches the last `Host` that passed validation, since nearly every request has the same one. */
  #lastValidHost: string | undefined;

  constructor({ token, allowedHosts, allowedOrigins = [] }: HttpOptions) {
    this.#hosts = [...localhostAllowedHostnames(), ...(allowedHosts ?? []).map(hostnameIn)];
    this.#hasAllowedHosts = allowedHosts !== undefined;
    this.#originNames = [...localhostAllowedOrigins(), ...allowedOrigins.map(hostnameIn)];
    this.#corsOrigins = allowedOrigins.map((text) =>
      text.includes("://") && URL.canParse(text) ? schemeAndHostOf(new URL(text)) : hostnameIn(text),
    );
    this.#token = token === undefined ? undefined : digest(token);
  }

  /**
   * Returns the rejection for a request that is not allowed. A CORS preflight needs no token, since browsers
   * send none with it.
   */
  rejectionFor({ request, authInfo }: HttpExchange): Rejection | undefined {
    const { headers, method } = request;
    const rejection = this.#checkHost(request, !!authInfo);
    if (rejection) return rejection;
    const origin = validateOriginHeader(headers.origin, this.#originNames);
    if (!origin.ok) return new Rejection(403, `${origin.message}; see "http.allowedOrigins"`);
    if (!this.#token || method === "OPTIONS") return undefined;
    const [, given = ""] = /^Bearer +(.+)$/i.exec(headers.authorization ?? "") ?? [];
    if (timingSafeEqual(digest(given), this.#token)) return undefined;
    return new Rejection(401, "A valid bearer token is required", {
      headers: { "www-authenticate": "Bearer" },
    });
  }

  /**
   * Sets the CORS headers for an origin in `allowedOrigins`. Other pages on localhost pass the `Origin`
   * check, but get no CORS headers.
   */
  allowCors({ headers, method }: IncomingMessage, response: ServerResponse): void {
    const url = headers.origin && URL.canParse(headers.origin) ? new URL(headers.origin) : undefined;
    if (
      !url ||
      !this.#corsOrigins.some((allowed) => allowed === schemeAndHostOf(url) || allowed === url.hostname)
    )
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
    // The requested headers are echoed, because each tool defines its own `Mcp-Param-*` header names.
    response.setHeader("access-control-allow-headers", headers["access-control-request-headers"] ?? "*");
  }

  /**
   * Checks `Host` to prevent DNS rebinding, by which a web page reaches a local server that trusts anyone who
   * can connect.
   */
  #checkHost({ headers, socket }: IncomingMessage, isAuthenticated: boolean): Rejection | undefined {
    if (headers.host && headers.host === this.#lastValidHost) return undefined;
    const host = validateHostHeader(headers.host, this.#hosts);
    if (host.ok) {
      this.#lastValidHost = headers.host;
      return undefined;
    }
    const isOnLoopback = /^(?:::1$|(?:::ffff:)?127\.)/.test(socket.localAddress ?? "");
    // With no `allowedHosts`, only the requests at risk are checked: unauthenticated ones over loopback.
    if (!this.#hasAllowedHosts && (isAuthenticated || !isOnLoopback)) return undefined;
    // DNS rebinding needs a host name, so a bare IP address is accepted, except over loopback with no token
    // configured.
    const isAddress = isIP(host.hostname?.replace(/^\[|\]$/g, "") ?? "") > 0;
    if (isAddress && (!isOnLoopback || this.#token)) return undefined;
    return new Rejection(403, `${host.message}; see "http.allowedHosts"`);
  }
}

/**
 * Extracts the host name from an allowed host or origin. The SDK's checks compare host names, but people
 * write whole origins.
 */
function hostnameIn(text: string): string {
  const url = text.includes("://") ? text : `http://${isIPv6(text) ? `[${text}]` : text}`;
  return URL.canParse(url) ? new URL(url).hostname : text;
}

/** Like `URL.origin`, which can't be used because it is "null" for a browser extension's URL. */
function schemeAndHostOf({ protocol, host }: URL): string {
  return `${protocol}//${host}`;
}

/** Hashes a token, because `timingSafeEqual` needs inputs of the same length. */
function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}
