import {
  auth,
  computeScopeUnion,
  extractWWWAuthenticateParams,
  IssuerMismatchError,
  isStrictScopeSuperset,
  type OAuthClientProvider,
} from "@modelcontextprotocol/client";
import { type Discovery, discover } from "./discovery.js";
import { clauseFor, endsLogin, oauthCodeOf } from "./issuer.js";
import { LOGIN_SECONDS, LoginError, type OAuthProvider, type TokenSource } from "./provider.js";

const waiting = (): LoginError =>
  new LoginError("it needs a login, which has been started; try again when that is done", {
    awaitsLogin: true,
  });

/** Runs the SDK's OAuth client for one of its providers, as the SDK's own transports do. */
export function tokenSourceOf(given: OAuthProvider): TokenSource {
  const provider = given as OAuthClientProvider;
  let started: { refused: string | undefined; at: number } | undefined;
  return {
    token: async () => (await provider.tokens())?.access_token,
    async onUnauthorized({ response, serverUrl, fetchFn, token }) {
      // A second login would replace the verifier that the first one needs.
      if (started && started.refused === token && performance.now() - started.at < LOGIN_SECONDS * 1000)
        throw waiting();
      const { resourceMetadataUrl, scope: asked } = extractWWWAuthenticateParams(response);
      const granted = (await provider.tokens())?.scope;
      const scope = response.status === 403 ? computeScopeUnion(granted, asked) : asked;
      // A refresh can't widen a token's scope.
      const forceReauthorization = response.status === 403 && isStrictScopeSuperset(scope, granted);
      const options = { serverUrl, resourceMetadataUrl, scope, fetchFn, forceReauthorization };
      const outcome = await authorize(provider, options).catch((error: unknown) => {
        const advice = oauthCodeOf(error) === "invalid_client" ? "; check the client's id and secret" : "";
        throw new LoginError(clauseFor(error) + advice);
      });
      if (outcome === "AUTHORIZED") return;
      started = { refused: token, at: performance.now() };
      throw waiting();
    },
  };
}

/** The SDK's `auth`, which by itself gives up on an issuer whose name differs, and on a refresh token that is dead in other words than `invalid_grant`. */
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
      return authorize(knowing(provider, discovery), { ...options, skipIssuerMetadataValidation: true });
    }
    if (options.forceReauthorization || !endsLogin(error) || !(await provider.tokens())?.refresh_token)
      throw error;
    return auth(provider, { ...options, forceReauthorization: true });
  }
}

/** The provider with a discovery that has been checked, so that the SDK makes none of its own. */
function knowing(provider: OAuthClientProvider, discovery: Discovery): OAuthClientProvider {
  return new Proxy(provider, {
    get(target, key) {
      const member: unknown = key === "discoveryState" ? () => discovery : Reflect.get(target, key);
      return typeof member === "function" ? member.bind(target) : member;
    },
  });
}
