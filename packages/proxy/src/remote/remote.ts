// This folder connects to a remote server over Streamable HTTP or the older SSE transport. For every failure
// it works out whether the request may have reached the server, and whether the session has ended. The
// supervisor needs both to open a new session and resend a request without running a tool twice.

import { type Deferred, deferred } from "@toolpipe/core/internal";
import {
  cancelledBy,
  type Fields,
  type Id,
  INVALID_REQUEST,
  isRequest,
  isResponse,
  METHOD_NOT_FOUND,
  type Message,
  ownId,
  PARSE_ERROR,
  type Request,
} from "@toolpipe/core/jsonrpc";
import { jsonEqual } from "@toolpipe/core/kit";
import type { Credentials } from "../auth/credentials.js";
import type { RemoteTarget } from "../targets.js";
import { failureFromErrorWithoutId } from "../upstream/failure.js";
import type { LinkHandlers, ServerLink } from "../upstream/link.js";
import { within } from "../wait.js";
import { RequestsById } from "../wire/by-id.js";
import { type DecodedMessages, encode, type WireOptions } from "../wire/codec.js";
import { ListedTools } from "../wire/listed-tools.js";
import {
  DISCOVER,
  HEADER_MISMATCH,
  isErrorWithoutId,
  isOfStatelessEra,
  methodNotFound,
} from "../wire/messages.js";
import { mayBeResponseTo } from "../wire/response-shapes.js";
import type { MessageSource } from "../wire/source.js";
import { AuthorizedEndpoint } from "./authorized.js";
import { Endpoint } from "./endpoint.js";
import { statelessHeaders } from "./headers.js";
import type { HttpFailure } from "./http-failure.js";
import { networkFailure } from "./network.js";
import { SseTransport } from "./sse.js";
import { StreamableTransport } from "./streamable.js";
import type { RemoteTransport } from "./transport.js";

/** A request that has had no response and has not been cancelled. */
interface RemoteRequest {
  id: Id;
  request: Request;
  source?: MessageSource;
  stop: AbortController;
  ended: Deferred<void>;
  /**
   * `"waiting"` means that the POST has not begun. `"accepted"` applies to the SSE transport, where the POST
   * completes before the response arrives.
   */
  state: "waiting" | "posted" | "accepted";
  /**
   * Set for a request that the link makes by itself. Its outcome goes here, and not to the link's handlers.
   */
  onOutcome?(outcome: { result?: Fields; status?: number }): void;
}

/**
 * The statuses with which a server of the older SSE transport refuses a POST to its stream's URL.
 * https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#backwards-compatibility
 */
const NOT_STREAMABLE_STATUSES = [400, 404, 405];
/**
 * The statuses that concern the caller's access. The JSON-RPC error in their body seldom explains them, so
 * the proxy's own error is used instead.
 */
const ACCESS_STATUSES = [401, 403, 429];

const LIMIT_MS = {
  /** How long requests wait behind a notification that the server is slow to accept. */
  order: 1000,
  notification: 30_000,
  ownRequest: 5000,
  /** How long the POSTs in progress when an SSE stream ends have to learn that they were refused. */
  lastPosts: 2000,
};

/**
 * The link to one session with a remote server. With no configured `type`, it tries Streamable HTTP and falls
 * back to SSE.
 */
export class RemoteLink implements ServerLink {
  readonly #target: RemoteTarget;
  readonly #wire: WireOptions;
  readonly #handlers: LinkHandlers;
  readonly #endpoint: Endpoint;
  readonly #calls = new RequestsById<RemoteRequest>();
  readonly #posts = new Set<AbortController>();
  readonly #tools = new ListedTools();
  #transport: RemoteTransport;
  /**
   * What the next message has to wait for. Requests are sent concurrently, but only after the handshake and
   * after earlier notifications.
   */
  #sendQueue: Promise<unknown> = Promise.resolve();
  /** Why the session has ended, once it has. */
  #endCause: string | undefined;
  /** Set if a server configured for SSE refused its stream because a login is pending. */
  #loginFailure: HttpFailure | undefined;
  #closing: Promise<void> | undefined;

