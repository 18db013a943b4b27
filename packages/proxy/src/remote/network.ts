// The way to other machines: through the proxy that the environment names, or directly.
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
import { type Failure, RequestFailure } from "../upstream/failure.js";

/** A tool may take longer, and a stream stay silent longer, than the five minutes that `fetch` allows. */
const factory = (origin: string | URL, options: object): Dispatcher =>
  new Pool(origin, { ...options, headersTimeout: 0, bodyTimeout: 0 });

/** The errors of connections that were never made, over which no request can have gone. */
const connectErrors = new WeakSet<object>();
subscribe("undici:client:connectError", (event) => connectErrors.add((event as { error: Error }).error));

/** The codes with which Node refuses a certificate whose authority it doesn't know. */
const UNTRUSTED = /SELF_SIGNED_CERT|^UNABLE_TO_(?:GET_ISSUER_CERT|VERIFY_LEAF_SIGNATURE)|^CERT_UNTRUSTED$/;
const TRUST_ADVICE =
  "if you trust its authority, set NODE_EXTRA_CA_CERTS to a PEM file with that authority's certificate, where toolpipe is started";

const direct = new Agent({ factory });
let wayOut: WayOut | undefined;

interface WayOut {
  dispatcher: Dispatcher;
  /** The addresses and ranges in `NO_PROXY`, such as `10.0.0.0/8`. undici knows only names. */
  exempt: BlockList;
}

const variable = (name: string): string =>
  (process.env[name.toLowerCase()] || process.env[name] || "").trim();
const familyOf = (address: string): "ipv4" | "ipv6" => (isIP(address) === 6 ? "ipv6" : "ipv4");

/** As curl does, this takes an address with no scheme for one of HTTP. An error doesn't repeat it, as it may hold a password. */
function proxyIn(name: string): string {
  const given = variable(name);
  const address = !given || given.includes("://") ? given : `http://${given}`;
  if (!address || (URL.canParse(address) && /^(?:https?|socks5?):/i.test(address))) return address;
  const cause = `could not be reached, as ${name} is not the address of a proxy, such as http://proxy.example:3128`;
  throw new RequestFailure({ cause, reached: false });
}

function readEnvironment(): WayOut {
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
  // Most proxies open a tunnel only to the port of https, so plain HTTP is handed to them as it is.
  const options = { httpProxy, httpsProxy, noProxy, factory, proxyTunnel: false };
  return {
    dispatcher: httpProxy || httpsProxy ? new EnvHttpProxyAgent(options) : direct,
    exempt,
  };
}

function dispatcherFor({ hostname }: URL): Dispatcher {
  // A proxy's own loopback is never the one that is meant.
  if (isLoopback(hostname) || hostname === "0.0.0.0" || hostname.endsWith(".localhost")) return direct;
  wayOut ??= readEnvironment();
  const address = hostname.replace(/^\[|\]$/g, "");
  return isIP(address) && wayOut.exempt.check(address, familyOf(address)) ? direct : wayOut.dispatcher;
}

/** Makes a request, and follows no redirect. `networkFailure` explains what it throws. */
export async function request(url: URL, init: RequestInit): Promise<Response> {
  return fetch(url, { ...init, redirect: "manual", dispatcher: dispatcherFor(url) });
}

/** For what `request` or the reading of a body has thrown. */
export function networkFailure(error: unknown): Failure {
  if (error instanceof RequestFailure) return error.failure;
  const causes = causesOf(error);
  const said = messageOf(causes.at(-1) ?? error);
  // undici has that code for what it won't send, and for a proxy's demand for a password.
  if (!causes.some((cause) => connectErrors.has(cause) || cause.code === "UND_ERR_INVALID_ARG"))
    return { cause: `broke off the connection: ${said}`, reached: true };
  const isUntrusted = causes.some(({ code }) => UNTRUSTED.test(String(code)));
  return { cause: `could not be reached: ${said}${isUntrusted ? `; ${TRUST_ADVICE}` : ""}`, reached: false };
}
