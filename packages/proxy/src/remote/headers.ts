import { paramHeaders, toHeaderValue } from "@toolpipe/core/internal";
import { PROTOCOL_VERSION_KEY, type Request } from "@toolpipe/core/jsonrpc";
import { nameOf } from "../wire/headers.js";
import type { ListedTools } from "../wire/listed-tools.js";
import { isOfStatelessEra, metaIn } from "../wire/messages.js";
import type { Source } from "../wire/source.js";

/** The headers that a request of the stateless era needs. The host's `Mcp-Param-*` go on unless a stage has changed the arguments. */
export function statelessHeaders(
  { request, source }: { request: Request; source?: Source },
  tools: ListedTools,
): Record<string, string> {
  if (!isOfStatelessEra(request)) return {};
  const { method, params } = request;
  const name = nameOf(request);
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