  constructor(target: RemoteTarget, wire: WireOptions, handlers: LinkHandlers, credentials?: Credentials) {
    this.#target = target;
    this.#wire = wire;
    this.#handlers = handlers;
    this.#endpoint = credentials
      ? new AuthorizedEndpoint(target, wire.maxMessageBytes, credentials)
      : new Endpoint(target, wire.maxMessageBytes);
    this.#transport = new StreamableTransport(this.#endpoint, {
      onMessages: (decoded) => this.#receive(decoded),
      onGap: handlers.onGap,
      onStreamRefused: (httpFailure) => this.#checkSessionEnded(httpFailure),
    });
    if (target.type === "sse") {
      this.#sendQueue = this.#openSse().then((httpFailure) => {
        // A pending login is not a permanent failure. It is reported as the failure of the handshake, which
        // the supervisor can then answer by itself.
        if (httpFailure?.awaitsLogin) this.#loginFailure = httpFailure;
        else if (httpFailure) {
          this.#endCause ??= httpFailure.cause;
          handlers.onEnd(httpFailure);
        }
      });
    }
  }

  send(message: Message, source?: MessageSource): void {
    if (this.#closing) return;
    if (isRequest(message)) {
      const call = this.#track(message, source);
      void this.#sendQueue.then(() => this.#sendRequest(call));
      if (message.method === "initialize") this.#sendQueue = call.ended.promise;
      return;
    }
    const cancelled = this.#calls.find(cancelledBy(message));
    if (cancelled) this.#cancel(cancelled, message, source);
    // A response skips the queue, because a server may ping during the handshake and wait for the response.
    else if (isResponse(message)) void this.#sendWithoutResponse(message, source);
    else
      this.#sendQueue = this.#sendQueue.then(() =>
        within(LIMIT_MS.order, this.#sendWithoutResponse(message, source)),
      );
  }

  noteResponse(response: Message): void {
    const call = this.#calls.find(response.id ?? undefined);
    if (call) this.#onResponse(call, response);
  }

  pause(paused: boolean): void {
    this.#endpoint.pause(paused);
  }

  close(): Promise<void> {
    this.#closing ??= (async () => {
      const deletesSession = !this.#endCause;
      for (const call of this.#calls.list()) this.#end(call);
      if (deletesSession) await within(LIMIT_MS.order, this.#sendQueue);
      this.#endCause ??= "was disconnected";
      for (const post of this.#posts) post.abort();
      this.#endpoint.pause(false);
      await this.#transport.close({ deletesSession });
    })();
    return this.#closing;
  }

  /**
   * Switches to the SSE transport and opens its stream. On failure it switches back, and returns the failure.
   */
  async #openSse(): Promise<HttpFailure | undefined> {
    const [before, transport] = [this.#transport, new SseTransport(this.#endpoint)];
    this.#transport = transport;
    const httpFailure = await transport.open({
      onMessages: (decoded) => this.#receive(decoded),
      onEnd: () => {
        this.#endSession("closed its event stream");
        setTimeout(() => this.#closing || this.#giveUp(), LIMIT_MS.lastPosts).unref();
      },
    });
    if (httpFailure) this.#transport = before;
    return httpFailure;
  }

  #track(request: Request, source?: MessageSource): RemoteRequest {
    return this.#calls.add({
      id: request.id,
      request,
      source,
      stop: new AbortController(),
      ended: deferred(),
      state: "waiting",
    });
  }

  #end(call: RemoteRequest): void {
    this.#calls.take(call.id);
    call.ended.resolve();
    if (this.#endCause) queueMicrotask(() => this.#giveUpIfDrained());
  }

  #cancel(call: RemoteRequest, message: Message, source: MessageSource | undefined): void {
    this.#end(call);
    // From protocol version 2026-07-28, a request is cancelled by closing its response stream.
    // https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/streamable-http#cancellation
    const byClosing = isOfStatelessEra(call.request) && this.#transport instanceof StreamableTransport;
    if (byClosing || call.state === "waiting") call.stop.abort();
    else void this.#sendWithoutResponse(message, source).then(() => call.stop.abort());
  }

  async #post(
    message: Message,
    source: MessageSource | undefined,
    stop: AbortController,
    call?: RemoteRequest,
  ): Promise<HttpFailure | undefined> {
    if (this.#endCause) return { cause: this.#endCause, reached: false, isSessionGone: true };
    if (this.#loginFailure) return this.#loginFailure;
    if (call) call.state = "posted";
    this.#posts.add(stop);
    try {
      return await this.#transport.post({
        method: message.method,
        body: encode(message, source, this.#wire.log),
        headers: call ? statelessHeaders(call, this.#tools) : {},
        signal: stop.signal,
        call: call && {
          isOpen: () => this.#calls.holds(call),
          ended: call.ended.promise,
          onMessages: (decoded) => this.#receive(decoded, call),
        },
      });
    } catch (error) {
      return networkFailure(error);
    } finally {
      this.#posts.delete(stop);
    }
  }

  /** Sends a notification or a response. Nothing waits for its outcome, so a failure is only logged. */
  async #sendWithoutResponse(message: Message, source: MessageSource | undefined): Promise<void> {
    const stop = new AbortController();
    const timer = setTimeout(() => stop.abort(), LIMIT_MS.notification);
    const httpFailure = await this.#post(message, source, stop).finally(() => clearTimeout(timer));
    if (httpFailure && !this.#closing && !(await this.#checkSessionEnded(httpFailure)))
      this.#wire.log(`A message for the server "${this.#target.name}" was lost, as it ${httpFailure.cause}.`);
  }

  async #sendRequest(call: RemoteRequest): Promise<void> {
    const post = async (): Promise<HttpFailure | undefined> =>
      this.#calls.holds(call) ? this.#post(call.request, call.source, call.stop, call) : undefined;
    let httpFailure = await post();
    if (httpFailure && this.#shouldTrySse(call, httpFailure)) {
      const sseFailure = await this.#openSse();
      // A 401 shows that the SSE stream exists, so it is more informative than the refusal of the POST.
      httpFailure = sseFailure ? (sseFailure.status === 401 ? sseFailure : httpFailure) : await post();
    } else if (httpFailure && (await this.#refreshParamHeaders(call, httpFailure)))
      httpFailure = await post();
    if (!httpFailure) call.state = "accepted";
    else if (this.#calls.holds(call)) {
      const isSessionGone = !call.onOutcome && (await this.#checkSessionEnded(httpFailure));
      this.#fail(call, { ...httpFailure, isSessionGone });
    }
    this.#giveUpIfDrained();
  }

  #shouldTrySse({ request }: RemoteRequest, { status = 0 }: HttpFailure): boolean {
    const isUndecided = !this.#target.type && this.#transport instanceof StreamableTransport;
    return request.method === "initialize" && isUndecided && NOT_STREAMABLE_STATUSES.includes(status);
  }

  /**
   * If a tool call was refused for its `Mcp-Param-*` headers, and so did not run, lists the tools again.
   * Returns whether the new schema gives different headers, so that the call is worth sending once more.
   */
  async #refreshParamHeaders(call: RemoteRequest, { status = 0, body }: HttpFailure): Promise<boolean> {
    const { method } = call.request;
    if (method !== "tools/call" || status !== 400 || body?.error?.code !== HEADER_MISMATCH) return false;
    const sent = statelessHeaders(call, this.#tools);
    await this.#tools.refresh(
      call.request,
      async (params) => (await this.#sendOwnRequest("tools/list", params))?.result,
    );
    return !jsonEqual(sent, statelessHeaders(call, this.#tools));
  }

  /**
   * Ends the session if a failure shows that the server has ended it, and returns whether it has. The
   * specification prescribes 404 for that, but many servers send 400. In doubt, a ping distinguishes an ended
   * session from an error in the one request.
   * https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#session-management
   */
  async #checkSessionEnded({ status, body, isSessionGone }: HttpFailure): Promise<boolean> {
    if (isSessionGone) return true;
    if (!this.#transport.hasSession || (status !== 400 && status !== 404)) return false;
    if (status === 400 || body?.error?.code === METHOD_NOT_FOUND) {
      const ping = this.#endCause ? undefined : await this.#sendOwnRequest("ping");
      if (!this.#endCause && ping?.status !== 400 && ping?.status !== 404) return false;
    }
    this.#endSession(`has ended the session (HTTP ${status})`);
    return true;
  }

  async #sendOwnRequest(
    method: string,
    params?: Fields,
  ): Promise<{ result?: Fields; status?: number } | undefined> {
    const call = this.#track({ jsonrpc: "2.0", id: ownId(), method, ...(params && { params }) });
    const outcome = deferred<{ result?: Fields; status?: number }>();
    call.onOutcome = outcome.resolve;
    void this.#sendRequest(call);
    return within(LIMIT_MS.ownRequest, outcome.promise);
  }

  /**
   * Ends a request whose POST has failed. If the server refuses a `server/discover` with a status that
   * suggests an earlier protocol version, the host gets "method not found", and falls back to `initialize`.
   */
  #fail(call: RemoteRequest, httpFailure: HttpFailure): void {
    if (!this.#calls.holds(call)) return;
    const { body, status = 0, isSessionGone } = httpFailure;
    const isAboutRequest = !isSessionGone && !ACCESS_STATUSES.includes(status) && !call.onOutcome;
    // A JSON-RPC error with this request's id is the server's response, whatever the HTTP status.
    if (isAboutRequest && body?.id === call.id) this.#receive([{ message: body }], call);
    else if (isAboutRequest && call.request.method === DISCOVER && NOT_STREAMABLE_STATUSES.includes(status))
      this.#receive([{ message: methodNotFound(call.id) }], call);
    else {
      this.#end(call);
      if (call.onOutcome) call.onOutcome({ status: httpFailure.status });
      else this.#handlers.onFailure(call.id, httpFailure);
    }
  }

  /** Handles messages from the server. `related` is the request in whose HTTP response they arrived. */
  #receive(decoded: DecodedMessages, related?: RemoteRequest): void {
    if (!Array.isArray(decoded)) {
      const call = decoded.kind === "response" ? this.#calls.find(decoded.id) : undefined;
      if (call) this.#end(call);
      this.#handlers.onUnreadable(decoded);
      return;
    }
    for (const received of decoded) {
      const source = related ? this.#withCorrectedId(related, received) : received;
      const { message } = source;
      const call = isResponse(message) ? this.#calls.find(message.id) : undefined;
      if (call) this.#onResponse(call, message);
      if (call?.onOutcome) call.onOutcome(message);
      else if (related && isErrorWithoutId(message)) {
        // A parse error or an invalid request shows that the server did not act on the request.
        const code = message.error?.code;
        this.#fail(
          related,
          failureFromErrorWithoutId(message, { reached: code !== PARSE_ERROR && code !== INVALID_REQUEST }),
        );
      } else this.#handlers.onMessage(source, related?.id);
    }
  }

  /**
   * Corrects a wrong id. A JSON-RPC response that arrives in the HTTP response to a POST belongs to that
   * POST's request, unless it has the id of another pending request.
   */
  #withCorrectedId(call: RemoteRequest, source: MessageSource): MessageSource {
    const { message, faults = [] } = source;
    const hasUnknownId =
      message.method === undefined &&
      !isErrorWithoutId(message) &&
      !this.#calls.find(message.id ?? undefined);
    if (!hasUnknownId || !this.#calls.holds(call) || !mayBeResponseTo(call.request.method, message))
      return source;
    return { ...source, message: { ...message, id: call.id }, faults: [...faults, "wrong-id"] };
  }

  #onResponse(call: RemoteRequest, { result }: Message): void {
    const { method } = call.request;
    if (method === "initialize" && typeof result?.protocolVersion === "string")
      this.#endpoint.protocolVersion = result.protocolVersion;
    if (method === "tools/list" && isOfStatelessEra(call.request)) this.#tools.addPage(result);
    this.#end(call);
  }

  #endSession(cause: string): void {
    if (this.#endCause) return;
    this.#endCause = cause;
    this.#handlers.onSessionEnd(cause);
    queueMicrotask(() => this.#giveUpIfDrained());
  }

  /**
   * After the session has ended, ends the link once no POST is in progress. Until then a request may still
   * get its response, or be refused and so be safe to send again.
   */
  #giveUpIfDrained(): void {
    if (this.#endCause && !this.#closing && this.#calls.list().every(({ state }) => state === "accepted"))
      this.#giveUp();
  }

  #giveUp(): void {
    const cause = this.#endCause ?? "";
    for (const call of this.#calls.list())
      if (call.state === "waiting") this.#fail(call, { cause, reached: false, isSessionGone: true });
    this.#handlers.onEnd({ cause, reached: true });
  }
}
