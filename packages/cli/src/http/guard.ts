import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { isIP, isIPv6 } from "node:net";
import { hostname } from "node:os";
import {
  localhostAllowedHostnames,
  localhostAllowedOrigins,
  validateHostHeader,
  validateOriginHeader,
} from "@modelcontextprotocol/server";
import { UsageError } from "../log.js";
import type { HttpSettings } from "../proxy/settings.js";
import { Rejection } from "./rejection.js";

/** Gives the check that every request has to pass. It throws a `Rejection`. */
export function guardFor(settings: HttpSettings): (request: IncomingMessage) => void {
  const { listen, token, allowedHosts = [], allowedOrigins = [] } = settings;
  const isLoopback =
    listen === "localhost" || listen === "::1" || (isIP(listen) === 4 && listen.startsWith("127."));
  if (!isLoopback && !token) {
    throw new UsageError(
      `Listening on ${listen} needs a bearer token: set TOOLPIPE_TOKEN, or "http.token" in the config`,
    );
  }
  const hosts = [
    ...localhostAllowedHostnames(),
    inUrl(listen),
    ...(isLoopback ? [] : [hostname()]),
    ...allowedHosts.map(nameIn),
  ];
  const origins = [...localhostAllowedOrigins(), ...allowedOrigins.map(nameIn)];
  const expected = token && digest(token);

  return ({ headers }) => {
    const host = validateHostHeader(headers.host, hosts);
    // Rebinding takes a name, so a bare address is safe.
    const isAddress = !isLoopback && isIP(host.hostname?.replace(/^\[|\]$/g, "") ?? "") > 0;
    if (!host.ok && !isAddress) throw new Rejection(403, `${host.message}; see "http.allowedHosts"`);
    const origin = validateOriginHeader(headers.origin, origins);
    if (!origin.ok) throw new Rejection(403, `${origin.message}; see "http.allowedOrigins"`);
    if (!expected) return;
    const [, given = ""] = /^Bearer +(.+)$/i.exec(headers.authorization ?? "") ?? [];
    if (!timingSafeEqual(digest(given), expected)) {
      throw new Rejection(401, "A valid bearer token is required", {
        headers: { "www-authenticate": "Bearer" },
      });
    }
  };
}

export function inUrl(address: string): string {
  return isIPv6(address) ? `[${address}]` : address;
}

/** The guards compare host names, and people write whole origins. */
function nameIn(text: string): string {
  const url = text.includes("://") ? text : `http://${inUrl(text)}`;
  return URL.canParse(url) ? new URL(url).hostname : text;
}

function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}
