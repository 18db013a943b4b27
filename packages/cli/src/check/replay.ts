// Asks a real SDK client what it makes of a server's response, so that `toolpipe check` need not imitate its
// validation.

import {
  Client,
  InMemoryTransport,
  isJSONRPCResultResponse,
  type JSONRPCMessage,
} from "@modelcontextprotocol/client";
import type { Pipeline } from "@toolpipe/core";
import { parseJson } from "@toolpipe/core/internal";
import type { Fields, Message } from "@toolpipe/core/jsonrpc";
import { isRecord, isStateless } from "@toolpipe/core/kit";
import { messageOf } from "@toolpipe/proxy/kit";
import { CHECKER_NAME } from "./proxy-mark.js";

/** What an SDK client does with a response: the value that it returns, or the reason why it rejects it. */
export type ReplayOutcome = { received: Fields } | { rejected: string };

/**
 * Replays a recorded page of `tools/list`, and then the result in `call` if there is one, to a real SDK
 * client over an in-memory transport. With `pipe`, the client has that pipeline attached.
 */
export async function replay(
  protocolVersion: string,
  page: Fields,
  { call, pipe }: { call?: { name: string; result: unknown }; pipe?: Pipeline } = {},
): Promise<ReplayOutcome> {
  const stateless = isStateless(protocolVersion);
  // Protocol version 2026-07-28 requires these fields in a listing.
  const required = stateless ? { resultType: "complete", ttlMs: 0, cacheScope: "private" } : {};
  const about = { name: CHECKER_NAME, version: "0" };
  const capabilities = { tools: {} };
  // The round trip copies the results as a real transport would, since the in-memory one passes them by
  // reference.
  const results: Fields = JSON.parse(
    JSON.stringify({
      initialize: { protocolVersion, capabilities, serverInfo: about },
      "server/discover": { ...required, supportedVersions: [protocolVersion], capabilities },
      "tools/list": { ...required, ...page },
      "tools/call": call?.result,
    }),
  );
  const result = results[call ? "tools/call" : "tools/list"];
  if (!pipe && !isJSONRPCResultResponse({ jsonrpc: "2.0", id: 0, result })) {
    return {
      rejected:
        "its transport drops it, and the call never returns (the result or its _meta may not be an object)",
    };
  }

  const [near, far] = InMemoryTransport.createLinkedPair();
  far.onmessage = (message) => {
    const { id, method = "" } = message as Message;
    if (id !== undefined) void far.send({ jsonrpc: "2.0", id, result: results[method] } as JSONRPCMessage);
  };
  const client = new Client(about, stateless ? { versionNegotiation: { mode: "auto" } } : {});
  try {
    await client.connect(pipe?.wrapTransport(near) ?? near);
    const listing = await client.listTools();
    return { received: call ? await client.callTool({ name: call.name }) : listing };
  } catch (error) {
    return { rejected: reasonIn(messageOf(error)) };
  } finally {
    await client.close();
  }
}

/**
 * Shortens the SDK's error message, which ends in the validation issues as JSON, to their paths and messages.
 */
function reasonIn(message: string): string {
  const issues = parseJson(message.slice(message.indexOf("[")));
  if (!Array.isArray(issues)) return message;
  return issues
    .filter(isRecord)
    .map(({ path, message }) => `/${[path].flat().join("/")}: ${message}`)
    .join("; ");
}
