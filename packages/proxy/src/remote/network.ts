// Makes all outgoing HTTP requests, to remote servers and to their authorisation servers. They go through the
// HTTP proxy in `HTTPS_PROXY` or `HTTP_PROXY` (in upper or lower case), unless `NO_PROXY` exempts them.
// `HTTP_PROXY` also serves https if it is the only one set. Loopback is always reached directly.
import { subscribe } from "node:diagnostics_channel";
import { BlockList, isIP } from "node:net";
import { causesOf, tryOr } from "@toolpipe/core/internal";
import {
  Agent,
  type Dispatcher,
  EnvHttpProxyAgent,
  fetch,
  Pool,
  type RequestInit,
  type Response,
} from "undici";
import { isLoopback } from "../addresses.js";
import { messageOf } from "../log.js";
import { type UpstreamFailure, UpstreamFailureError } from "../upstream/failure.js";

/**
 * Creates connection pools with no timeouts. A tool may take longer, and a stream may be silent for longer,
 * than the five minutes that `fetch` allows by default.
 */
const factory = (origin: string | URL, options: object): Dispatcher =>
  new Pool(origin, { ...options, headersTimeout: 0, bodyTimeout: 0 });

/**
 * The errors from connections that were never established, so that the request can't have reached the server.
 */
const connectErrors = new WeakSet<object>();
subscribe("undici:client:connectError", (event) => connectErrors.add((event as { error: Error }).error));

/** The codes with which Node refuses a certificate whose authority it doesn't know. */
const UNTRUSTED = /SELF_SIGNED_CERT|^UNABLE_TO_(?:GET_ISSUER_CERT|VERIFY_LEAF_SIGNATURE)|^CERT_UNTRUSTED$/;
const TRUST_ADVICE =
  "if you trust its authority, set NODE_EXTRA_CA_CERTS to a PEM file with that authority's certificate, where toolpipe is started";

const direct = new Agent({ factory });
let routing: OutboundRouting | undefined;

/** How requests leave this machine, as read from the environment. */
interface OutboundRouting {
  dispatcher: Dispatcher;
  /** The IP addresses and ranges in `NO_PROXY`, such as `10.0.0.0/8`. undici matches only host names. */
  exempt: BlockList;
}

const variable = (name: string): string =>
  (process.env[name.toLowerCase()] || process.env[name] || "").trim();
const familyOf = (address: string): "ipv4" | "ipv6" => (isIP(address) === 6 ? "ipv6" : "ipv4");

/**
 * Reads an HTTP proxy's URL from a variable. As in curl, a value with no scheme means `http://`. The error
 * doesn't show the value, which may contain a password.
 */
function proxyIn(name: string): string {
  const given = variable(name);
  const address = !given || given.includes("://") ? given : `http://${given}`;
  if (!address || (URL.canParse(address) && /^(?:https?|socks5?):/i.test(address))) return address;
  const cause = `could not be reached, as ${name} is not the address of a proxy, such as http://proxy.example:3128`;
  throw new UpstreamFailureError({ cause, reached: false });
}

function readEnvironment(): OutboundRouting {
  const [httpProxy, httpsProxy, noProxy] = [
    proxyIn("HTTP_PROXY"),
    proxyIn("HTTPS_PROXY"),
    variable("NO_PROXY"),
  ];
  const exempt = new BlockList();
  for (const [address = "", bits] of noProxy.split(/[\s,]+/).map((entry) => entry.split("/"))) {
    const family = familyOf(address);
    if (isIP(address))
      tryOr(
        () => exempt.addSubnet(address, Number(bits ?? (family === "ipv6" ? 128 : 32)), family),
        undefined,
      );
  }
  // Most HTTP proxies allow a CONNECT tunnel only to the https port, so plain HTTP is sent with no tunnel.
  const options = { httpProxy, httpsProxy, noProxy, factory, proxyTunnel: false };
  return {
    dispatcher: httpProxy || httpsProxy ? new EnvHttpProxyAgent(options) : direct,
    exempt,
  };
}

function dispatcherFor({ hostname }: URL): Dispatcher {
  // Through an HTTP proxy, a loopback address would mean that proxy's machine, which is never intended.
  if (isLoopback(hostname) || hostname === "0.0.0.0" || hostname.endsWith(".localhost")) return direct;
  routing ??= readEnvironment();
  const address = hostname.replace(/^\[|\]$/g, "");
  return isIP(address) && routing.exempt.check(address, familyOf(address)) ? direct : routing.dispatcher;
}

/** Makes a request, and follows no redirect. Pass what it throws to `networkFailure`. */
export async function request(url: URL, init: RequestInit): Promise<Response> {
  return fetch(url, { ...init, redirect: "manual", dispatcher: dispatcherFor(url) });
}

/**
 * Converts an error from `request`, or from reading a body, into a failure that says whether the request may
 * have reached the server.
 */
export function networkFailure(error: unknown): UpstreamFailure {
  if (error instanceof UpstreamFailureError) return error.failure;
  const causes = causesOf(error);
  const reason = messageOf(causes.at(-1) ?? error);
  // undici uses this code for a request that it refuses to send, and when an HTTP proxy demands a password.
  if (!causes.some((cause) => connectErrors.has(cause) || cause.code === "UND_ERR_INVALID_ARG"))
    return { cause: `broke off the connection: ${reason}`, reached: true };
  const isUntrusted = causes.some(({ code }) => UNTRUSTED.test(String(code)));
  return {
    cause: `could not be reached: ${reason}${isUntrusted ? `; ${TRUST_ADVICE}` : ""}`,
    reached: false,
  };
}
