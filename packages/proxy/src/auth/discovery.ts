// Finds a server's issuer. RFC 8414 wants an issuer's metadata to name it exactly as the server does, which several real
// ones don't: https://www.rfc-editor.org/rfc/rfc8414#section-3.3
import type { OAuthDiscoveryState } from "@modelcontextprotocol/client";
import { isRecord } from "@toolpipe/core/kit";
import { printable } from "../log.js";
import { issuerFetch } from "./issuer.js";
import { LoginError } from "./provider.js";

export interface Discovery extends OAuthDiscoveryState {
  /** Whether the issuer is Microsoft Entra, as a field of its metadata shows that the SDK leaves out. */
  isEntra: boolean;
}

export const isSameIssuer = (a: string, b: string): boolean => a.replace(/\/$/, "") === b.replace(/\/$/, "");
const originOf = (address: string): string | undefined =>
  URL.canParse(address) ? new URL(address).origin : undefined;

/** `trusted` is the issuer that the user has named. Any other may differ from the server's name for it only by a last slash. */
export async function discover(server: URL, resourceMetadataUrl?: URL, trusted?: string): Promise<Discovery> {
  const { discoverAuthorizationServerMetadata, discoverOAuthServerInfo } = await import(
    "@modelcontextprotocol/client"
  );
  let isEntra = false;
  async function fetchFn(url: string | URL, init?: RequestInit): Promise<Response> {
    const response = await issuerFetch(url, init);
    const document: unknown =
      response.ok &&
      (await response
        .clone()
        .json()
        .catch(() => undefined));
    isEntra ||= isRecord(document) && "cloud_instance_name" in document;
    return response;
  }
  const found = await discoverOAuthServerInfo(server, {
    resourceMetadataUrl,
    fetchFn,
    skipIssuerMetadataValidation: true,
  });
  const { authorizationServerUrl: named, authorizationServerMetadata: metadata, resourceMetadata } = found;
  const claimed = metadata?.issuer ?? named;
  // A server of 2025-03-26 names no issuer. It has the metadata at its root, also for an issuer with a path.
  const isServersOwn = !resourceMetadata && claimed.startsWith(`${server.origin}/`);
  if (isSameIssuer(claimed, named) || isServersOwn) return { ...found, isEntra };
  if (!trusted || !isSameIssuer(claimed, trusted))
    throw new LoginError(
      `its authorisation server ${printable(named)} calls itself ${printable(claimed)}; if you trust that, give it as oauth.issuer in a config`,
    );
  if (originOf(claimed) === originOf(named)) return { ...found, isEntra };
  // Anyone can claim the trusted name, and would be sent its secrets. So that issuer is asked for its endpoints itself.
  const own = await discoverAuthorizationServerMetadata(claimed, { fetchFn });
  return { ...found, authorizationServerUrl: claimed, authorizationServerMetadata: own, isEntra };
}
