// Requests to an authorisation server, and what can be said of their failures.
import { isSafeAddress } from "../addresses.js";
import { messageOf, printable } from "../log.js";

const ANSWER_SECONDS = 60;

/** The SDK takes any other error in discovery for a document that is missing, and goes on to guess. */
export class IssuerError extends TypeError {}

/** A `fetch` that takes the proxy's way out and follows no redirect. Its error is the rest of a sentence about the server. */
export async function fetchWithin(seconds: number, url: URL, init: RequestInit): Promise<Response> {
  const { networkFailure, request } = await import("../remote/network.js");
  const signal = AbortSignal.timeout(seconds * 1000);
  const { body, status, headers } = await request(url, { ...(init as object), signal }).catch(
    (error: unknown) => {
      throw new Error(signal.aborted ? `gave no answer in ${seconds} seconds` : networkFailure(error).cause);
    },
  );
  // The SDK knows only Node's own class of responses.
  return new Response(body as ReadableStream | null, { status, headers: [...headers] });
}

/** A `fetch` for the SDK's OAuth client, which itself follows the redirects that stay within an origin. */
export async function issuerFetch(given: string | URL, init: RequestInit = {}): Promise<Response> {
  const url = new URL(given);
  const issuer = `the authorisation server at ${printable(url.host)}`;
  if (!isSafeAddress(url))
    throw new IssuerError(`${issuer} is not behind https, which only one on loopback may do without`);
  const response = await fetchWithin(ANSWER_SECONDS, url, init).catch((error: unknown) => {
    throw new IssuerError(`${issuer} ${messageOf(error)}`);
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

/** The errors by which an issuer says that it can't answer now. The SDK makes `server_error` of one that it can't read. */
const PASSING =
  /server_error|internal_error|fatal_error|unavailable|slow_down|rate_?limit|too_many|time_?out/;

/** Whether a refusal of a refresh token is for good. Issuers have many words for that, and few for an outage. */
export function endsLogin(error: unknown): boolean {
  const code = oauthCodeOf(error);
  return code !== undefined && !PASSING.test(code);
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
