import { setTimeout as sleep } from "node:timers/promises";
import { isResponse } from "@toolpipe/core/jsonrpc";
import { isOutage } from "../upstream/failure.js";
import { Backoff, within } from "../wait.js";
import { INITIALIZED } from "../wire/messages.js";
import {
  discard,
  type Endpoint,
  type EndpointRequest,
  EVENT_STREAM,
  hasEvents,
  type Response,
} from "./endpoint.js";
import type { EventHandlers, EventStreamPosition } from "./events.js";
import { type HttpFailure, readHttpFailure } from "./http-failure.js";
import { networkFailure } from "./network.js";
import { JSON_CONTENT_TYPE, type OutgoingPost, type RemoteTransport } from "./transport.js";

/**
 * `onMessages` receives the messages on the notification stream: the GET stream that belongs to no request.
 */
export interface StreamableHandlers extends EventHandlers {
  /** The notification stream is open again after an outage, so notifications may have been missed. */
  onGap(): void;
  /**
   * The server refuses to reopen the notification stream. Resolves once it is known whether the session is
   * over.
   */
  onStreamRefused(httpFailure: HttpFailure): Promise<unknown>;
}

type PostedRequest = NonNullable<OutgoingPost["call"]>;

const DELETE_TIMEOUT_MS = 1000;
/** How many times in a row resuming one request's stream may fail. */
const MAX_RESUMES = 5;
/**
 * How long to wait for a response on the notification stream after an HTTP 202. The specification forbids
 * responses there, but some servers send them.
 */
const RESPONSE_ON_GET_STREAM_MS = 2000;
const [SHORTEST_RETRY_MS, LONGEST_RETRY_MS] = [50, 60_000];

/**
 * The client side of the Streamable HTTP transport, both with sessions and stateless.
 * https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#streamable-http
 * https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/streamable-http
 */
export class StreamableTransport implements RemoteTransport {
  readonly #endpoint: Endpoint;
  readonly #handlers: StreamableHandlers;
  readonly #stop = new AbortController();
  #sessionId: string | undefined;
  /** Set while the notification stream is open or being opened. It settles when that stream ends. */
  #stream: Promise<unknown> | undefined;
  /**
   * Whether the server has sent a response on the notification stream. If so, later ones get no time limit.
   */
  #respondsOnGetStream = false;

  constructor(endpoint: Endpoint, handlers: StreamableHandlers) {
    this.#endpoint = endpoint;
    this.#handlers = handlers;
  }

  get hasSession(): boolean {
    return this.#sessionId !== undefined;
  }

  /**
   * For a request, this always ends with a failure. The caller ignores it if the request has had its response
   * by then.
   */
  async post({ method, body, headers: own, signal, call }: OutgoingPost): Promise<HttpFailure | undefined> {
    if (method === "initialize") this.#sessionId = undefined;
    const headers = { ...own, ...JSON_CONTENT_TYPE, accept: `application/json, ${EVENT_STREAM}` };
    const response = await this.#fetch({ method: "POST", headers, body, signal }).finally(() => {
      if (method === INITIALIZED.method && !this.#stream) void this.#listen();
    });
    if (!response.ok) return readHttpFailure(response);
    if (method === "initialize") this.#sessionId = response.headers.get("mcp-session-id") ?? undefined;
    if (!call) return void (await discard(response));
    if (hasEvents(response)) return this.#readResponseStream(response, call, signal);

