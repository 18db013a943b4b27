import { type Deferred, deferred } from "@toolpipe/core/internal";
import type { Response } from "undici";
import type { RemoteTarget } from "../targets.js";
import { type DecodedMessages, decode, tooLarge } from "../wire/codec.js";
import { type EventHandlers, type EventStreamPosition, eventReader } from "./events.js";
import { request } from "./network.js";

export type { Response };

export const EVENT_STREAM = "text/event-stream";
const MAX_REDIRECTS = 5;

export interface EndpointRequest {
  method: "GET" | "POST" | "DELETE";
  signal: AbortSignal;
  /** Defaults to the server's configured URL. */
  url?: URL;
  headers?: Record<string, string | undefined>;
  body?: Buffer | string;
}

/**
 * Makes the HTTP requests to one server, and reads their responses. The SDK's client transports are not used,
 * because they drop a message that fails their schema, round its numbers, read with no size limit or
 * backpressure, and don't say which request got no response.
 */
export class Endpoint {
  readonly url: URL;
  /** The protocol version that the handshake negotiated. */
  protocolVersion: string | undefined;
  readonly #headers: Record<string, string>;
  readonly #maxBytes: number;
  #paused: Deferred<void> | undefined;

  constructor({ url, headers }: RemoteTarget, maxBytes: number) {
    this.url = url;
    this.#headers = headers;
    this.#maxBytes = maxBytes;
  }

  /**
   * Sends a request. It follows only redirects that keep the method and stay on the same server, because the
   * headers may contain secrets.
   */
  async fetch({ method, signal, url = this.url, headers: own, body }: EndpointRequest): Promise<Response> {
    const headers = new Headers(this.#headers);
    for (const [name, value] of Object.entries({ "mcp-protocol-version": this.protocolVersion, ...own }))
      if (value !== undefined) headers.set(name, value);
    for (let [at, followed] = [url, 0]; ; followed++) {
      const response = await request(at, { method, headers: [...headers], body, signal });
      const target = redirectOf(response);
      const keepsMethod = method === "GET" || response.status === 307 || response.status === 308;
      if (!target || !keepsMethod || !isSameServer(at, target) || followed === MAX_REDIRECTS) return response;
      await discard(response);
      at = target;
    }
  }

  /** Stops or resumes the reading of all response bodies. */
  pause(paused: boolean): void {
    if (!paused) this.#paused?.resolve();
    this.#paused = paused ? (this.#paused ?? deferred()) : undefined;
  }

  async readEvents(
    response: Response,
    position: EventStreamPosition,
    handlers: EventHandlers,
  ): Promise<void> {
    const add = eventReader(this.#maxBytes, position, handlers);
    for await (const chunk of response.body ?? []) {
      add(Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length));
      await this.#paused?.promise;
    }
  }

  /** Reads the messages in a JSON body. An empty body has none. */
  async readJson(response: Response): Promise<DecodedMessages> {
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of response.body ?? []) {
      size += chunk.length;
      if (size > this.#maxBytes) return tooLarge(this.#maxBytes);
      chunks.push(chunk);
      await this.#paused?.promise;
    }
    return size === 0 ? [] : decode(Buffer.concat(chunks), { keepsRawLine: false, fixesFaults: true });
  }
}

export function hasEvents({ headers }: Response): boolean {
  return !!headers.get("content-type")?.toLowerCase().startsWith(EVENT_STREAM);
}

export async function discard({ body }: Response): Promise<void> {
  await body?.cancel().catch(() => {});
}

export function redirectOf({ status, headers, url }: Response): URL | undefined {
  const location = status >= 300 && status < 400 ? headers.get("location") : null;
  return location && URL.canParse(location, url) ? new URL(location, url) : undefined;
}

/** Whether a redirect stays within the origin or only upgrades to https, and adds no credentials. */
function isSameServer(from: URL, to: URL): boolean {
  const isUpgrade = to.protocol === "https:" && from.hostname === to.hostname && !from.port && !to.port;
  return (from.origin === to.origin || isUpgrade) && !to.username && !to.password;
}
