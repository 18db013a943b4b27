// Decides who a request comes from. Stores, rate limits and `metaForwarder` all use these functions, so that
// they agree, and no caller gets another's data.

import { STAGE } from "../contract/marks.js";
import type { CallerDetails, RequestContext } from "../contract/middleware.js";
import { encodeBase64 } from "../payload/base64.js";
import type { Stage } from "./stage.js";

/**
 * The caller's verified identity: the name from the pipeline's `callerOf`, or else one made from `authInfo`.
 * Many users share one OAuth client, so the client id is combined with the subject (`authInfo.extra.sub`) or,
 * if there is none, with the token.
 */
export function identityOf(context: RequestContext): string | undefined {
  return identityBy(callerOfOptionIn(context), context);
}

const callerOfOptionIn = (context: RequestContext): Stage["callerOf"] =>
  (context as { [STAGE]?: Stage })[STAGE]?.callerOf;

function identityBy(callerOf: Stage["callerOf"], context: RequestContext): string | undefined {
  const name = callerNameBy(callerOf, context);
  if (name) return JSON.stringify(["name", name]);
  const { authInfo } = context;
  if (!authInfo) return undefined;
  const subject = authInfo.extra?.sub ?? "";
  const who = subject === "" ? ["token", authInfo.token] : ["sub", subject];
  return JSON.stringify([authInfo.clientId, ...who]);
}

function callerNameBy(callerOf: Stage["callerOf"], context: RequestContext): string | undefined {
  const name: unknown = callerOf?.(context) ?? undefined;
  if (name === undefined || typeof name === "string") return name;
  const kind = name instanceof Promise ? "a promise" : `a value of the type ${typeof name}`;
  throw new TypeError(`The pipeline's callerOf must return a string or undefined, but returned ${kind}`);
}

/**
 * The owner of the entries that this request stores or reads. It is a hash, so that no store sees a token.
 * Without a verified identity, the `Authorization` header is used: some frameworks sign users in but set no
 * `authInfo`, and then only that header tells users apart.
 */
export async function ownerOf(context: RequestContext): Promise<string | undefined> {
  const owner = plainOwnerOf(context);
  return owner === undefined ? undefined : sha256(owner);
}

/** The owner before hashing. It may contain a token. */
export function plainOwnerOf(context: RequestContext): string | undefined {
  return unhashedOwnerBy(callerOfOptionIn(context), context);
}

/**
 * The unhashed owner of a request that has no context yet. The proxy uses it before any stage has run, to
 * choose the caller's own servers.
 */
export function unhashedOwnerBy(callerOf: Stage["callerOf"], caller: CallerDetails): string | undefined {
  return identityBy(callerOf, caller as RequestContext) ?? authorizationKeyOf(caller);
}

function authorizationKeyOf({ headers }: CallerDetails): string | undefined {
  return headers?.authorization ? JSON.stringify(["header", headers.authorization]) : undefined;
}

export async function sha256(text: string): Promise<string> {
  return encodeBase64(new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text))));
}

/**
 * Computes `context.callerKey`. An HTTP request with no session and no credentials may be anyone's, so it
 * gets a key of its own. On other transports, the connection is the caller.
 */
export function callerKeyOf(context: RequestContext, state: { connection: unknown }): unknown {
  const known = identityOf(context) ?? context.sessionId ?? authorizationKeyOf(context);
  return known ?? (context.headers ? state : state.connection);
}

/** The most groups of callers (see `listingGroupOf`) for which a tool listing is cached. */
export const MAX_LISTING_GROUPS = 256;

/**
 * A key for the group of callers who get the same tool listing. A server may list different tools for each
 * token, and a stage may list different tools for each host application.
 */
export function listingGroupOf({ authInfo, clientInfo, headers, sessionId }: CallerDetails): string {
  const host = clientInfo?.name ?? "";
  if (authInfo) return `${authInfo.token}\n${authInfo.clientId}\n${authInfo.scopes}\n${host}`;
  // A session has its own connection, and so its own cache. Only without one does the header have to count.
  return sessionId === undefined && headers?.authorization
    ? `${headers.authorization}\n${host}`
    : String(host);
}
