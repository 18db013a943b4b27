// Who a request comes from. Stores, rate limits and the forwarder all go by what is decided here.

import { STAGE } from "../contract/marks.js";
import type { Caller, RequestContext } from "../contract/middleware.js";
import { encodeBase64 } from "../payload/base64.js";
import type { Stage } from "./stage.js";

/**
 * Who the caller is, as far as the server's author vouches for it: by the pipeline's `callerOf`, or else by `authInfo`.
 * Many users share one OAuth client, so that gives a client and a subject (`authInfo.extra.sub`) or, where the subject
 * is unknown, a client and a token.
 */
export function identityOf(context: RequestContext): string | undefined {
  return identityBy(callerOfAt(context), context);
}

const callerOfAt = (context: RequestContext): Stage["callerOf"] =>
  (context as { [STAGE]?: Stage })[STAGE]?.callerOf;

function identityBy(callerOf: Stage["callerOf"], context: RequestContext): string | undefined {
  const name = nameOf(callerOf, context);
  if (name) return JSON.stringify(["name", name]);
  const { authInfo } = context;
  if (!authInfo) return undefined;
  const subject = authInfo.extra?.sub ?? "";
  const who = subject === "" ? ["token", authInfo.token] : ["sub", subject];
  return JSON.stringify([authInfo.clientId, ...who]);
}

function nameOf(callerOf: Stage["callerOf"], context: RequestContext): string | undefined {
  const name: unknown = callerOf?.(context) ?? undefined;
  if (name === undefined || typeof name === "string") return name;
  const kind = name instanceof Promise ? "a promise" : `a value of the type ${typeof name}`;
  throw new TypeError(`The pipeline's callerOf must return a string or undefined, but returned ${kind}`);
}

/**
 * Whose a stored entry is, as a hash, so that no store sees a token. Some frameworks sign users in and set no
 * `authInfo`. The header that they have checked is then all that tells those users apart.
 */
export async function ownerOf(context: RequestContext): Promise<string | undefined> {
  const owner = plainOwnerOf(context);
  return owner === undefined ? undefined : sha256(owner);
}

export function plainOwnerOf(context: RequestContext): string | undefined {
  return plainOwnerBy(callerOfAt(context), context);
}

/** Who a request belongs to. A proxy asks this before any stage has seen the request, to choose the caller's own servers. */
export function plainOwnerBy(callerOf: Stage["callerOf"], caller: Caller): string | undefined {
  return identityBy(callerOf, caller as RequestContext) ?? headerOf(caller);
}

function headerOf({ headers }: Caller): string | undefined {
  return headers?.authorization ? JSON.stringify(["header", headers.authorization]) : undefined;
}

export async function sha256(text: string): Promise<string> {
  return encodeBase64(new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text))));
}

/** An HTTP request with no session and no credentials may be anyone's, so its key is its own. */
export function callerKeyOf(context: RequestContext, state: { connection: unknown }): unknown {
  const known = identityOf(context) ?? context.sessionId ?? headerOf(context);
  return known ?? (context.headers ? state : state.connection);
}

/** How many audiences a listing is remembered for. */
export const MAX_AUDIENCES = 256;

/** The callers who are listed the same tools. A server may list others for another token, and a stage for another host. */
export function audienceOf({ authInfo, clientInfo, headers, sessionId }: Caller): string {
  const host = clientInfo?.name ?? "";
  if (authInfo) return `${authInfo.token}\n${authInfo.clientId}\n${authInfo.scopes}\n${host}`;
  return sessionId === undefined && headers?.authorization
    ? `${headers.authorization}\n${host}`
    : String(host);
}
