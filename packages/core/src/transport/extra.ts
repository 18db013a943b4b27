// The SDKs pass an "extra" object beside each message, with HTTP headers, auth and stream options. This file
// types that object, and reads the sender's details from it and from the message.

import type { AuthInfo } from "../contract/mcp.js";
import type { Awaitable, CallerDetails } from "../contract/middleware.js";
import { asString, isRecord } from "../json/values.js";
import {
  CLIENT_CAPABILITIES_KEY,
  CLIENT_INFO_KEY,
  type Fields,
  type Id,
  type Message,
  PROTOCOL_VERSION_KEY,
} from "../protocol/jsonrpc.js";

/** The HTTP request, as SDK v1 (`requestInfo`) or v2 (a `Request`) hands it on. */
export interface SdkHttpRequest {
  headers?: Headers | Record<string, unknown>;
}

/**
 * What a request says of its sender: in `_meta` from protocol version 2026-07-28, and in its headers over
 * HTTP.
 */
export function describeCaller(meta: unknown, http: SdkHttpRequest | undefined): CallerDetails {
  const fields = isRecord(meta) ? meta : {};
  const headers = headersOf(http);
  const version = fields[PROTOCOL_VERSION_KEY] ?? headers?.["mcp-protocol-version"];
  const caller = callerFrom(version, fields[CLIENT_INFO_KEY], fields[CLIENT_CAPABILITIES_KEY]);
  return headers ? { ...caller, headers } : caller;
}

/** Builds the caller's details from untrusted values, and drops any that have the wrong type. */
export function callerFrom(version: unknown, info: unknown, capabilities: unknown): CallerDetails {
  return {
    protocolVersion: asString(version),
    clientInfo: asPeerInfo(info),
    clientCapabilities: isRecord(capabilities) ? capabilities : undefined,
  };
}

export function asPeerInfo(info: unknown): CallerDetails["clientInfo"] {
  return isRecord(info) && typeof info.name === "string" ? (info as CallerDetails["clientInfo"]) : undefined;
}

function headersOf(http: SdkHttpRequest | undefined): CallerDetails["headers"] {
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

/** The options of a transport's `send`, or the second argument of its `onmessage`. */
export interface SdkMessageExtra {
  /** The request on whose HTTP stream this message is sent. */
  relatedRequestId?: Id;
  requestSignal?: AbortSignal;
  headers?: Record<string, string>;
  authInfo?: AuthInfo;
  /** The HTTP request in SDK v2. SDK v1 has it as `requestInfo`. */
  request?: SdkHttpRequest;
  requestInfo?: SdkHttpRequest;
  /**
   * Set by toolpipe's proxy, which is not an SDK's HTTP server: the headers, and the id that the client
   * chose, which the proxy may have replaced.
   */
  relayed?: SdkHttpRequest & { id?: Id | null };
}

/** Hands a message to one side: to the transport, or to the SDK. */
export type Deliver = (message: Message, extra?: SdkMessageExtra) => Awaitable<void>;

/**
 * The send options for an additional request. It leaves out those for resuming and ending a stream, which
 * apply only to the caller's own request.
 */
export function forNewRequest(extra: SdkMessageExtra | undefined): SdkMessageExtra {
  const { resumptionToken, onresumptiontoken, onRequestStreamEnd, ...rest } = (extra ?? {}) as Fields;
  return rest;
}
