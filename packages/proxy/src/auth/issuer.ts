// Requests to an authorisation server, and what can be said of their failures.
import { isIPv4 } from "node:net";
import { messageOf, printable } from "../log.js";

const ANSWER_SECONDS = 60;

/** An IPv6 address may be in brackets, as in a URL. */
export function isLoopback(host: string): boolean {
  return ["localhost", "::1", "[::1]"].includes(host) || (isIPv4(host) && host.startsWith("127."));
}

/** Whether a secret may go to an address. */
export function isSafeAddress(url: URL): boolean {
  return url.protocol === "https:" || (url.protocol === "http:" && isLoopback(url.hostname));
}

/** The SDK takes any other error in discovery for a document that is missing, and goes on to guess. */
export class IssuerError extends TypeError {}

/** A `fetch` for the SDK's OAuth client, which itself follows the redirects that stay within an origin. */
export async function issuerFetch(given: string | URL, init: RequestInit = {}): Promise<Response> {
  const url = new URL(given);
  const issuer = `the authorisation server at ${printable(url.host)}`;
  if (!isSafeAddress(url))
    throw new IssuerError(`${issuer} is not behind https, which only one on loopback may do without`);
  const signal = AbortSignal.timeout(ANSWER_SECONDS * 1000);
  const response = await fetch(url, { ...init, redirect: "manual", signal }).catch((error: Error) => {
    const cause = signal.aborted ? `no answer in ${ANSWER_SECONDS} seconds` : messageOf(error.cause ?? error);
    throw new IssuerError(`${issuer} could not be reached (${cause})`);
  });
  if (response.status < 500 && response.status !== 429) return response;
  await response.body?.cancel();
  throw new IssuerError(`${issuer} answered with HTTP ${response.status}`);
}

/** The OAuth error that an issuer has answered with, such as `invalid_grant`. */
export function oauthCodeOf(error: unknown): string | undefined {
  const { name, code } = error as { name?: string; code?: unknown };
  return name === "OAuthError" && typeof code === "string" ? code : undefined;
}

/** A failure of the SDK's OAuth client as a clause. What an issuer says beside its code may repeat a secret, and is left out. */
export function clauseFor(error: unknown): string {
  const code = oauthCodeOf(error);
  if (code !== undefined) return `the authorisation server refused with ${printable(code, 60)}`;
  const { name, status } = error as { name?: string; status?: number };
  if (name === "RegistrationRejectedError")
    return `the authorisation server refused to register a client (HTTP ${status})`;
  if (name === "SyntaxError" || name === "ZodError")
    return "the authorisation server's answer is not what OAuth prescribes";
  return printable(messageOf(error), 400);
}
