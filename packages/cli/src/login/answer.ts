// What the browser brings back from a login page.
import { timingSafeEqual } from "node:crypto";
import type { AuthorizationServerMetadata } from "@modelcontextprotocol/client";
import { LoginError, printable } from "@toolpipe/proxy/kit";

/** Throws unless it answers this very login, and comes from its issuer: https://www.rfc-editor.org/rfc/rfc9207#section-2.4 */
export function checkSender(
  params: URLSearchParams,
  state: string,
  metadata?: AuthorizationServerMetadata,
): void {
  const [got, sent] = [Buffer.from(params.get("state") ?? ""), Buffer.from(state)];
  if (got.length !== sent.length || !timingSafeEqual(got, sent))
    throw new LoginError("the browser came back with a wrong state, so its answer was not to this login");
  if (!metadata) return;
  const iss = params.get("iss");
  // Entra's metadata for all tenants has `{tenantid}` where its answers have one tenant's id.
  const names = [iss, iss?.replace(/(?<=\/)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}(?=\/|$)/, "{tenantid}")];
  if (
    iss === null
      ? metadata.authorization_response_iss_parameter_supported === true
      : !names.includes(metadata.issuer)
  )
    throw new LoginError(
      `the browser came back with an answer that is not from the issuer ${printable(metadata.issuer)}`,
    );
}

export function codeIn(params: URLSearchParams): string {
  const [code, error, description] = ["code", "error", "error_description"].map((name) => params.get(name));
  if (code && !error) return code;
  const said = printable([error ?? "no code", description].filter(Boolean).join(": "));
  throw new LoginError(`the login ${error === "access_denied" ? "was denied" : "failed"} (${said})`);
}
