import { isStateless } from "../kit/revision.js";
import { INTERNAL_ERROR, RpcError } from "../rpc-error.js";
import type { Fields, Message, Request } from "./jsonrpc.js";

const CACHEABLE = ["tools/list", "resources/list", "resources/templates/list", "resources/read"];

/** The response for a result that a stage made or changed, with the fields that its revision requires. */
export function resultResponse(
  request: Request,
  result: Fields,
  protocolVersion: string | undefined,
): Message {
  if (!isStateless(protocolVersion)) return { jsonrpc: "2.0", id: request.id, result };
  const { resultType = "complete", ttlMs = 0, cacheScope = "private" } = result;
  const cacheable = resultType === "complete" && CACHEABLE.includes(request.method);
  return {
    jsonrpc: "2.0",
    id: request.id,
    result: { ...result, resultType, ...(cacheable && { ttlMs, cacheScope }) },
  };
}

export function errorResponse({ id }: Request, error: unknown): Message {
  const { code, message, data } =
    error instanceof RpcError
      ? error
      : new RpcError(INTERNAL_ERROR, String((error as Error)?.message ?? error));
  return { jsonrpc: "2.0", id, error: { code, message, ...(data !== undefined && { data }) } };
}
