import type { Caller } from "../contract/middleware.js";
import { encodeBase64 } from "../payload/base64.js";

/**
 * Who an authenticated caller is. Many users share one OAuth client, so that is a client and a subject
 * (`authInfo.extra.sub`) or, where the subject is unknown, a client and a token.
 */
export function identityOf({ authInfo }: Caller): string | undefined {
  if (!authInfo) return undefined;
  const subject = authInfo.extra?.sub ?? "";
  const who = subject === "" ? ["token", authInfo.token] : ["sub", subject];
  return JSON.stringify([authInfo.clientId, ...who]);
}

/** The same, hashed, so that no store sees a token. */
export async function ownerOf(caller: Caller): Promise<string | undefined> {
  const identity = identityOf(caller);
  if (identity === undefined) return undefined;
  const bytes = new TextEncoder().encode(identity);
  return encodeBase64(new Uint8Array(await crypto.subtle.digest("SHA-256", bytes)));
}

/** How many audiences a listing is remembered for. */
export const MAX_AUDIENCES = 256;

/** The callers who are listed the same tools. A server may list others for another token, and a stage for another host. */
export function audienceOf({ authInfo, clientInfo }: Caller): string {
  const host = clientInfo?.name ?? "";
  return authInfo ? `${authInfo.token}\n${authInfo.clientId}\n${authInfo.scopes}\n${host}` : String(host);
}
