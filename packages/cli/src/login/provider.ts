import type { OAuthProvider, TokenSource } from "@toolpipe/proxy";
import { LoginError, messageOf } from "@toolpipe/proxy/kit";
import type { LoginPrompt, LoginPromptOptions } from "./prompt.js";
import { LoginFile } from "./saved.js";
import { configuredScope, type LoginTarget, loginCommand, type OAuthSettings } from "./settings.js";

/**
 * Returns the proxy's source of OAuth tokens for a remote server: client credentials, or the login that is
 * saved on disk. Returns `undefined` for `oauth: false`.
 */
export async function providerFor(
  target: LoginTarget,
  promptOptions: LoginPromptOptions,
): Promise<TokenSource | OAuthProvider | undefined> {
  const { oauth } = target;
  if (oauth === false) return undefined;
  return oauth?.grant === "client_credentials" ? clientCredentials(oauth) : savedLogin(target, promptOptions);
}

/**
 * Serves the saved login's token. After a 401 it tries a refresh, and then asks the user to log in. The file
 * is read for each request, so that a login or logout in another process takes effect at once.
 */
function savedLogin(target: LoginTarget, promptOptions: LoginPromptOptions): TokenSource {
  const file = new LoginFile(target.url);
  const advice = `run ${loginCommand(target)}`;
  let prompt: LoginPrompt | undefined;
  return {
    advice,
    listsLogin: promptOptions.listsLogin,
    async token() {
      try {
        const saved = file.read();
        prompt?.noteSaved(saved);
        return saved?.tokens?.access_token;
      } catch (error) {
        throw new LoginError(`${messageOf(error)}; to replace it, ${advice}`);
      }
    },
    async onUnauthorized(challenge) {
      if (challenge.response.status === 401 && file.read()?.tokens?.refresh_token) {
        const { refresh } = await import("./refresh.js");
        const hasToken = await refresh(file, challenge.token).catch((error: unknown) => {
          throw new LoginError(`${messageOf(error)}; try again later, or ${advice}`);
        });
        if (hasToken) return;
      }
      const { LoginPrompt } = await import("./prompt.js");
      prompt ??= new LoginPrompt(target, file, promptOptions);
      return prompt.onUnauthorized(challenge);
    },
  };
}

/**
 * Uses the client credentials grant. Its tokens can be requested again at any time, so they are not saved.
 */
async function clientCredentials(oauth: OAuthSettings): Promise<OAuthProvider> {
  const { ClientCredentialsProvider, PrivateKeyJwtProvider } = await import("@modelcontextprotocol/client");
  const { clientId = "", clientSecret = "", privateKey, algorithm = "RS256", issuer } = oauth;
  const common = { clientId, expectedIssuer: issuer, logger: { warn() {} } };
  const provider = privateKey
    ? new PrivateKeyJwtProvider({ ...common, privateKey, algorithm })
    : new ClientCredentialsProvider({ ...common, clientSecret });
  // The configured scopes take priority. The SDK would otherwise ask for every scope that the server
  // supports.
  const prepare = provider.prepareTokenRequest.bind(provider);
  return Object.assign(provider, {
    prepareTokenRequest: (scope?: string) => prepare(configuredScope(oauth) ?? scope),
  });
}
