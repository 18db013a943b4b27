// What is done with a saved login at its issuer.
import {
  buildDiscoveryUrls,
  refreshAuthorization,
  selectClientAuthMethod,
} from "@modelcontextprotocol/client";
import { clauseFor, issuerFetch, LoginError, oauthCodeOf } from "@toolpipe/proxy/kit";
import { exclusively } from "./lock.js";
import type { Login, LoginFile } from "./saved.js";

/** The errors after which a refresh token will never work. Others may pass, and cost no login. */
const FINAL = ["invalid_grant", "invalid_client", "unauthorized_client"];

/** Replaces an access token that was refused, unless another process has. Gives the login as it is then. */
export function refresh(file: LoginFile, refused: string | undefined): Promise<Login | undefined> {
  return exclusively(file, async () => {
    const login = file.read();
    if (!login?.tokens?.refresh_token || login.tokens.access_token !== refused) return login;
    const { issuer, metadata, resource, client: clientInformation, tokens } = login;
    const refreshToken = tokens.refresh_token as string;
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
        const endedBy = oauthCodeOf(error) ?? "";
        if (FINAL.includes(endedBy)) return { tokens: undefined, endedBy };
        throw new LoginError(`its token can't be renewed now, as ${clauseFor(error)}`);
      },
    );
    await file.write({ ...login, ...changed });
    return { ...login, ...changed };
  });
}

/** Revokes a login's tokens, as RFC 7009 has it; `false` if its issuer doesn't offer that. */
export async function revoke({ issuer, metadata, client, tokens }: Login): Promise<boolean> {
  const endpoint =
    metadata &&
    ("revocation_endpoint" in metadata ? metadata.revocation_endpoint : await revocationEndpointOf(issuer));
  if (typeof endpoint !== "string") return false;
  const { client_id, client_secret = "" } = client;
  const method = selectClientAuthMethod(client, metadata?.token_endpoint_auth_methods_supported ?? []);
  const basic = `Basic ${Buffer.from(`${client_id}:${client_secret}`).toString("base64")}`;
  for (const kind of ["refresh_token", "access_token"] as const) {
    const token = tokens?.[kind];
    if (!token) continue;
    const response = await issuerFetch(endpoint, {
      method: "POST",
      headers: method === "client_secret_basic" ? { authorization: basic } : {},
      body: new URLSearchParams({
        token,
        token_type_hint: kind,
        ...(method !== "client_secret_basic" && { client_id }),
        ...(method === "client_secret_post" && { client_secret }),
      }),
    });
    await response.body?.cancel();
    // An issuer need not be able to revoke an access token by itself.
    if (!response.ok && (kind === "refresh_token" || !tokens?.refresh_token))
      throw new LoginError(`the authorisation server answered with HTTP ${response.status}`);
  }
  return true;
}

/** The SDK leaves this field out of an OpenID provider's metadata, so the document is read again. */
async function revocationEndpointOf(issuer: string): Promise<unknown> {
  for (const { url } of buildDiscoveryUrls(issuer)) {
    const response = await issuerFetch(url);
    if (response.ok)
      return ((await response.json()) as { revocation_endpoint?: unknown }).revocation_endpoint;
    await response.body?.cancel();
  }
  return undefined;
}
