// A login in the browser: the SDK's OAuth client, between a listener on loopback and the file.
import { auth, type OAuthClientProvider, type OAuthTokens } from "@modelcontextprotocol/client";
import { counted, deferred } from "@toolpipe/core/internal";
import {
  clauseFor,
  type Discovery,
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
import { checkSender, codeIn } from "./answer.js";
import { openInBrowser } from "./browser.js";
import { listenForCallback } from "./callback.js";
import { exclusively } from "./lock.js";
import type { Login, LoginFile } from "./saved.js";
import type { LoginTarget } from "./settings.js";

export interface LoginRequest {
  target: LoginTarget;
  file: LoginFile;
  scope?: string;
  resourceMetadataUrl?: URL;
  seconds?: number;
  opensBrowser: boolean;
  log(line: string): void;
}

/** A login that waits for its user. */
export interface StartedLogin {
  /** Resolves when the tokens are saved. */
  done: Promise<void>;
  /** Whether its page was opened in a browser; `undefined` if that is not known. */
  isOpened: Promise<boolean | undefined>;
  cancel(): void;
}

/** The server says nothing of OAuth, and has no endpoints where the first revisions had them. */
export class NoOAuth extends LoginError {}

export async function startLogin(request: LoginRequest): Promise<StartedLogin> {
  const { target, file, scope, resourceMetadataUrl, seconds = LOGIN_SECONDS, opensBrowser, log } = request;
  if (!isSafeAddress(target.url))
    throw new NoOAuth("a login's tokens go only to https, or to http on loopback");
  const last = file.readIfSound();
  const { client, redirectUri } = clientFor(target, last);
  const callback = await listenForCallback(redirectUri);
  const held: {
    client?: Login["client"];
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
    // OpenID Connect gives a refresh token only with `prompt=consent`. Entra needs none, and refuses it where users may not consent.
    get skipOfflineAccessConsentPrompt() {
      return held.discovery?.isEntra;
    },
    // Its warnings repeat what the issuer has said.
    sdkLogger: { warn() {} },
    state: () => callback.state,
    clientInformation: () => held.client,
    // Without this, the SDK refuses to show a client that was given to another issuer than its own.
    ...(!client && {
      saveClientInformation: (registered) => void Object.assign(held, { client: registered }),
    }),
    discoveryState: () => held.discovery,
    codeVerifier: () => held.verifier ?? "",
    saveCodeVerifier: (verifier) => void Object.assign(held, { verifier }),
    redirectToAuthorization: (address) => void Object.assign(held, { address }),
    tokens: () => undefined,
    saveTokens: (tokens, context) => void Object.assign(held, { tokens, issuer: context?.issuer }),
  };
  const options = { serverUrl: target.url, scope, resourceMetadataUrl, fetchFn: issuerFetch };

  async function fail(error: unknown): Promise<never> {
    const failure = error instanceof LoginError ? error : new LoginError(clauseFor(error));
    await callback.close(`toolpipe could not log in: ${failure.message}.`, 400);
    throw failure;
  }

  const address = await findIssuer(target, resourceMetadataUrl, last)
    .then((discovery) => {
      held.discovery = discovery;
      return auth(provider, options);
    })
    .then(
      () => checked(held.address as URL),
      (error: unknown) => Promise.reject(whyNotStarted(error, held)),
    )
    .catch(fail);
  log(`To log in to "${target.name}", open this address in a browser:\n${address.href}`);
  const isOpened = opensBrowser ? openInBrowser(address) : Promise.resolve(false);

  const cancelled = deferred<undefined>();
  const metadata = held.discovery?.authorizationServerMetadata;
  async function answer(): Promise<URLSearchParams> {
    const params = await within(seconds * 1000, Promise.race([callback.arrived(), cancelled.promise]));
    if (!params) throw new LoginError(`the login was not finished within ${counted(seconds, "second")}`);
    checkSender(params, callback.state, metadata);
    if (params.get("error") !== "consent_required" || !address.searchParams.has("prompt")) return params;
    // The user may not consent here. An administrator may have done so, which counts if nobody is asked again.
    address.searchParams.delete("prompt");
    callback.sendOn(address);
    return answer();
  }
  async function finish(): Promise<void> {
    await auth(provider, { ...options, authorizationCode: codeIn(await answer()), iss: metadata?.issuer });
    const { access_token, refresh_token } = held.tokens as OAuthTokens;
    const login: Login = {
      issuer: held.issuer as string,
      metadata,
      resource: address.searchParams.get("resource") ?? undefined,
      client: held.client as Login["client"],
      givenClient: client && { redirectUri },
      scope: address.searchParams.get("scope") ?? undefined,
      tokens: { access_token, refresh_token: refresh_token || undefined },
    };
    await exclusively(file, () => file.write(login));
    await callback.close("toolpipe is logged in. You can close this page.", 200);
  }
  return { done: finish().catch(fail), isOpened, cancel: () => cancelled.resolve(undefined) };
}

/** The issuer of the last login was accepted then, and so needs no config to name it again. */
async function findIssuer(
  { url, oauth }: LoginTarget,
  resourceMetadataUrl: URL | undefined,
  last: Login | undefined,
): Promise<Discovery> {
  const { issuer } = oauth || {};
  const found = await discover(url, resourceMetadataUrl, issuer ?? last?.issuer);
  const actual = found.authorizationServerMetadata?.issuer ?? found.authorizationServerUrl;
  if (!issuer || isSameIssuer(issuer, actual)) return found;
  throw new LoginError(`its authorisation server is ${printable(actual)}, and oauth.issuer names another`);
}

/** The client that the user has given, now or for the last login. Any other is registered anew, as its issuer may have forgotten it. */
function clientFor(
  { oauth }: LoginTarget,
  last: Login | undefined,
): { client?: Login["client"]; redirectUri?: string } {
  const { clientId, clientSecret, issuer, redirectUri } = oauth || {};
  if (clientId)
    return { client: { client_id: clientId, client_secret: clientSecret || undefined, issuer }, redirectUri };
  if (!last?.givenClient) return { redirectUri };
  return {
    client: { ...last.client, issuer: last.issuer },
    redirectUri: redirectUri ?? last.givenClient.redirectUri,
  };
}

function checked(address: URL): URL {
  if (isSafeAddress(address)) return address;
  const start = printable(`${address.protocol}${address.host && `//${address.host}`}`);
  throw new LoginError(`the login page is at ${start}, and only https, or http on loopback, is opened`);
}

function whyNotStarted(
  error: unknown,
  { discovery, client }: { discovery?: Discovery; client?: unknown },
): unknown {
  if (!discovery || error instanceof IssuerError) return error;
  const { resourceMetadata, authorizationServerMetadata: metadata } = discovery;
  if (!resourceMetadata && !metadata) return new NoOAuth("it offers no login by OAuth");
  return metadata && !metadata.registration_endpoint && !client
    ? new LoginError(
        "its authorisation server registers no clients by itself, so it needs --client-id, or oauth.clientId in a config",
      )
    : error;
}
