import { setTimeout as sleep } from "node:timers/promises";
import { isResponse } from "@toolpipe/core/jsonrpc";
import { isOutage } from "../upstream/failure.js";
import { Backoff, within } from "../wait.js";
import { INITIALIZED } from "../wire/messages.js";
import {
  discard,
  type Endpoint,
  EVENT_STREAM,
  type HttpRequest,
  hasEvents,
  type Response,
} from "./endpoint.js";
import type { EventHandlers, Position } from "./events.js";
import { networkFailure } from "./network.js";
import { type Refusal, refusalIn } from "./refusal.js";
import { JSON_BODY, type Post, type RemoteTransport } from "./transport.js";

/** `onMessages` takes what comes on the stream that belongs to no request. */
export interface StreamableHandlers extends EventHandlers {
  /** The stream of notifications is open again after an outage. */
  onGap(): void;
  /** The server no longer gives that stream. Resolves once it is known whether the session is over. */
  onRefusal(refusal: Refusal): Promise<unknown>;
}

type Call = NonNullable<Post["call"]>;

const GOODBYE_MS = 1000;
/** How often in a row the stream of one request may fail to be taken up again. */
const MAX_RESUMES = 5;
/** How long an answer may take to come on the stream of notifications, where the specification doesn't put it. */
const ELSEWHERE_MS = 2000;
const [SHORTEST_RETRY_MS, LONGEST_RETRY_MS] = [50, 60_000];

/** The Streamable HTTP transport, in both eras. */
export class StreamableTransport implements RemoteTransport {
  readonly #endpoint: Endpoint;
  readonly #handlers: StreamableHandlers;
  readonly #stop = new AbortController();
  #sessionId: string | undefined;
  /** Set while the stream of notifications is open or being opened. It settles when that one ends. */
  #stream: Promise<unknown> | undefined;
  #answersOnStream = false;

  constructor(endpoint: Endpoint, handlers: StreamableHandlers) {
    this.#endpoint = endpoint;
    this.#handlers = handlers;
  }

  get hasSession(): boolean {
    return this.#sessionId !== undefined;
  }

  async post({ method, body, headers: own, signal, call }: Post): Promise<Refusal | undefined> {
    if (method === "initialize") this.#sessionId = undefined;
    const headers = { ...own, ...JSON_BODY, accept: `application/json, ${EVENT_STREAM}` };
    const response = await this.#fetch({ method: "POST", headers, body, signal }).finally(() => {
      if (method === INITIALIZED.method && !this.#stream) void this.#listen();
    });
    if (!response.ok) return refusalIn(response);
    if (method === "initialize") this.#sessionId = response.headers.get("mcp-session-id") ?? undefined;
    if (!call) return void (await discard(response));
    if (hasEvents(response)) return this.#readAnswer(response, call, signal);

    const decoded = await this.#endpoint.readJson(response);
    if (Array.isArray(decoded)) call.onMessages(decoded);
    else if (response.status !== 202) return { cause: `sent an answer that ${decoded.fault}`, reached: true };
    if (response.status === 202 && this.#stream) {
      const waiting = Promise.race([call.ended, this.#stream]);
      await within(ELSEWHERE_MS, waiting);
      if (this.#answersOnStream) await waiting;
    }
    return { cause: `took the request with HTTP ${response.status}, and sent no answer`, reached: true };
  }

  async close({ saysGoodbye }: { saysGoodbye: boolean }): Promise<void> {
    this.#stop.abort();
    if (!saysGoodbye || !this.hasSession) return;
    await this.#fetch({ method: "DELETE", signal: AbortSignal.timeout(GOODBYE_MS) }).then(discard, () => {});
  }

  #fetch(request: HttpRequest): Promise<Response> {
    return this.#endpoint.fetch({
      ...request,
      headers: { ...request.headers, "mcp-session-id": this.#sessionId },
    });
  }

  /** Opens a stream by GET, and reads it to its end. Gives what went wrong if it could not be opened. */
  async #readStream(
    position: Position,
    signal: AbortSignal,
    handlers: EventHandlers,
    onOpen?: () => void,
  ): Promise<Refusal | undefined> {
    const headers = { accept: EVENT_STREAM, "last-event-id": position.lastEventId };
    // `fetch` would leave a listener on a signal that is used again.
    const own = new AbortController();
    const abort = (): void => own.abort();
    signal.addEventListener("abort", abort);
    try {
      const response = await this.#fetch({ method: "GET", headers, signal: own.signal });
      if (!response.ok || !hasEvents(response)) return await refusalIn(response);
      onOpen?.();
      await this.#endpoint.readEvents(response, position, handlers).catch(() => {});
      return undefined;
    } catch (error) {
      return networkFailure(error);
    } finally {
      signal.removeEventListener("abort", abort);
    }
  }

  /** A server that numbers its events may close a request's stream, and give the rest on a new one. */
  async #readAnswer(response: Response, call: Call, signal: AbortSignal): Promise<Refusal> {
    const position: Position = {};
    await this.#endpoint.readEvents(response, position, call).catch(() => {});
    const backoff = new Backoff();
    let refusal: Refusal | undefined;
    while (call.isOpen() && position.lastEventId && backoff.failures < MAX_RESUMES) {
      const { lastEventId } = position;
      await pause(backoff, position, refusal, signal);
      if (signal.aborted) break;
      refusal = await this.#readStream(position, signal, call);
      if (refusal && !isOutage(refusal)) break;
      // A server that sets the pace may have nothing new to say for a long time.
      if (position.lastEventId !== lastEventId || (!refusal && position.retryMs !== undefined))
        backoff.reset();
    }
    return { cause: "closed the stream before it answered", reached: true };
  }

  /** Keeps the stream of notifications open, unless the server has none. */
  async #listen(): Promise<void> {
    const { signal } = this.#stop;
    const [backoff, position] = [new Backoff(), {} as Position];
    let [wasOpen, wasOut] = [false, false];
    const onOpen = (): void => {
      if (wasOut) this.#handlers.onGap();
      [wasOpen, wasOut] = [true, false];
    };
    const onMessages: EventHandlers["onMessages"] = (decoded) => {
      this.#answersOnStream ||= Array.isArray(decoded) && decoded.some(({ message }) => isResponse(message));
      this.#handlers.onMessages(decoded);
    };
    while (!signal.aborted) {
      const reading = this.#readStream(position, signal, { onMessages }, onOpen);
      this.#stream = reading;
      const refusal = await reading;
      wasOut ||= !!refusal;
      if (refusal && !isOutage(refusal)) {
        if (!wasOpen || refusal.status === 405) break;
        // It may be only the last event that the server no longer knows.
        if (position.lastEventId) position.lastEventId = undefined;
        else await this.#handlers.onRefusal(refusal);
      }
      await pause(backoff, position, refusal, signal);
    }
    this.#stream = undefined;
  }
}

/** Waits as long as the server has asked, but after a failure no less than the back-off. */
async function pause(
  backoff: Backoff,
  { retryMs }: Position,
  failure: Refusal | undefined,
  signal: AbortSignal,
): Promise<void> {
  const backoffMs = backoff.next();
  const askedMs = Math.min(retryMs ?? backoffMs, LONGEST_RETRY_MS);
  const ms = Math.max(askedMs, failure ? backoffMs : SHORTEST_RETRY_MS);
  await sleep(ms, undefined, { signal }).catch(() => {});
}
