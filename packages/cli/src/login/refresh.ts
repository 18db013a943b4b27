import { clauseFor, endsLogin, issuerFetch, LoginError, oauthCodeOf } from "@toolpipe/proxy/kit";
import { exclusively } from "./lock.js";
import type { LoginFile } from "./saved.js";

/** Replaces an access token that was refused, unless another process has. Says whether there is one to try, which some issuers make the same. */
export async function refresh(file: LoginFile, refused: string | undefined): Promise<boolean> {
  const isDue = (login = file.read()): boolean => login?.tokens?.access_token === refused;
  async function replace(): Promise<void> {
    const login = file.read();
    const refreshToken = login?.tokens?.refresh_token;
    if (!refreshToken || !isDue(login)) return;
    const { issuer, metadata, resource, client: clientInformation } = login;
    // Those who only wait for the new token are spared loading this.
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
        throw new LoginError(`its token can't be renewed now, as ${clauseFor(error)}`);
      },
    );
    await file.write({ ...login, ...changed });
  }
  await exclusively(file, replace, isDue);
  return !!file.read()?.tokens;
}
