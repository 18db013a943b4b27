import {
  discoverOAuthServerInfo,
  IssuerMismatchError,
  type OAuthDiscoveryState,
} from "@modelcontextprotocol/client";
import { issuerFetch } from "@toolpipe/proxy/kit";

/** Finds a server's issuer. */
export async function discover(server: URL, resourceMetadataUrl?: URL): Promise<OAuthDiscoveryState> {
  const options = { resourceMetadataUrl, fetchFn: issuerFetch };
  try {
    return await discoverOAuthServerInfo(server, options);
  } catch (error) {
    if (!(error instanceof IssuerMismatchError)) throw error;
    // A server of 2025-03-26 has the metadata at its root, also for an issuer with a path. It may speak for its own origin.
    const found = await discoverOAuthServerInfo(server, { ...options, skipIssuerMetadataValidation: true });
    if (!found.resourceMetadata && found.authorizationServerMetadata?.issuer.startsWith(`${server.origin}/`))
      return found;
    throw error;
  }
}
