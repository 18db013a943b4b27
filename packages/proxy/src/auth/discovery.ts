// Finds an MCP server's issuer (its OAuth authorisation server). RFC 8414 requires the issuer's metadata to
// give exactly the name that the MCP server gives for it. Several real issuers don't, so a more tolerant
// check replaces the SDK's: https://www.rfc-editor.org/rfc/rfc8414#section-3.3
import type { OAuthDiscoveryState } from "@modelcontextprotocol/client";
import { isRecord } from "@toolpipe/core/kit";
import { printable } from "../log.js";
import { issuerFetch } from "./issuer.js";
import { LoginError } from "./provider.js";

/** What was discovered about an MCP server's issuer. */
export interface Discovery extends OAuthDiscoveryState {
  /** Whether the issuer is Microsoft Entra. That shows in a metadata field which the SDK drops. */
  isEntra: boolean;
}

/** Compares two issuer identifiers, ignoring a trailing slash. */
export const isSameIssuer = (a: string, b: string): boolean => a.replace(/\/$/, "") === b.replace(/\/$/, "");
const originOf = (address: string): string | undefined =>
  URL.canParse(address) ? new URL(address).origin : undefined;

/**
 * Discovers the issuer of an MCP server, and its metadata. The issuer's name for itself must match the
 * server's name for it, apart from a trailing slash, or else match `trusted`, the issuer that the user has
 * configured. Otherwise this throws a `LoginError`.
 */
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
  const {
    authorizationServerUrl: nameFromServer,
    authorizationServerMetadata: metadata,
    resourceMetadata,
  } = found;
  const nameFromIssuer = metadata?.issuer ?? nameFromServer;
  // A server of protocol version 2025-03-26 names no issuer. It serves the issuer's metadata at its own root,
  // even if the issuer's identifier has a path.
  const isServersOwn = !resourceMetadata && nameFromIssuer.startsWith(`${server.origin}/`);
  if (isSameIssuer(nameFromIssuer, nameFromServer) || isServersOwn) return { ...found, isEntra };
  if (!trusted || !isSameIssuer(nameFromIssuer, trusted))
    throw new LoginError(
      `its authorisation server ${printable(nameFromServer)} calls itself ${printable(nameFromIssuer)}; if you trust that, give it as oauth.issuer in a config`,
    );
  if (originOf(nameFromIssuer) === originOf(nameFromServer)) return { ...found, isEntra };
  // Any server can claim the trusted name in its metadata, and would then be sent the secrets meant for that
  // issuer. So the endpoints are fetched from the trusted issuer itself.
  const own = await discoverAuthorizationServerMetadata(nameFromIssuer, { fetchFn });
  return { ...found, authorizationServerUrl: nameFromIssuer, authorizationServerMetadata: own, isEntra };
}
