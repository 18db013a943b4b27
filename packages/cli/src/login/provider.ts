import type { OAuthProvider, TokenSource } from "@toolpipe/proxy";
import { LoginError, messageOf } from "@toolpipe/proxy/kit";
import type { Attendance, LoginPrompt } from "./prompt.js";
import { LoginFile } from "./saved.js";
import { type LoginTarget, loginCommand, type OAuthSettings, scopeOf } from "./settings.js";

/** Where a remote server's tokens come from; `undefined` if it is to have none. */
export async function providerFor(
  target: LoginTarget,
  attendance: Attendance,
): Promise<TokenSource | OAuthProvider | undefined> {
  const { oauth } = target;
  if (oauth === false) return undefined;
  return oauth?.grant === "client_credentials" ? clientCredentials(oauth) : savedLogin(target, attendance);
}

/** The file is read for each request, so that a login or logout in another process counts at once. */
function savedLogin(target: LoginTarget, attendance: Attendance): TokenSource {
  const file = new LoginFile(target.url);
  const advice = `run ${loginCommand(target)}`;
  let prompt: LoginPrompt | undefined;
  return {
    advice,
    listsLogin: attendance.listsLogin,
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
      prompt ??= new LoginPrompt(target, file, attendance);
      return prompt.onUnauthorized(challenge);
    },
  };
}

/** These tokens can be had again at any time, and so stay in memory. */
async function clientCredentials(oauth: OAuthSettings): Promise<OAuthProvider> {
  const { ClientCredentialsProvider, PrivateKeyJwtProvider } = await import("@modelcontextprotocol/client");
  const { clientId = "", clientSecret = "", privateKey, algorithm = "RS256", issuer } = oauth;
  const common = { clientId, expectedIssuer: issuer, logger: { warn() {} } };
  const provider = privateKey
    ? new PrivateKeyJwtProvider({ ...common, privateKey, algorithm })
    : new ClientCredentialsProvider({ ...common, clientSecret });
  // The SDK would ask for every scope that the server has, before those that were given.
  const prepare = provider.prepareTokenRequest.bind(provider);
  return Object.assign(provider, {
    prepareTokenRequest: (scope?: string) => prepare(scopeOf(oauth) ?? scope),
  });
}
