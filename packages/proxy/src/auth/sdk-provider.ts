import {
  auth,
  computeScopeUnion,
  extractWWWAuthenticateParams,
  IssuerMismatchError,
  isStrictScopeSuperset,
  type OAuthClientProvider,
} from "@modelcontextprotocol/client";
import { type Discovery, discover } from "./discovery.js";
import { describeOAuthError, endsLogin, oauthCodeOf } from "./issuer.js";
import { LOGIN_SECONDS, LoginError, type OAuthProvider, type TokenSource } from "./provider.js";

const loginPendingError = (): LoginError =>
  new LoginError("it needs a login, which has been started; try again when that is done", {
    awaitsLogin: true,
  });

/**
 * Adapts an SDK `OAuthClientProvider` to a `TokenSource`. When a token is refused, it runs the SDK's OAuth
 * flow, as the SDK's own transports do.
 */
export function tokenSourceOf(given: OAuthProvider): TokenSource {
  const provider = given as OAuthClientProvider;
  let pendingLogin: { refusedToken: string | undefined; at: number } | undefined;
  return {
    token: async () => (await provider.tokens())?.access_token,
    async onUnauthorized({ response, serverUrl, fetchFn, token }) {
      // A second login would overwrite the PKCE code verifier that the pending login needs.
      if (
        pendingLogin &&
        pendingLogin.refusedToken === token &&
        performance.now() - pendingLogin.at < LOGIN_SECONDS * 1000
      )
        throw loginPendingError();
      const { resourceMetadataUrl, scope: asked } = extractWWWAuthenticateParams(response);
      const granted = (await provider.tokens())?.scope;
      const scope = response.status === 403 ? computeScopeUnion(granted, asked) : asked;
      // A refresh can't widen a token's scope.
      const forceReauthorization = response.status === 403 && isStrictScopeSuperset(scope, granted);
      const options = { serverUrl, resourceMetadataUrl, scope, fetchFn, forceReauthorization };
      const outcome = await authorize(provider, options).catch((error: unknown) => {
        const advice = oauthCodeOf(error) === "invalid_client" ? "; check the client's id and secret" : "";
        throw new LoginError(describeOAuthError(error) + advice);
      });
      if (outcome === "AUTHORIZED") return;
      pendingLogin = { refusedToken: token, at: performance.now() };
      throw loginPendingError();
    },
  };
}

/**
 * Runs the SDK's `auth`, and recovers in two cases where that gives up. If the issuer's metadata gives a
 * different name, the more tolerant `discover` decides. If a refresh token is refused for good with a code
 * other than `invalid_grant`, a new login is started.
 */
async function authorize(
  provider: OAuthClientProvider,
  options: Parameters<typeof auth>[1] & { serverUrl: URL },
): ReturnType<typeof auth> {
  try {
    return await auth(provider, options);
  } catch (error) {
    if (error instanceof IssuerMismatchError && !options.skipIssuerMetadataValidation) {
      const trusted = (await provider.clientInformation())?.issuer;
      const discovery = await discover(options.serverUrl, options.resourceMetadataUrl, trusted);
      await provider.saveDiscoveryState?.(discovery);
      return authorize(withDiscovery(provider, discovery), {
        ...options,
        skipIssuerMetadataValidation: true,
      });
    }
    if (options.forceReauthorization || !endsLogin(error) || !(await provider.tokens())?.refresh_token)
      throw error;
    return auth(provider, { ...options, forceReauthorization: true });
  }
}

/** Wraps the provider so that it returns an already validated discovery, and the SDK skips its own. */
function withDiscovery(provider: OAuthClientProvider, discovery: Discovery): OAuthClientProvider {
  return new Proxy(provider, {
    get(target, key) {
      const member: unknown = key === "discoveryState" ? () => discovery : Reflect.get(target, key);
      return typeof member === "function" ? member.bind(target) : member;
    },
  });
}
