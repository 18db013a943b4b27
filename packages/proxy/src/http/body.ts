import type { IncomingMessage } from "node:http";
import { type Decoded, decode, tooLarge } from "../wire/codec.js";

/** Reads a body to its end, so that the client can hear a refusal, but keeps no more than the limit. */
export function readBody(request: IncomingMessage, maxBytes: number): Promise<Decoded> {
  const toBody = (chunks: Buffer[], size: number): Decoded =>
    size > maxBytes
      ? tooLarge(maxBytes)
      : decode(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks), { isLine: false });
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

/** What a body parser of Express has left. */
function parsedBodyOf({ body = "" }: IncomingMessage & { body?: unknown }): Buffer {
  return Buffer.isBuffer(body) ? body : Buffer.from(typeof body === "string" ? body : JSON.stringify(body));
}
