// The stdio server that `check --through` starts behind the proxy under test. It has a tool for each test
// case, and uses no SDK, so that it can send results that an SDK would refuse.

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

function resultFor({ method, params }: Request): Fields | undefined {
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

// Writing to stdout fails once the proxy has exited, which is not an error here.
process.stdout.on("error", () => {});
for await (const line of createInterface({ input: process.stdin })) {
  const message = parseJson(line) as Message;
  if (!isRecord(message) || !isRequest(message)) continue;
  const { id } = message;
  const result = resultFor(message);
  const response = result
    ? { jsonrpc: "2.0", id, result }
    : errorResponse(id, METHOD_NOT_FOUND, "Method not found");
  process.stdout.write(`${unmarkDigits(stringifyExact(response))}\n`);
}
