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
import type { Address } from "../targets.js";
import { unaddressed } from "../upstream/failure.js";
import type { Link, LinkHandlers } from "../upstream/link.js";
import { within } from "../wait.js";
import { mayAnswer } from "../wire/answers.js";
import { ById } from "../wire/by-id.js";
import { type Decoded, encode, type WireOptions } from "../wire/codec.js";
import { ListedTools } from "../wire/listed-tools.js";
import {
  DISCOVER,
  HEADER_MISMATCH,
  isOfStatelessEra,
  isUnaddressedError,
  methodNotFound,
} from "../wire/messages.js";
import type { Source } from "../wire/source.js";
import { AuthorizedEndpoint } from "./authorized.js";
import { Endpoint } from "./endpoint.js";
import { statelessHeaders } from "./headers.js";
import { networkFailure } from "./network.js";
import type { Refusal } from "./refusal.js";
import { SseTransport } from "./sse.js";
import { StreamableTransport } from "./streamable.js";
import type { RemoteTransport } from "./transport.js";

/** A request that is neither answered nor cancelled. */
interface Call {
  id: Id;
  request: Request;
  source?: Source;
  stop: AbortController;
  ended: Deferred<void>;
  /** `"accepted"` is for SSE, where the POST is over before the answer comes. */
  stage: "waiting" | "posted" | "accepted";
  /** For a request of the link's own, whose outcome goes no further. */
  onOutcome?(outcome: { result?: Fields; status?: number }): void;
}

/** How a server of the older SSE transport answers a POST to its stream's address. */
const NOT_STREAMABLE = [400, 404, 405];
/** Statuses that are about the caller's access, which the body's error seldom explains. */
const ABOUT_ACCESS = [401, 403, 429];

const LIMIT_MS = {
  /** For which requests wait behind a notification that the server is slow to take. */
  order: 1000,
  notification: 30_000,
  ownRequest: 5000,
  /** For POSTs that are under way when an SSE stream ends, to learn that they were refused. */
  lastPosts: 2000,
};

/** One session with a server behind Streamable HTTP or SSE. */
export class Remote implements Link {
  readonly #target: Address;
  readonly #wire: WireOptions;
  readonly #handlers: LinkHandlers;
  readonly #endpoint: Endpoint;
  readonly #calls = new ById<Call>();
  readonly #posts = new Set<AbortController>();
  readonly #tools = new ListedTools();
  #transport: RemoteTransport;
  /** Requests go side by side, but wait for the handshake and for the notifications before them. */
  #turn: Promise<unknown> = Promise.resolve();
  /** Why the session is over. */
  #over: string | undefined;
  /** Why a server that is known to speak SSE gave no stream. */
  #lacksLogin: Refusal | undefined;
  #closing: Promise<void> | undefined;

