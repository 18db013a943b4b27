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

/** What an SDK client makes of an answer: the value that it hands on, or why it has none. */
export type Verdict = { received: Fields } | { rejected: string };

/** Plays a page of tools to a real SDK client, which may have a pipeline, and then a tool's result if one is given. */
export async function replay(
  protocolVersion: string,
  page: Fields,
  { call, pipe }: { call?: { name: string; result: unknown }; pipe?: Pipeline } = {},
): Promise<Verdict> {
  const stateless = isStateless(protocolVersion);
  const required = stateless ? { resultType: "complete", ttlMs: 0, cacheScope: "private" } : {};
  const about = { name: CHECKER_NAME, version: "0" };
  const capabilities = { tools: {} };
  const answers: Fields = JSON.parse(
    JSON.stringify({
      initialize: { protocolVersion, capabilities, serverInfo: about },
      "server/discover": { ...required, supportedVersions: [protocolVersion], capabilities },
      "tools/list": { ...required, ...page },
      "tools/call": call?.result,
    }),
  );
  const result = answers[call ? "tools/call" : "tools/list"];
  if (!pipe && !isJSONRPCResultResponse({ jsonrpc: "2.0", id: 0, result })) {
    return {
      rejected: "its transport drops it, and the call never returns (is the result or its _meta no object?)",
    };
  }

  const [near, far] = InMemoryTransport.createLinkedPair();
  far.onmessage = (message) => {
    const { id, method = "" } = message as Message;
    if (id !== undefined) void far.send({ jsonrpc: "2.0", id, result: answers[method] } as JSONRPCMessage);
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

/** The SDK's message ends in the schema's issues, as JSON. */
function reasonIn(message: string): string {
  const issues = parseJson(message.slice(message.indexOf("[")));
  if (!Array.isArray(issues)) return message;
  return issues
    .filter(isRecord)
    .map(({ path, message }) => `/${[path].flat().join("/")}: ${message}`)
    .join("; ");
}
