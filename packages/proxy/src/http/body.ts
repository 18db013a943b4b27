import type { IncomingMessage } from "node:http";
import { type DecodedMessages, decode, tooLarge } from "../wire/codec.js";

/**
 * Reads and decodes the body of a host's HTTP request. A body over the limit is discarded, but is still read
 * to its end, so that the client can receive the error response.
 */
export function readBody(request: IncomingMessage, maxBytes: number): Promise<DecodedMessages> {
  const toBody = (chunks: Buffer[], size: number): DecodedMessages =>
    size > maxBytes
      ? tooLarge(maxBytes)
      : decode(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks), { keepsRawLine: false });
  if (request.readableEnded) {
    const bytes = parsedBodyOf(request);
    return Promise.resolve(toBody([bytes], bytes.length));
  }
  return new Promise((resolve, reject) => {
    if (request.destroyed)
      reject(request.errored ?? new Error("The client left before its request was read"));
    const chunks: Buffer[] = [];
    let size = 0;
    request.on("error", reject).on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size <= maxBytes) chunks.push(chunk);
      else chunks.length = 0;
    });
    request.on("end", () => resolve(toBody(chunks.splice(0), size)));
  });
}

/**
 * Returns the bytes of a body that an Express body parser has already consumed. If the parser has left an
 * object, the original bytes are gone, so the object is serialised again.
 */
function parsedBodyOf({ body = "" }: IncomingMessage & { body?: unknown }): Buffer {
  return Buffer.isBuffer(body) ? body : Buffer.from(typeof body === "string" ? body : JSON.stringify(body));
}
