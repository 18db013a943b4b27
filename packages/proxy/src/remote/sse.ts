import { deferred } from "@toolpipe/core/internal";
import { within } from "../wait.js";
import { discard, type Endpoint, EVENT_STREAM, hasEvents } from "./endpoint.js";
import type { EventHandlers } from "./events.js";
import { type HttpFailure, readHttpFailure } from "./http-failure.js";
import { networkFailure } from "./network.js";
import { JSON_CONTENT_TYPE, type OutgoingPost, type RemoteTransport } from "./transport.js";

const OPEN_SECONDS = 10;

/**
 * The client side of the older HTTP+SSE transport (protocol version 2024-11-05). A session is one event
 * stream, which carries all responses. Messages are POSTed to a URL that the server names on that stream.
 */
export class SseTransport implements RemoteTransport {
  readonly hasSession = true;
  readonly #endpoint: Endpoint;
  readonly #stop = new AbortController();
  #address: URL | undefined;

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
  }

  /**
   * Opens the event stream, and waits for the server to name its POST URL, which must have the same origin.
   * Returns the failure if that doesn't happen. Otherwise `onEnd` is called when the server ends the stream.
   */
  async open({ onMessages, onEnd }: EventHandlers & { onEnd(): void }): Promise<HttpFailure | undefined> {
    const { url } = this.#endpoint;
    const named = deferred<string>();
    const read = async (): Promise<HttpFailure> => {
      const response = await this.#endpoint.fetch({
        method: "GET",
        signal: this.#stop.signal,
        headers: { accept: EVENT_STREAM },
      });
      if (!response.ok) return readHttpFailure(response);
      if (hasEvents(response))
        await this.#endpoint.readEvents(response, {}, { onMessages, onEndpoint: named.resolve });
      return { cause: "gave no event stream that names an endpoint", reached: false };
    };
    const ended = read().catch(networkFailure);
    const outcome = await within(OPEN_SECONDS * 1000, Promise.race([named.promise, ended]));
    const address =
      typeof outcome === "string" && URL.canParse(outcome, url.href) ? new URL(outcome, url) : undefined;
    if (address?.origin === url.origin) {
      this.#address = address;
      void ended.then(() => this.#stop.signal.aborted || onEnd());
      return undefined;
    }
    this.#stop.abort();
    if (typeof outcome === "object") return { ...outcome, reached: false };
    const cause =
      outcome === undefined
        ? `named no endpoint within ${OPEN_SECONDS} seconds`
        : "named an endpoint on another server";
    return { cause, reached: false };
  }

  async post({ body, signal }: OutgoingPost): Promise<HttpFailure | undefined> {
    const response = await this.#endpoint.fetch({
      method: "POST",
      url: this.#address,
      headers: JSON_CONTENT_TYPE,
      body,
      signal,
    });
    return response.ok ? void (await discard(response)) : readHttpFailure(response);
  }

  async close(): Promise<void> {
    this.#stop.abort();
  }
}
