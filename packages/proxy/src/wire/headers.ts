// On the stateless era an HTTP request repeats parts of its body in headers, for whatever routes it.
import type { Message } from "@toolpipe/core/jsonrpc";

/** What `Mcp-Name` repeats of a request, if its method has such a param. */
export function nameOf({ method = "", params }: Message): string | undefined {
  const key = NAMED_BY.get(method);
  const name = key && params?.[key];
  return typeof name === "string" ? name : undefined;
}

const NAMED_BY = new Map([
  ["resources/read", "uri"],
  ...["tools/call", "prompts/get"].map((method) => [method, "name"] as const),
  ...["get", "update", "cancel"].map((verb) => [`tasks/${verb}`, "taskId"] as const),
  ...["poll", "stream", "subscribe", "unsubscribe"].map((verb) => [`events/${verb}`, "name"] as const),
]);

/** Text that a header can't hold as it is comes as base64, between markers. */
export function fromHeaderValue(value: string | undefined): string | undefined {
  const [, base64] = /^=\?base64\?(.*)\?=$/.exec(value ?? "") ?? [];
  return base64 === undefined ? value : Buffer.from(base64, "base64").toString();
}
