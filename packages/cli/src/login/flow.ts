// Runs one OAuth login in the browser. The SDK's OAuth client does the protocol. This file gives it a
// loopback listener for the redirect, and saves the tokens that it gets.
// https://modelcontextprotocol.io/specification/2025-11-25/basic/authorization
import { auth, type OAuthClientProvider, type OAuthTokens } from "@modelcontextprotocol/client";
import { counted, deferred } from "@toolpipe/core/internal";
import {
  type Discovery,
  describeOAuthError,
  discover,
  IssuerError,
  isSafeAddress,
  isSameIssuer,
  issuerFetch,
  LOGIN_SECONDS,
  LoginError,
  printable,
  within,
} from "@toolpipe/proxy/kit";
import { version } from "../usage.js";
import { checkSender, codeIn } from "./authorisation-response.js";
import { openInBrowser } from "./browser.js";
import { listenForCallback } from "./callback.js";
import { withTokensLock } from "./lock.js";
import type { LoginFile, SavedLogin } from "./saved.js";
import type { LoginTarget } from "./settings.js";

export interface LoginRequest {
  target: LoginTarget;
  file: LoginFile;
  scope?: string;
  resourceMetadataUrl?: URL;
  /** How long to wait for the user. The default is 300. */
  seconds?: number;
  opensBrowser: boolean;
  log(line: string): void;
}

/** A login that is waiting for the user to finish it in the browser. */
export interface StartedLogin {
  /** Resolves when the tokens are saved. */
  done: Promise<void>;
  /** Whether its page was opened in a browser; `undefined` if that is not known. */
  isOpened: Promise<boolean | undefined>;
  cancel(): void;
}

/**
 * The server can't be logged in to: its URL is not safe for tokens, or it has no OAuth metadata and no
 * endpoints at the default paths of earlier protocol versions.
 */
export class NoOAuthError extends LoginError {}

/** Discovers the authorisation server, registers a client if need be, and prints or opens the login page. */
export async function startLogin(request: LoginRequest): Promise<StartedLogin> {
  const { target, file, scope, resourceMetadataUrl, seconds = LOGIN_SECONDS, opensBrowser, log } = request;
  if (!isSafeAddress(target.url))
    throw new NoOAuthError("a login's tokens go only to https, or to http on loopback");
  const last = file.readIfValid();
  const { client, redirectUri } = clientFor(target, last);
  const callback = await listenForCallback(redirectUri);
  const authState: {
    client?: SavedLogin["client"];
    discovery?: Discovery;
    issuer?: string;
    verifier?: string;
    address?: URL;
    tokens?: OAuthTokens;
  } = { client };
  const provider: OAuthClientProvider = {
    redirectUrl: callback.redirectUri,
    clientMetadata: {
      client_name: "toolpipe",
      software_version: version(),
      redirect_uris: [callback.redirectUri],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: "none",
    },
    clientMetadataUrl: (target.oauth || undefined)?.clientMetadataUrl,
    // OpenID Connect gives a refresh token only with `prompt=consent`. Microsoft Entra doesn't need that
    // parameter, and refuses it where users may not consent.
    get skipOfflineAccessConsentPrompt() {
      return authState.discovery?.isEntra;
    },
    // The SDK's warnings are silenced, because they repeat the authorisation server's responses.
    sdkLogger: { warn() {} },
    state: () => callback.state,
    clientInformation: () => authState.client,
    // This method is left out for a client that the user has given. The SDK then refuses to send that
    // client's credentials to any issuer but its own.
    ...(!client && {
      saveClientInformation: (registered) => void Object.assign(authState, { client: registered }),
    }),
    discoveryState: () => authState.discovery,
    codeVerifier: () => authState.verifier ?? "",
    saveCodeVerifier: (verifier) => void Object.assign(authState, { verifier }),
    redirectToAuthorization: (address) => void Object.assign(authState, { address }),
    tokens: () => undefined,
    saveTokens: (tokens, context) => void Object.assign(authState, { tokens, issuer: context?.issuer }),
  };
  const options = { serverUrl: target.url, scope, resourceMetadataUrl, fetchFn: issuerFetch };

  async function fail(error: unknown): Promise<never> {
    const failure = error instanceof LoginError ? error : new LoginError(describeOAuthError(error));
    await callback.close(`toolpipe could not log in: ${failure.message}.`, 400);
    throw failure;
  }

  const address = await findIssuer(target, resourceMetadataUrl, last)
    .then((discovery) => {
      authState.discovery = discovery;
      return auth(provider, options);
    })
    .then(
      () => checkedLoginUrl(authState.address as URL),
      (error: unknown) => Promise.reject(whyNotStarted(error, authState)),
    )
    .catch(fail);
  log(`To log in to "${target.name}", open this address in a browser:\n${address.href}`);
  const isOpened = opensBrowser ? openInBrowser(address) : Promise.resolve(false);

  const cancelled = deferred<undefined>();
  const metadata = authState.discovery?.authorizationServerMetadata;
  async function awaitResponse(): Promise<URLSearchParams> {
    const params = await within(seconds * 1000, Promise.race([callback.arrived(), cancelled.promise]));
    if (!params) throw new LoginError(`the login was not finished within ${counted(seconds, "second")}`);
    checkSender(params, callback.state, metadata);
    if (params.get("error") !== "consent_required" || !address.searchParams.has("prompt")) return params;
    // The user is not allowed to consent. An administrator may have consented already, which counts only
    // without `prompt`, so the login is tried again without it.
    address.searchParams.delete("prompt");
    callback.redirectTo(address);
    return awaitResponse();
  }
  async function finish(): Promise<void> {
    await auth(provider, {
      ...options,
      authorizationCode: codeIn(await awaitResponse()),
      iss: metadata?.issuer,
    });
    const { access_token, refresh_token } = authState.tokens as OAuthTokens;
    const login: SavedLogin = {
      issuer: authState.issuer as string,
      metadata,
      resource: address.searchParams.get("resource") ?? undefined,
      client: authState.client as SavedLogin["client"],
      givenClient: client && { redirectUri },
      scope: address.searchParams.get("scope") ?? undefined,
      tokens: { access_token, refresh_token: refresh_token || undefined },
    };
    await withTokensLock(file, () => file.write(login));
    await callback.close("toolpipe is logged in. You can close this page.", 200);
  }
  return { done: finish().catch(fail), isOpened, cancel: () => cancelled.resolve(undefined) };
}

