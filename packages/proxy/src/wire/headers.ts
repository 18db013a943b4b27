// From protocol version 2026-07-28, an HTTP request repeats parts of its body in headers, so that gateways
// can route it without parsing the body.
// https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/streamable-http#request-metadata
import type { Message } from "@toolpipe/core/jsonrpc";

/** Returns the param that a request's `Mcp-Name` header must repeat, if its method has one. */
export function mcpNameOf({ method = "", params }: Message): string | undefined {
  const key = NAME_PARAM_BY_METHOD.get(method);
  const name = key && params?.[key];
  return typeof name === "string" ? name : undefined;
}

const NAME_PARAM_BY_METHOD = new Map([
  ["resources/read", "uri"],
  ...["tools/call", "prompts/get"].map((method) => [method, "name"] as const),
  ...["get", "update", "cancel"].map((verb) => [`tasks/${verb}`, "taskId"] as const),
  ...["poll", "stream", "subscribe", "unsubscribe"].map((verb) => [`events/${verb}`, "name"] as const),
]);

/** Decodes a header's value. Text that a header can't carry is sent as `=?base64?…?=`. */
export function fromHeaderValue(value: string | undefined): string | undefined {
  const [, base64] = /^=\?base64\?(.*)\?=$/.exec(value ?? "") ?? [];
  return base64 === undefined ? value : Buffer.from(base64, "base64").toString();
}