  constructor(target: Address, wire: WireOptions, handlers: LinkHandlers, credentials?: Credentials) {
    this.#target = target;
    this.#wire = wire;
    this.#handlers = handlers;
    this.#endpoint = credentials
      ? new AuthorizedEndpoint(target, wire.maxMessageBytes, credentials)
      : new Endpoint(target, wire.maxMessageBytes);
    this.#transport = new StreamableTransport(this.#endpoint, {
      onMessages: (decoded) => this.#receive(decoded),
      onGap: handlers.onGap,
      onRefusal: (refusal) => this.#endsSession(refusal),
    });
    if (target.type === "sse") {
      this.#turn = this.#openSse().then((refusal) => {
        // The handshake is to learn of a login that is under way, which ends no server for good.
        if (refusal?.awaitsLogin) this.#lacksLogin = refusal;
        else if (refusal) {
          this.#over ??= refusal.cause;
          handlers.onEnd(refusal);
        }
      });
    }
  }

  send(message: Message, source?: Source): void {
    if (this.#closing) return;
    if (isRequest(message)) {
      const call = this.#open(message, source);
      void this.#turn.then(() => this.#serve(call));
      if (message.method === "initialize") this.#turn = call.ended.promise;
      return;
    }
    const cancelled = this.#calls.find(cancelledBy(message));
    if (cancelled) this.#cancel(cancelled, message, source);
    // A server may ping before it answers the handshake, and wait for the response.
    else if (isResponse(message)) void this.#tell(message, source);
    else this.#turn = this.#turn.then(() => within(LIMIT_MS.order, this.#tell(message, source)));
  }

  noteAnswered(response: Message): void {
    const call = this.#calls.find(response.id ?? undefined);
    if (call) this.#noteAnswer(call, response);
  }

  pause(paused: boolean): void {
    this.#endpoint.pause(paused);
  }

  close(): Promise<void> {
    this.#closing ??= (async () => {
      const saysGoodbye = !this.#over;
      for (const call of this.#calls.list()) this.#end(call);
      if (saysGoodbye) await within(LIMIT_MS.order, this.#turn);
      this.#over ??= "was disconnected";
      for (const post of this.#posts) post.abort();
      this.#endpoint.pause(false);
      await this.#transport.close({ saysGoodbye });
    })();
    return this.#closing;
  }

  async #openSse(): Promise<Refusal | undefined> {
    const [before, transport] = [this.#transport, new SseTransport(this.#endpoint)];
    this.#transport = transport;
    const refusal = await transport.open({
      onMessages: (decoded) => this.#receive(decoded),
      onEnd: () => {
        this.#endSession("closed its event stream");
        setTimeout(() => this.#closing || this.#giveUp(), LIMIT_MS.lastPosts).unref();
      },
    });
    if (refusal) this.#transport = before;
    return refusal;
  }

  #open(request: Request, source?: Source): Call {
    return this.#calls.add({
      id: request.id,
      request,
      source,
      stop: new AbortController(),
      ended: deferred(),
      stage: "waiting",
    });
  }

  #end(call: Call): void {
    this.#calls.take(call.id);
    call.ended.resolve();
    if (this.#over) queueMicrotask(() => this.#giveUpIfDrained());
  }

  #cancel(call: Call, message: Message, source: Source | undefined): void {
    this.#end(call);
    // On the stateless era, closing a request's stream is what cancels it.
    const byClosing = isOfStatelessEra(call.request) && this.#transport instanceof StreamableTransport;
    if (byClosing || call.stage === "waiting") call.stop.abort();
    else void this.#tell(message, source).then(() => call.stop.abort());
  }

  async #post(
    message: Message,
    source: Source | undefined,
    stop: AbortController,
    call?: Call,
  ): Promise<Refusal | undefined> {
    if (this.#over) return { cause: this.#over, reached: false, isSessionGone: true };
    if (this.#lacksLogin) return this.#lacksLogin;
    if (call) call.stage = "posted";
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

  async #tell(message: Message, source: Source | undefined): Promise<void> {
    const stop = new AbortController();
    const timer = setTimeout(() => stop.abort(), LIMIT_MS.notification);
    const refusal = await this.#post(message, source, stop).finally(() => clearTimeout(timer));
    if (refusal && !this.#closing && !(await this.#endsSession(refusal)))
      this.#wire.log(`A message for the server "${this.#target.name}" was lost, as it ${refusal.cause}.`);
  }

  async #serve(call: Call): Promise<void> {
    const post = async (): Promise<Refusal | undefined> =>
      this.#calls.holds(call) ? this.#post(call.request, call.source, call.stop, call) : undefined;
    let refusal = await post();
    if (refusal && this.#triesSse(call, refusal)) {
      const overSse = await this.#openSse();
      // A 401 shows that the stream is there, and so says more than the refusal of the POST.
      refusal = overSse ? (overSse.status === 401 ? overSse : refusal) : await post();
    } else if (refusal && (await this.#canMend(call, refusal))) refusal = await post();
    if (!refusal) call.stage = "accepted";
    else if (this.#calls.holds(call)) {
      const isSessionGone = !call.onOutcome && (await this.#endsSession(refusal));
      this.#fail(call, { ...refusal, isSessionGone });
    }
    this.#giveUpIfDrained();
  }

  #triesSse({ request }: Call, { status = 0 }: Refusal): boolean {
    const isUndecided = !this.#target.type && this.#transport instanceof StreamableTransport;
    return request.method === "initialize" && isUndecided && NOT_STREAMABLE.includes(status);
  }

  /** Whether a request that was refused unread is worth sending once more, with the headers that it lacked. */
  async #canMend(call: Call, { status = 0, body }: Refusal): Promise<boolean> {
    const { method } = call.request;
    if (method !== "tools/call" || status !== 400 || body?.error?.code !== HEADER_MISMATCH) return false;
    const sent = statelessHeaders(call, this.#tools);
    await this.#tools.renew(
      call.request,
      async (params) => (await this.#askOwn("tools/list", params))?.result,
    );
    return !jsonEqual(sent, statelessHeaders(call, this.#tools));
  }

  /** Ends the session if a refusal shows that the server has. Many say so with 400, which a ping tells from a fault in one request. */
  async #endsSession({ status, body, isSessionGone }: Refusal): Promise<boolean> {
    if (isSessionGone) return true;
    if (!this.#transport.hasSession || (status !== 400 && status !== 404)) return false;
    if (status === 400 || body?.error?.code === METHOD_NOT_FOUND) {
      const ping = this.#over ? undefined : await this.#askOwn("ping");
      if (!this.#over && ping?.status !== 400 && ping?.status !== 404) return false;
    }
    this.#endSession(`has ended the session (HTTP ${status})`);
    return true;
  }

  async #askOwn(method: string, params?: Fields): Promise<{ result?: Fields; status?: number } | undefined> {
    const call = this.#open({ jsonrpc: "2.0", id: ownId(), method, ...(params && { params }) });
    const outcome = deferred<{ result?: Fields; status?: number }>();
    call.onOutcome = outcome.resolve;
    void this.#serve(call);
    return within(LIMIT_MS.ownRequest, outcome.promise);
  }

  #fail(call: Call, refusal: Refusal): void {
    if (!this.#calls.holds(call)) return;
    const { body, status = 0, isSessionGone } = refusal;
    const isAboutRequest = !isSessionGone && !ABOUT_ACCESS.includes(status) && !call.onOutcome;
    // An error that the server addressed to this request is its answer, whatever the status.
    if (isAboutRequest && body?.id === call.id) this.#receive([{ message: body }], call);
    else if (isAboutRequest && call.request.method === DISCOVER && NOT_STREAMABLE.includes(status))
      this.#receive([{ message: methodNotFound(call.id) }], call);
    else {
      this.#end(call);
      if (call.onOutcome) call.onOutcome({ status: refusal.status });
      else this.#handlers.onFailure(call.id, refusal);
    }
  }

  /** `related` is the request in whose response the messages came. */
  #receive(decoded: Decoded, related?: Call): void {
    if (!Array.isArray(decoded)) {
      const call = decoded.kind === "response" ? this.#calls.find(decoded.id) : undefined;
      if (call) this.#end(call);
      this.#handlers.onUnreadable(decoded);
      return;
    }
    for (const received of decoded) {
      const source = related ? this.#addressedTo(related, received) : received;
      const { message } = source;
      const call = isResponse(message) ? this.#calls.find(message.id) : undefined;
      if (call) this.#noteAnswer(call, message);
      if (call?.onOutcome) call.onOutcome(message);
      else if (related && isUnaddressedError(message)) {
        const code = message.error?.code;
        this.#fail(related, unaddressed(message, code !== PARSE_ERROR && code !== INVALID_REQUEST));
      } else this.#handlers.onMessage(source, related?.id);
    }
  }

  /** An answer in the response to a POST is that request's, unless it has the id of another. */
  #addressedTo(call: Call, source: Source): Source {
    const { message, faults = [] } = source;
    const isStray =
      message.method === undefined &&
      !isUnaddressedError(message) &&
      !this.#calls.find(message.id ?? undefined);
    if (!isStray || !this.#calls.holds(call) || !mayAnswer(call.request.method, message)) return source;
    return { ...source, message: { ...message, id: call.id }, faults: [...faults, "wrong-id"] };
  }

  #noteAnswer(call: Call, { result }: Message): void {
    const { method } = call.request;
    if (method === "initialize" && typeof result?.protocolVersion === "string")
      this.#endpoint.protocolVersion = result.protocolVersion;
    if (method === "tools/list" && isOfStatelessEra(call.request)) this.#tools.note(result);
    this.#end(call);
  }

  #endSession(cause: string): void {
    if (this.#over) return;
    this.#over = cause;
    this.#handlers.onSessionEnd(cause);
    queueMicrotask(() => this.#giveUpIfDrained());
  }

  /** A request whose POST is still open may yet be answered, or be refused and so be safe to send again. */
  #giveUpIfDrained(): void {
    if (this.#over && !this.#closing && this.#calls.list().every(({ stage }) => stage === "accepted"))
      this.#giveUp();
  }

  #giveUp(): void {
    const cause = this.#over ?? "";
    for (const call of this.#calls.list())
      if (call.stage === "waiting") this.#fail(call, { cause, reached: false, isSessionGone: true });
    this.#handlers.onEnd({ cause, reached: true });
  }
}
