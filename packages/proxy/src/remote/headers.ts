import { paramHeaders, toHeaderValue } from "@toolpipe/core/internal";
import { PROTOCOL_VERSION_KEY, type Request } from "@toolpipe/core/jsonrpc";
import { mcpNameOf } from "../wire/headers.js";
import type { ListedTools } from "../wire/listed-tools.js";
import { isOfStatelessEra, metaIn } from "../wire/messages.js";
import type { MessageSource } from "../wire/source.js";

/**
 * Returns the `Mcp-*` headers that a request needs from protocol version 2026-07-28, or none for an earlier
 * version. The host's `Mcp-Param-*` headers are passed on unless a middleware has changed the arguments. If
 * the tool's schema is known, they are also derived from the arguments.
 */
export function statelessHeaders(
  { request, source }: { request: Request; source?: MessageSource },
  tools: ListedTools,
): Record<string, string> {
  if (!isOfStatelessEra(request)) return {};
  const { method, params } = request;
  const name = mcpNameOf(request);
  const tool = method === "tools/call" ? tools.get(name) : undefined;
  const isAsSent =
    source?.message.method === method && source.message.params?.arguments === params?.arguments;
  return {
    "mcp-protocol-version": String(metaIn(request)?.[PROTOCOL_VERSION_KEY]),
    "mcp-method": toHeaderValue(method),
    ...(name !== undefined && { "mcp-name": toHeaderValue(name) }),
    ...(isAsSent && source.paramHeaders),
    ...(tool && paramHeaders(tool, params?.arguments)),
  };
}
