// The interfaces through which the proxy gets a remote server's tokens. They declare only the part of the
// SDKs' types that is used here, so that providers of both SDK versions fit.
import { isRecord } from "@toolpipe/core/kit";

/** How many seconds a login waits for the user to complete it. */
export const LOGIN_SECONDS = 300;

/** Describes a request that a server has refused because of its token. */
export interface Challenge {
  /** A 401, or a 403 for a missing scope. */
  response: Response;
  serverUrl: URL;
  /** The `fetch` to use for requests to the issuer (the authorisation server). */
  fetchFn(url: string | URL, init?: RequestInit): Promise<Response>;
  /** The token that was sent, if there was one. */
  token?: string;
  /**
   * Whether the request was a `server/discover`. Hosts send that from a process which they end at once, so it
   * is no use starting an interactive login for it.
   */
  isProbe: boolean;
}

/** A source of bearer tokens. An `AuthProvider` of SDK v2 fits this interface. */
export interface TokenSource {
  /** Returns the current token. It is called before each request. */
  token(): Promise<string | undefined>;
  /** Obtains a new token. If `token()` returns one afterwards, the request is sent once more. */
  onUnauthorized?(challenge: Challenge): Promise<void>;
  /** What the user can do if a new token is refused too, or takes too long. It is added to the error. */
  advice?: string;
  /**
   * Whether the first `tools/list` should succeed while a login is pending, with the single tool
   * `toolpipe_login`, which explains the login. By default it fails.
   */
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

/**
 * Says why there is no token. The message is a clause that names the cause and the remedy, and contains no
 * secret.
 */
export class LoginError extends Error {
  /**
   * Whether a person can still complete a login while this proxy runs. If so, the proxy avoids errors that
   * would make the host shut it down.
   */
  readonly awaitsLogin: boolean;

  constructor(message: string, { awaitsLogin = false } = {}) {
    super(message);
    this.awaitsLogin = awaitsLogin;
  }
}
