// The stdio server that `check --through` puts behind a proxy. It is no SDK's, so that it can send anything.

import { createInterface } from "node:readline";
import { parseJson } from "@toolpipe/core/internal";
import {
  errorResponse,
  type Fields,
  isRequest,
  METHOD_NOT_FOUND,
  type Message,
  type Request,
} from "@toolpipe/core/jsonrpc";
import { isRecord, stringifyExact } from "@toolpipe/core/kit";
import { unmarkDigits } from "@toolpipe/proxy/kit";
import { CASES } from "./cases.js";

function answer({ method, params }: Request): Fields | undefined {
  if (method === "initialize") {
    const serverInfo = { name: "toolpipe-fixture", version: "1.0.0" };
    return { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo };
  }
  if (method === "tools/list") {
    return {
      tools: CASES.map(({ tool, feature }) => ({
        name: tool,
        description: feature,
        inputSchema: { type: "object" },
      })),
    };
  }
  if (method === "tools/call") return CASES.find(({ tool }) => tool === params?.name)?.result();
  return method === "ping" ? {} : undefined;
}

// A proxy that has gone takes stdout with it.
process.stdout.on("error", () => {});
for await (const line of createInterface({ input: process.stdin })) {
  const message = parseJson(line) as Message;
  if (!isRecord(message) || !isRequest(message)) continue;
  const { id } = message;
  const result = answer(message);
  const response = result
    ? { jsonrpc: "2.0", id, result }
    : errorResponse(id, METHOD_NOT_FOUND, "Method not found");
  process.stdout.write(`${unmarkDigits(stringifyExact(response))}\n`);
}
