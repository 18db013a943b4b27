// Builds a request's attributes as OpenTelemetry's semantic conventions for MCP define them:
// https://github.com/open-telemetry/semantic-conventions-genai/blob/main/docs/gen-ai/mcp.md
import type { Attributes } from "@opentelemetry/api";
import { type RequestContext, RpcError } from "@toolpipe/core";
import { classifyOutcome, type RequestEnding } from "./observe.js";

/**
 * The JSON-RPC error codes that blame the caller: parse error, invalid request, method not found, invalid
 * params and resource not found. A server records such a code, but does not count it as an error.
 */
const CALLER_FAULTS: unknown[] = [-32700, -32600, -32601, -32602, -32002];

/** Whether a request counts as a server's. So does one under `pipeline.run`, which has no side. */
export const isServer = ({ side }: RequestContext): boolean => side !== "client";

/** Returns the attributes that have few distinct values, and so can label metrics as well as spans. */
export function labelsOf(method: string, tool: string | undefined, context: RequestContext): Attributes {
  // A stage doesn't know the transport, but only HTTP has headers and session ids.
  const isHttp = (context.headers ?? context.sessionId) !== undefined;
  return withoutUndefined({
    "mcp.method.name": method,
    "gen_ai.tool.name": tool,
    "gen_ai.operation.name": method === "tools/call" ? "execute_tool" : undefined,
    "mcp.protocol.version": context.protocolVersion,
    "network.transport": isHttp ? "tcp" : undefined,
    "network.protocol.name": isHttp ? "http" : undefined,
  });
}

/**
 * Returns the error attributes of a request, which are empty if it succeeded. The request counts as failed
 * only if they include `error.type`.
 */
export function errorAttributesOf(ending: RequestEnding<unknown>, context: RequestContext): Attributes {
  const { outcome, errorType } = classifyOutcome(ending, context);
  if (outcome === "error") {
    const cause = errorType === "tool_error" ? undefined : errorType;
    return withoutUndefined({ "error.type": "tool_error", "toolpipe.failure.cause": cause });
  }
  const code = ending.error instanceof RpcError ? ending.error.code : undefined;
  return withoutUndefined({
    "error.type": isServer(context) && CALLER_FAULTS.includes(code) ? undefined : errorType,
    "rpc.response.status_code": code?.toString(),
  });
}

export function withoutUndefined(attributes: Attributes): Attributes {
  return Object.fromEntries(Object.entries(attributes).filter(([, value]) => value !== undefined));
}