    const decoded = await this.#endpoint.readJson(response);
    if (Array.isArray(decoded)) call.onMessages(decoded);
    else if (response.status !== 202) return { cause: `sent an answer that ${decoded.fault}`, reached: true };
    if (response.status === 202 && this.#stream) {
      const waiting = Promise.race([call.ended, this.#stream]);
      await within(RESPONSE_ON_GET_STREAM_MS, waiting);
      if (this.#respondsOnGetStream) await waiting;
    }
    return { cause: `took the request with HTTP ${response.status}, and sent no answer`, reached: true };
  }

  async close({ deletesSession }: { deletesSession: boolean }): Promise<void> {
    this.#stop.abort();
    if (!deletesSession || !this.hasSession) return;
    await this.#fetch({ method: "DELETE", signal: AbortSignal.timeout(DELETE_TIMEOUT_MS) }).then(
      discard,
      () => {},
    );
  }

  #fetch(request: EndpointRequest): Promise<Response> {
    return this.#endpoint.fetch({
      ...request,
      headers: { ...request.headers, "mcp-session-id": this.#sessionId },
    });
  }

  /** Opens a stream with GET, and reads it to its end. Returns the failure if it could not be opened. */
  async #readStream(
    position: EventStreamPosition,
    signal: AbortSignal,
    handlers: EventHandlers,
    onOpen?: () => void,
  ): Promise<HttpFailure | undefined> {
    const headers = { accept: EVENT_STREAM, "last-event-id": position.lastEventId };
    // Each GET has its own signal, because `fetch` would leave a listener on one that is reused.
    const own = new AbortController();
    const abort = (): void => own.abort();
    signal.addEventListener("abort", abort);
    try {
      const response = await this.#fetch({ method: "GET", headers, signal: own.signal });
      if (!response.ok || !hasEvents(response)) return await readHttpFailure(response);
      onOpen?.();
      await this.#endpoint.readEvents(response, position, handlers).catch(() => {});
      return undefined;
    } catch (error) {
      return networkFailure(error);
    } finally {
      signal.removeEventListener("abort", abort);
    }
  }

  /**
   * Reads the event stream of one request. A server that gives its events ids may close the stream early, and
   * it is then resumed with `Last-Event-ID`.
   * https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#resumability-and-redelivery
   */
  async #readResponseStream(
    response: Response,
    call: PostedRequest,
    signal: AbortSignal,
  ): Promise<HttpFailure> {
    const position: EventStreamPosition = {};
    await this.#endpoint.readEvents(response, position, call).catch(() => {});
    const backoff = new Backoff();
    let httpFailure: HttpFailure | undefined;
    while (call.isOpen() && position.lastEventId && backoff.failures < MAX_RESUMES) {
      const { lastEventId } = position;
      await waitBeforeReconnect(backoff, position, httpFailure, signal);
      if (signal.aborted) break;
      httpFailure = await this.#readStream(position, signal, call);
      if (httpFailure && !isOutage(httpFailure)) break;
      // An empty stream is not a failure if the server has set `retry`. It is being polled, and may have
      // nothing new for a long time.
      if (position.lastEventId !== lastEventId || (!httpFailure && position.retryMs !== undefined))
        backoff.reset();
    }
    return { cause: "closed the stream before it answered", reached: true };
  }

  /** Keeps the notification stream open, and reopens it when it breaks, unless the server offers none. */
  async #listen(): Promise<void> {
    const { signal } = this.#stop;
    const [backoff, position] = [new Backoff(), {} as EventStreamPosition];
    let [wasOpen, hadOutage] = [false, false];
    const onOpen = (): void => {
      if (hadOutage) this.#handlers.onGap();
      [wasOpen, hadOutage] = [true, false];
    };
    const onMessages: EventHandlers["onMessages"] = (decoded) => {
      this.#respondsOnGetStream ||=
        Array.isArray(decoded) && decoded.some(({ message }) => isResponse(message));
      this.#handlers.onMessages(decoded);
    };
    while (!signal.aborted) {
      const reading = this.#readStream(position, signal, { onMessages }, onOpen);
      this.#stream = reading;
      const httpFailure = await reading;
      hadOutage ||= !!httpFailure;
      if (httpFailure && !isOutage(httpFailure)) {
        // A server that refuses the first GET, or any with 405, offers no such stream.
        if (!wasOpen || httpFailure.status === 405) break;
        // The server may only have forgotten the last event id, so first try again without it.
        if (position.lastEventId) position.lastEventId = undefined;
        else await this.#handlers.onStreamRefused(httpFailure);
      }
      await waitBeforeReconnect(backoff, position, httpFailure, signal);
    }
    this.#stream = undefined;
  }
}

/**
 * Waits for the server's `retry` interval, or else for the back-off. After a failure, it waits at least for
 * the back-off.
 */
async function waitBeforeReconnect(
  backoff: Backoff,
  { retryMs }: EventStreamPosition,
  failure: HttpFailure | undefined,
  signal: AbortSignal,
): Promise<void> {
  const backoffMs = backoff.next();
  const askedMs = Math.min(retryMs ?? backoffMs, LONGEST_RETRY_MS);
  const ms = Math.max(askedMs, failure ? backoffMs : SHORTEST_RETRY_MS);
  await sleep(ms, undefined, { signal }).catch(() => {});
}
