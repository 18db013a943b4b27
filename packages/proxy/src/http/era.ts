import type { IncomingMessage } from "node:http";
import { classifyInboundRequest } from "@modelcontextprotocol/server";
import { isRequest } from "@toolpipe/core/jsonrpc";
import { fromHeaderValue, nameOf } from "../wire/headers.js";
import { HEADER_MISMATCH } from "../wire/messages.js";
import type { Source } from "../wire/source.js";
import { Rejection } from "./rejection.js";

/** Checks a POST with no session. It throws a `Rejection`, or says whether it is of the stateless era. */
export function isStatelessPost({ headers }: IncomingMessage, sources: Source[]): boolean {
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
  // Whatever stands in front of the proxy may have routed or authorised by these headers.
  if (message && isRequest(message)) {
    const name = nameOf(message);
    const namesIt = name === undefined || fromHeaderValue(header("mcp-name")) === name;
    if (!header("mcp-protocol-version") || !header("mcp-method") || !namesIt) {
      const text = "The headers MCP-Protocol-Version, Mcp-Method and Mcp-Name must agree with the body";
      throw new Rejection(400, text, { code: HEADER_MISMATCH, id });
    }
  }
  return true;
}
