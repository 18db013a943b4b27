// HTTP requests to an issuer (an OAuth authorisation server), and the wording of their failures.
import { isSafeAddress } from "../addresses.js";
import { messageOf, printable } from "../log.js";

const TIMEOUT_SECONDS = 60;

/**
 * A failed request to an issuer. It is a `TypeError` because during discovery the SDK treats any other error
 * as a missing document, and goes on to guess the endpoints.
 */
export class IssuerError extends TypeError {}

/**
 * A `fetch` with a timeout in seconds, which follows `HTTPS_PROXY` and related variables, and follows no
 * redirect. Its error message continues a sentence about the server, as in "could not be reached: …".
 */
export async function fetchWithin(seconds: number, url: URL, init: RequestInit): Promise<Response> {
  const { networkFailure, request } = await import("../remote/network.js");
  const signal = AbortSignal.timeout(seconds * 1000);
  const { body, status, headers } = await request(url, { ...(init as object), signal }).catch(
    (error: unknown) => {
      throw new Error(signal.aborted ? `gave no answer in ${seconds} seconds` : networkFailure(error).cause);
    },
  );
  // The SDK recognises only Node's global `Response` class, not undici's.
  return new Response(body as ReadableStream | null, { status, headers: [...headers] });
}

/**
 * A `fetch` for the SDK's OAuth client, which itself follows the redirects that stay within an origin. It
 * throws an `IssuerError` for plain http other than on loopback, for a network failure, and for HTTP 5xx or
 * 429.
 */
export async function issuerFetch(given: string | URL, init: RequestInit = {}): Promise<Response> {
  const url = new URL(given);
  const issuer = `the authorisation server at ${printable(url.host)}`;
  if (!isSafeAddress(url))
    throw new IssuerError(`${issuer} is not behind https, which only one on loopback may do without`);
  const response = await fetchWithin(TIMEOUT_SECONDS, url, init).catch((error: unknown) => {
    throw new IssuerError(`${issuer} ${messageOf(error)}`);
  });
  if (response.status < 500 && response.status !== 429) return response;
  await response.body?.cancel();
  throw new IssuerError(`${issuer} answered with HTTP ${response.status}`);
}

/** Returns the OAuth error code in an error from the SDK, such as `invalid_grant`. */
export function oauthCodeOf(error: unknown): string | undefined {
  const { name, code } = error as { name?: string; code?: unknown };
  return name === "OAuthError" && typeof code === "string" ? code : undefined;
}

/**
 * The error codes that mean a temporary failure of the issuer. The SDK reports an error response that it
 * can't parse as `server_error`.
 */
const TEMPORARY_ERROR_CODES =
  /server_error|internal_error|fatal_error|unavailable|slow_down|rate_?limit|too_many|time_?out/;

/**
 * Whether an error from refreshing a token is permanent, so that a new login is needed. Issuers use many
 * codes for that and few for an outage, so every code that isn't known to be temporary counts.
 */
export function endsLogin(error: unknown): boolean {
  const code = oauthCodeOf(error);
  return code !== undefined && !TEMPORARY_ERROR_CODES.test(code);
}

/**
 * Describes a failure of the SDK's OAuth client as a clause for an error message. Only the issuer's error
 * code is included, because its description may repeat a secret.
 */
export function describeOAuthError(error: unknown): string {
  const code = oauthCodeOf(error);
  if (code !== undefined) return `the authorisation server refused with ${printable(code, 60)}`;
  const { name, status } = error as { name?: string; status?: number };
  if (name === "RegistrationRejectedError")
    return `the authorisation server refused to register a client (HTTP ${status})`;
  if (name === "SyntaxError" || name === "ZodError")
    return "the authorisation server's answer is not what OAuth prescribes";
  return printable(messageOf(error), 400);
}