/**
 * Discovers the authorisation server, and checks it against `oauth.issuer`. The issuer of the last login was
 * accepted then, so no config has to name it again.
 */
async function findIssuer(
  { url, oauth }: LoginTarget,
  resourceMetadataUrl: URL | undefined,
  last: SavedLogin | undefined,
): Promise<Discovery> {
  const { issuer } = oauth || {};
  const found = await discover(url, resourceMetadataUrl, issuer ?? last?.issuer);
  const actual = found.authorizationServerMetadata?.issuer ?? found.authorizationServerUrl;
  if (!issuer || isSameIssuer(issuer, actual)) return found;
  throw new LoginError(`its authorisation server is ${printable(actual)}, and oauth.issuer names another`);
}

/**
 * Returns the OAuth client that the user has given, for this login or the last. Otherwise a new one is
 * registered, since the issuer may have forgotten an earlier registration.
 */
function clientFor(
  { oauth }: LoginTarget,
  last: SavedLogin | undefined,
): { client?: SavedLogin["client"]; redirectUri?: string } {
  const { clientId, clientSecret, issuer, redirectUri } = oauth || {};
  if (clientId)
    return { client: { client_id: clientId, client_secret: clientSecret || undefined, issuer }, redirectUri };
  if (!last?.givenClient) return { redirectUri };
  return {
    client: { ...last.client, issuer: last.issuer },
    redirectUri: redirectUri ?? last.givenClient.redirectUri,
  };
}

function checkedLoginUrl(address: URL): URL {
  if (isSafeAddress(address)) return address;
  const start = printable(`${address.protocol}${address.host && `//${address.host}`}`);
  throw new LoginError(`the login page is at ${start}, and only https, or http on loopback, is opened`);
}

/**
 * Replaces the SDK's error with a clearer one, if discovery shows that there is no OAuth or no client
 * registration.
 */
function whyNotStarted(
  error: unknown,
  { discovery, client }: { discovery?: Discovery; client?: unknown },
): unknown {
  if (!discovery || error instanceof IssuerError) return error;
  const { resourceMetadata, authorizationServerMetadata: metadata } = discovery;
  if (!resourceMetadata && !metadata) return new NoOAuthError("it offers no login by OAuth");
  return metadata && !metadata.registration_endpoint && !client
    ? new LoginError(
        "its authorisation server doesn't support dynamic client registration, so it needs --client-id, or oauth.clientId in a config",
      )
    : error;
}
