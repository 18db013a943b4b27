import type { Caller } from "../contract/middleware.js";
import { isRecord } from "../json/values.js";
import { CLIENT_CAPABILITIES_KEY, CLIENT_INFO_KEY, PROTOCOL_VERSION_KEY } from "../protocol/jsonrpc.js";

/** The HTTP request, as SDK v1 (`requestInfo`) or v2 (a `Request`) hands it on. */
export interface HttpRequest {
  headers?: Headers | Record<string, unknown>;
}

/** What a request says of its sender: in `_meta` on the stateless era, and in its headers over HTTP. */
export function describeCaller(meta: unknown, http: HttpRequest | undefined): Caller {
  const fields = isRecord(meta) ? meta : {};
  const headers = headersOf(http);
  const version = fields[PROTOCOL_VERSION_KEY] ?? headers?.["mcp-protocol-version"];
  const caller = callerFrom(version, fields[CLIENT_INFO_KEY], fields[CLIENT_CAPABILITIES_KEY]);
  return headers ? { ...caller, headers } : caller;
}

/** Takes of what a peer has sent only that which has the right form. */
export function callerFrom(version: unknown, info: unknown, capabilities: unknown): Caller {
  return {
    protocolVersion: typeof version === "string" ? version : undefined,
    clientInfo: isRecord(info) && typeof info.name === "string" ? (info as Caller["clientInfo"]) : undefined,
    clientCapabilities: isRecord(capabilities) ? capabilities : undefined,
  };
}

function headersOf(http: HttpRequest | undefined): Caller["headers"] {
  const headers = http?.headers;
  if (!isRecord(headers)) return undefined;
  const entries =
    typeof headers.get === "function" ? [...(headers as unknown as Headers)] : Object.entries(headers);
  return Object.fromEntries(
    entries
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => [name.toLowerCase(), Array.isArray(value) ? value.join(", ") : String(value)]),
  );
}
