import { describeOAuthError, endsLogin, issuerFetch, LoginError, oauthCodeOf } from "@toolpipe/proxy/kit";
import { withTokensLock } from "./lock.js";
import type { LoginFile } from "./saved.js";

/**
 * Refreshes the access token that the server has `refused`, unless another process has already done so.
 * Returns whether there is a token to try, which may be the same one, as some issuers return it again. If the
 * issuer refuses the refresh token, the login ends. If the issuer is only down or busy, this throws and the
 * login is kept.
 */
export async function refresh(file: LoginFile, refused: string | undefined): Promise<boolean> {
  const isStillRefusedToken = (login = file.read()): boolean => login?.tokens?.access_token === refused;
  async function replace(): Promise<void> {
    const login = file.read();
    const refreshToken = login?.tokens?.refresh_token;
    if (!refreshToken || !isStillRefusedToken(login)) return;
    const { issuer, metadata, resource, client: clientInformation } = login;
    // The SDK is imported only here, so that a process which only waits for the new token doesn't load it.
    const { refreshAuthorization } = await import("@modelcontextprotocol/client");
    const changed = await refreshAuthorization(issuer, {
      metadata,
      clientInformation,
      resource,
      refreshToken,
      fetchFn: issuerFetch,
    }).then(
      ({ access_token, refresh_token }) => ({
        tokens: { access_token, refresh_token: refresh_token || refreshToken },
      }),
      (error: unknown) => {
        if (endsLogin(error)) return { tokens: undefined, endedBy: oauthCodeOf(error) };
        throw new LoginError(`its token can't be renewed now, as ${describeOAuthError(error)}`);
      },
    );
    await file.write({ ...login, ...changed });
  }
  await withTokensLock(file, replace, isStillRefusedToken);
  return !!file.read()?.tokens;
}
