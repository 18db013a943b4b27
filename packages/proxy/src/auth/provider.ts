// How a server's tokens are had. The types are the part of the SDKs' that is used here, so that both versions fit.
import { isRecord } from "@toolpipe/core/kit";

/** How long a login waits for its user. */
export const LOGIN_SECONDS = 300;

/** A request that a server has refused for its token. */
export interface Challenge {
  /** A 401, or a 403 for a missing scope. */
  response: Response;
  serverUrl: URL;
  /** For requests to the issuer. */
  fetchFn(url: string | URL, init?: RequestInit): Promise<Response>;
  /** The token that was sent, if there was one. */
  token?: string;
  /** Whether it was a `server/discover`, which hosts send from a process that they end at once. */
  isProbe: boolean;
}

/** An `AuthProvider` of SDK v2. */
export interface TokenSource {
  /** Asked before each request. */
  token(): Promise<string | undefined>;
  /** Gets another token. If there is one afterwards, the request is sent once more. */
  onUnauthorized?(challenge: Challenge): Promise<void>;
  /** What the user can do when the server refuses a new token too. */
  advice?: string;
  /** Whether a first listing that waits for a login has one tool that says so, in place of an error. */
  listsLogin?(): boolean;
}

/** An `OAuthClientProvider` of SDK v1 or v2. */
export interface OAuthProvider {
  tokens(): unknown;
  clientInformation(): unknown;
}

export function isOAuthProvider(value: unknown): value is OAuthProvider {
  return (
    isRecord(value) && typeof value.tokens === "function" && typeof value.clientInformation === "function"
  );
}

/** Why there is no token, in a clause that names the cause and what mends it. It holds no secret. */
export class LoginError extends Error {
  /** Whether a person can still log in while this proxy runs, so that its host is worth keeping. */
  readonly awaitsLogin: boolean;

  constructor(message: string, { awaitsLogin = false } = {}) {
    super(message);
    this.awaitsLogin = awaitsLogin;
  }
}
