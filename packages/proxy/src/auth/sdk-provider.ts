import {
  auth,
  computeScopeUnion,
  extractWWWAuthenticateParams,
  isStrictScopeSuperset,
  type OAuthClientProvider,
} from "@modelcontextprotocol/client";
import { clauseFor, oauthCodeOf } from "./issuer.js";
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
      const outcome = await auth(provider, {
        serverUrl,
        resourceMetadataUrl,
        scope,
        fetchFn,
        forceReauthorization,
      }).catch((error: unknown) => {
        const advice = oauthCodeOf(error) === "invalid_client" ? "; check the client's id and secret" : "";
        throw new LoginError(clauseFor(error) + advice);
      });
      if (outcome === "AUTHORIZED") return;
      started = { refused: token, at: performance.now() };
      throw waiting();
    },
  };
}
