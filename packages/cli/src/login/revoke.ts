import { buildDiscoveryUrls, selectClientAuthMethod } from "@modelcontextprotocol/client";
import { issuerFetch, LoginError } from "@toolpipe/proxy/kit";
import type { SavedLogin } from "./saved.js";

/**
 * Revokes a login's tokens. Returns `false` if its issuer has no revocation endpoint.
 * https://www.rfc-editor.org/rfc/rfc7009
 */
export async function revoke({ issuer, metadata, client, tokens }: SavedLogin): Promise<boolean> {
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
    // An issuer need not support revoking access tokens, so that failure counts only if there is no refresh
    // token.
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
