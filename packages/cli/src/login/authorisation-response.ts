// Validates the OAuth authorisation response: the query with which the browser is redirected back after a
// login. https://www.rfc-editor.org/rfc/rfc6749#section-4.1.2
import { timingSafeEqual } from "node:crypto";
import type { AuthorizationServerMetadata } from "@modelcontextprotocol/client";
import { LoginError, printable } from "@toolpipe/proxy/kit";

/**
 * Throws unless the response has this login's `state`, and comes from the expected issuer:
 * https://www.rfc-editor.org/rfc/rfc9207#section-2.4
 */
export function checkSender(
  params: URLSearchParams,
  state: string,
  metadata?: AuthorizationServerMetadata,
): void {
  const [got, sent] = [Buffer.from(params.get("state") ?? ""), Buffer.from(state)];
  if (got.length !== sent.length || !timingSafeEqual(got, sent))
    throw new LoginError(
      "the browser came back with a wrong state parameter, so its response does not belong to this login",
    );
  if (!metadata) return;
  const iss = params.get("iss");
  // Microsoft Entra's multi-tenant metadata has `{tenantid}` in its issuer, where a response has one tenant's
  // id.
  const names = [iss, iss?.replace(/(?<=\/)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}(?=\/|$)/, "{tenantid}")];
  if (
    iss === null
      ? metadata.authorization_response_iss_parameter_supported === true
      : !names.includes(metadata.issuer)
  )
    throw new LoginError(
      `the browser came back with a response that is not from the issuer ${printable(metadata.issuer)}`,
    );
}

/** Returns the authorisation code, or throws with the error that the authorisation server sent instead. */
export function codeIn(params: URLSearchParams): string {
  const [code, error, description] = ["code", "error", "error_description"].map((name) => params.get(name));
  if (code && !error) return code;
  const said = printable([error ?? "no code", description].filter(Boolean).join(": "));
  throw new LoginError(`the login ${error === "access_denied" ? "was denied" : "failed"} (${said})`);
}
