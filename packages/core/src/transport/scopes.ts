// An `McpServer` of SDK v2 checks a tool's OAuth scopes before the transport hands the request on, using the
// name and arguments that the caller sent. A stage that changes either could let a forbidden call through. So
// a changed call is checked again here, and a tool that has a check is never renamed.

import { ignore } from "../basics/async.js";
import { warnOnce } from "../basics/warn-once.js";
import { SCOPE_CHECK } from "../contract/marks.js";
import type { AuthInfo, ToolCall } from "../contract/mcp.js";
import type { Awaitable } from "../contract/middleware.js";
import { INVALID_REQUEST, type Request } from "../protocol/jsonrpc.js";
import { RpcError } from "../protocol/rpc-error.js";

/** The SDK's `ScopeChallengeHandler`. It returns the scopes that a request lacks. */
export type ScopeCheck = (asked: {
  request: object;
  authInfo?: AuthInfo;
}) => Awaitable<{ scopes: readonly string[] } | undefined>;

const SETTER = "setScopeChallengeResolver";

/**
 * Patches a transport to keep the check that an `McpServer` hands to it on connecting. There is no other
 * public way to get that check.
 */
export function captureScopeCheck(transport: object): void {
  if (SCOPE_CHECK in transport) return;
  const kept: { check?: ScopeCheck } = {};
  const setOwn: unknown = Reflect.get(transport, SETTER);
  Reflect.defineProperty(transport, SCOPE_CHECK, { value: kept, configurable: true });
  Reflect.defineProperty(transport, SETTER, {
    configurable: true,
    writable: true,
    value(check: ScopeCheck) {
      kept.check = check;
      if (typeof setOwn === "function") setOwn.call(transport, check);
    },
  });
}

export function scopeCheckOf(transport: object): ScopeCheck | undefined {
  return Reflect.get(transport, SCOPE_CHECK)?.check;
}

/**
 * Rejects if the server would have demanded more scopes, had the caller sent this call itself. It is too late
 * for HTTP status 403, so this is a JSON-RPC error.
 */
export async function requireScopesOf(
  call: ToolCall,
  request: Request,
  authInfo: AuthInfo | undefined,
  check: ScopeCheck,
): Promise<void> {
  const challenge = await check({ request: { ...request, params: call }, ...(authInfo && { authInfo }) });
  if (!challenge) return;
  const scopes = [...challenge.scopes];
  throw new RpcError(INVALID_REQUEST, `Insufficient scope: ${call.name} needs ${scopes.join(" ")}`, {
    scopes,
  });
}

/**
 * Whether a tool must not be renamed, in which case a warning is printed once. Without `check`, the server
 * may have a check that the pipeline can't see, so no tool may be renamed.
 */
export function isBoundToName(name: string, check: ScopeCheck | undefined): boolean {
  if (check && !hasCheck(name, check)) return false;
  warnOnce(
    check
      ? `the tool "${name}" is not renamed, because the SDK checks its OAuth scopes by that name. To rename it, register it under the new name.`
      : "no tool is renamed for a caller with a token, as the SDK may check scopes by name and this pipeline can't see " +
          "whether it does. Attach it to the McpServer itself, or register the tools under their new names.",
  );
  return true;
}

/**
 * Probes whether the server checks scopes for a tool. It does if `check` reads the caller, the arguments or
 * `_meta`, or returns anything. The probe's getters throw, which stops the check at its first read.
 */
function hasCheck(name: string, check: ScopeCheck): boolean {
  const stop = (): never => {
    throw new Error("This request only finds out whether a tool has a scope check");
  };
  const params = Object.defineProperties({ name }, { arguments: { get: stop }, _meta: { get: stop } });
  const request = { jsonrpc: "2.0", id: 0, method: "tools/call", params };
  try {
    const answer = check(Object.defineProperty({ request }, "authInfo", { get: stop }));
    Promise.resolve(answer).catch(ignore);
    return answer !== undefined;
  } catch {
    return true;
  }
}
