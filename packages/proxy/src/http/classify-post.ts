import type { IncomingMessage } from "node:http";
import { classifyInboundRequest } from "@modelcontextprotocol/server";
import { isRequest } from "@toolpipe/core/jsonrpc";
import { fromHeaderValue, mcpNameOf } from "../wire/headers.js";
import { HEADER_MISMATCH } from "../wire/messages.js";
import type { MessageSource } from "../wire/source.js";
import { Rejection } from "./rejection.js";

/**
 * Returns whether a POST with no session id is a stateless request (protocol version 2026-07-28 or later),
 * rather than one of an earlier version. It throws a `Rejection` if the request is invalid, or if its `Mcp-*`
 * headers disagree with its body.
 * https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/streamable-http#server-validation
 */
export function isStatelessPost({ headers }: IncomingMessage, sources: MessageSource[]): boolean {
  const header = (name: string): string | undefined => headers[name] as string | undefined;
  const messages = sources.map(({ message }) => message);
  const [message] = messages;
  const outcome = classifyInboundRequest({
    httpMethod: "POST",
    protocolVersionHeader: header("mcp-protocol-version"),
    mcpMethodHeader: header("mcp-method"),
    mcpNameHeader: header("mcp-name"),
    body: messages.length > 1 ? messages : message,
  });
  if (outcome.kind === "legacy") return false;
  const id = message?.id;
  if (outcome.kind === "reject") {
    throw new Rejection(outcome.httpStatus, outcome.message, { code: outcome.code, data: outcome.data, id });
  }
  // The headers must match the body, because a gateway in front of the proxy may have routed or authorised
  // the request by them.
  if (message && isRequest(message)) {
    const name = mcpNameOf(message);
    const namesIt = name === undefined || fromHeaderValue(header("mcp-name")) === name;
    if (!header("mcp-protocol-version") || !header("mcp-method") || !namesIt) {
      const text = "The headers MCP-Protocol-Version, Mcp-Method and Mcp-Name must agree with the body";
      throw new Rejection(400, text, { code: HEADER_MISMATCH, id });
    }
  }
  return true;
}
