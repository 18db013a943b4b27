import { RecentMap, unhashedOwnerBy } from "@toolpipe/core/internal";
import {
  cancelledBy,
  errorResponse,
  type Id,
  INTERNAL_ERROR,
  isRequest,
  isResponse,
  type Message,
  type Request,
  SUBSCRIPTION_KEY,
} from "@toolpipe/core/jsonrpc";
import { mayHaveReached } from "../upstream/failure.js";
import type { OnMessage, Upstream } from "../upstream/upstream.js";
import { RequestsById } from "../wire/by-id.js";
import { cancellation, LISTEN, metaIn, subscriptionOf, withMeta, withParams } from "../wire/messages.js";
import type { MessageSource } from "../wire/source.js";
import { taskIdIn } from "../wire/task-ids.js";

/** A family of protocol versions: up to 2025-11-25, with sessions, or from 2026-07-28, stateless. */
export type ProtocolEra = "sessions" | "stateless";

/** One of several clients that use the same connection to a server. */
export interface MultiplexedClient {
  onMessage: OnMessage;
  /** Clients with the same identity are one caller, and may read each other's log messages. */
  identity?: string;
}

/**
 * A client and its pending requests. Requests refer to the client only through this object, and `client` is
 * cleared when it leaves. A request may be remembered for longer, and must not keep the client in memory.
 */
interface ClientState<C> {
  client: C | undefined;
  calls: RequestsById<ForwardedRequest<C>>;
}

interface ForwardedRequest<C> {
  /** The request id that the client chose. */
  id: Id;
  /** The number that the server sees as both the request id and the progress token. */
  number: number;
  clientState: ClientState<C>;
  /** The identity of whoever made the request, if it is known. */
  caller: unknown;
  /** The progress token that the client chose. */
  progressToken: unknown;
  isSubscription: boolean;
  /** Whether the server may send log messages or requests of its own while it handles this request. */
  mayCauseMessages: boolean;
}

/** The methods that a server answers without doing any work for the caller. */
const PASSIVE_METHODS =
  /^(?:ping|initialize|server\/discover|subscriptions\/listen|logging\/setLevel|.*\/list)$/;
/** How long a server has to be silent before work that no client waits for is assumed to be over. */
const BACKGROUND_WORK_MS = 60_000;

/**
 * Lets several clients use one connection to a server. Their request ids and progress tokens are replaced by
 * unique numbers, and restored on the way back. A message from the server reaches a client only if it
 * certainly belongs to that client.
 */
export class Multiplexer<C extends MultiplexedClient> {
  readonly #toServer: Upstream["send"];
  readonly #calls = new Map<unknown, ForwardedRequest<C>>();
  readonly #clients = new Map<C, ClientState<C>>();
  /**
   * The requests that have ended but that the server may still be working on: they were cancelled, failed
   * after reaching the server, or became tasks.
   */
  readonly #maybeRunning = new RecentMap<unknown, { call: ForwardedRequest<C>; since: number }>();
  /** The requests that became tasks, whose progress notifications continue after the response. */
  readonly #tasks = new RecentMap<unknown, ForwardedRequest<C>>();
  /** The server's pending requests to clients. */
  readonly #serverRequests = new RequestsById<{ id: Id; client: C; progressToken: unknown }>();
  #lastNumber = 0;
  /** Whether the server has had any request other than those of `PASSIVE_METHODS`. */
  #hasWorked = false;
  #loggedAt = -Infinity;
  /**
   * Whether the server has recently logged while no request was pending, which suggests that it keeps working
   * after it has responded.
   */
  #logsInBackground = false;
  /**
   * Up to two of the callers that the server has worked for. A server may log about a request at any time
   * after its response, so once there are two, any log message could be about the other caller.
   */
  readonly #servedCallers = new Set<unknown>();
  readonly #era: ProtocolEra;

  constructor(toServer: Upstream["send"], era: ProtocolEra = "sessions") {
    this.#toServer = toServer;
    this.#era = era;
  }

  /** Whether no request is pending. */
  get isIdle(): boolean {
    return this.#calls.size === 0;
  }

  join(client: C): void {
    this.#clients.set(client, { client, calls: new RequestsById() });
  }

  /** Removes a client. Its requests are cancelled, and the server's requests to it get an error. */
  leave(client: C): void {
    const clientState = this.#clients.get(client);
    if (!clientState) return;
    this.#clients.delete(client);
    clientState.client = undefined;
    for (const call of clientState.calls.list()) this.#cancel(call, cancellation(call.number));
    if (this.#serverRequests.size === 0) return;
    for (const { id } of this.#serverRequests
      .list()
      .filter((serverRequest) => serverRequest.client === client)) {
      this.#serverRequests.take(id);
      this.#toServer(errorResponse(id, INTERNAL_ERROR, "The client has gone"));
    }
  }

  /**
   * Forwards a client's message. A response or a progress notification is dropped unless it belongs to a
   * request that the server sent to this client.
   */
  fromClient(client: C, message: Message, source?: MessageSource): void {
    const cancelled = cancelledBy(message);
    if (isRequest(message)) this.#forward(client, message, source);
    else if (cancelled !== undefined) {
      const call = this.#clients.get(client)?.calls.find(cancelled);
      if (call) this.#cancel(call, withParams(message, { requestId: call.number }));
    } else if (isResponse(message)) {
      if (this.#serverRequests.find(message.id)?.client !== client) return;
      this.#serverRequests.take(message.id);
      this.#toServer(message, source);
    } else if (
      message.method !== "notifications/progress" ||
      this.#ownsProgressToken(client, message.params?.progressToken)
    )
      this.#toServer(message, source);
  }

  /**
   * Delivers a server's message that refers to a request, or drops it if that request has ended. Returns
   * `false` if the message refers to no request, so that the caller has to route it.
   */
  fromServer(message: Message, source: MessageSource | undefined): boolean {
    const [cancelled, subscription] = [cancelledBy(message), subscriptionOf(message)];
    const serverRequest = this.#serverRequests.take(cancelled);
    if (serverRequest) serverRequest.client.onMessage(message, source);
    else if (isResponse(message)) this.#finish(Number(message.id), message, source);
    else if (cancelled !== undefined) {
      // A server cancels a client's request only to end a subscription. Any other cancellation is about one
      // of the server's own requests, whose id may equal a client request's number by chance.
      if (this.#calls.get(Number(cancelled))?.isSubscription)
        this.#finish(Number(cancelled), message, source);
    } else if (message.method === "notifications/progress") {
      const token = message.params?.progressToken;
      const number = typeof token === "string" ? Number(token) : token;
      const call = this.#calls.get(number) ?? this.#tasks.get(number);
      if (call?.progressToken !== undefined)
        this.#deliver(call, withParams(message, { progressToken: call.progressToken }), source);
    } else if (subscription !== undefined) {
      const call = this.#calls.get(Number(subscription));
      if (call) this.#deliver(call, withMeta(message, { [SUBSCRIPTION_KEY]: call.id }), source);
    } else return false;
    return true;
  }

  /**
   * Finds the client that a server's log message or request is for, or returns `undefined` if that is not
   * certain. Over HTTP, it is the client on whose response stream the message arrived (`relatedId`). On stdio
   * such a message doesn't name a request, so it is the only client that the server can be working for. `id`
   * is set only if the request is certain too.
   */
  recipientOf(message: Message, relatedId: Id | undefined): { client: C; id?: Id } | undefined {
    const related = typeof relatedId === "number" ? [this.#calls.get(relatedId)] : undefined;
    if (!related && !isRequest(message)) {
      if (this.#servedCallers.size > 1) return undefined;
      // All of the work so far was for one caller, so the stream of any of its pending requests will do.
      if (this.#era === "stateless") {
        const client = [...this.#calls.values()].find((call) => call.mayCauseMessages)?.clientState.client;
        return client && { client };
      }
    }
    const [first, other] = related ?? this.#candidateCalls({ isLog: !isRequest(message) });
    const client = first?.clientState.client;
    if (!client || (other && other.clientState !== first.clientState)) return undefined;
    return { client, id: other ? undefined : first.id };
  }

  /**
   * Delivers a server's message that refers to no request. If it is a request, this client may respond to it.
   */
  deliverTo(client: C, message: Message, source: MessageSource | undefined, relatedId?: Id): void {
    if (isRequest(message))
      this.#serverRequests.add({ id: message.id, client, progressToken: metaIn(message)?.progressToken });
    client.onMessage(message, source, relatedId);
  }

  /** Call this after a restart. The new process is not working on any request that has ended. */
  forgetPastCalls(): void {
    this.#maybeRunning.clear();
    this.#servedCallers.clear();
    for (const call of this.#calls.values()) this.#noteServed(call);
  }

  #noteServed({ caller, mayCauseMessages }: ForwardedRequest<C>): void {
    if (mayCauseMessages && caller && this.#servedCallers.size < 2) this.#servedCallers.add(caller);
  }

  /**
   * Identifies the caller of a request. A stateless request with no identity could be anyone's, so it counts
   * as a caller of its own. A session is identified by its user or its `Authorization` header. Sessions with
   * neither are not counted as callers, because MCP's conformance suite, for example, opens them one after
   * another and expects the log messages of each. Among such sessions, a late log message about one call can
   * therefore reach the next caller.
   */
  #callerOf(clientState: ClientState<C>, source: MessageSource | undefined): unknown {
    if (this.#era === "stateless") return clientState.client?.identity ?? clientState;
    return unhashedOwnerBy(undefined, {
      authInfo: source?.authInfo,
      headers: source?.headers as Record<string, string>,
    });
  }

  /**
   * Returns up to two of the requests that the server may be working on, from different clients if possible.
   * For a log message, it returns none while the server is logging in the background.
   */
  #candidateCalls({ isLog }: { isLog: boolean }): ForwardedRequest<C>[] {
    const now = performance.now();
    const found: ForwardedRequest<C>[] = [];
    for (const call of this.#runningCalls(now, isLog)) {
      found[Math.min(found.length, 1)] = call;
      if (call.clientState !== found[0]?.clientState) break;
    }
    if (!isLog) return found;
    this.#logsInBackground =
      (this.#logsInBackground && now - this.#loggedAt <= BACKGROUND_WORK_MS) ||
      (found.length === 0 && this.#hasWorked);
    this.#loggedAt = now;
    return this.#logsInBackground ? [] : found;
  }

  /**
   * Yields the requests that the server may be working on. An ended request counts for another minute, and
   * for log messages until the server has logged nothing for a minute.
   */
  *#runningCalls(now: number, isLog: boolean): Generator<ForwardedRequest<C>> {
    for (const [number, { call, since }] of this.#maybeRunning) {
      // Log messages that keep coming may be from a tool that ignores its cancellation.
      if (now - Math.max(since, this.#loggedAt) > BACKGROUND_WORK_MS) this.#maybeRunning.delete(number);
      else if (isLog || now - since <= BACKGROUND_WORK_MS) yield call;
    }
    for (const call of this.#calls.values()) if (call.mayCauseMessages) yield call;
  }

  #forward(client: C, request: Request, source: MessageSource | undefined): void {
    const clientState = this.#clients.get(client);
    if (!clientState) return;
    const number = ++this.#lastNumber;
    const progressToken = metaIn(request)?.progressToken;
    const call = {
      id: request.id,
      number,
      clientState,
      caller: this.#callerOf(clientState, source),
      progressToken,
      isSubscription: request.method === LISTEN,
      mayCauseMessages: !PASSIVE_METHODS.test(request.method),
    };
    this.#hasWorked ||= call.mayCauseMessages;
    this.#noteServed(call);
    this.#calls.set(number, call);
    clientState.calls.add(call);
    const renumbered = progressToken === undefined ? request : withMeta(request, { progressToken: number });
    this.#toServer({ ...renumbered, id: number }, source);
  }

  #cancel(call: ForwardedRequest<C>, message: Message): void {
    this.#calls.delete(call.number);
    call.clientState.calls.take(call.id);
    this.#noteMaybeRunning(call);
    this.#toServer(message);
  }

  #noteMaybeRunning(call: ForwardedRequest<C>): void {
    if (call.mayCauseMessages) this.#maybeRunning.set(call.number, { call, since: performance.now() });
  }

  /**
   * Ends a request with its response, or with the cancellation by which a server on stdio ends a
   * subscription.
   */
  #finish(number: number, message: Message, source: MessageSource | undefined): void {
    const call = this.#calls.get(number);
    this.#calls.delete(number);
    this.#maybeRunning.delete(number);
    if (!call) return;
    call.clientState.calls.take(call.id);
    const isTask =
      (message.result?.task || message.result?.resultType === "task") && taskIdIn(message) !== undefined;
    if (isTask) this.#tasks.set(number, call);
    if (isTask || mayHaveReached(message)) this.#noteMaybeRunning(call);
    const own =
      subscriptionOf(message) === undefined ? message : withMeta(message, { [SUBSCRIPTION_KEY]: call.id });
    this.#deliver(
      call,
      isResponse(message) ? { ...own, id: call.id } : withParams(own, { requestId: call.id }),
      source,
    );
  }

  #deliver(
    { clientState, id }: ForwardedRequest<C>,
    message: Message,
    source: MessageSource | undefined,
  ): void {
    clientState.client?.onMessage(message, source, isResponse(message) ? undefined : id);
  }

  #ownsProgressToken(client: C, progressToken: unknown): boolean {
    return this.#serverRequests
      .list()
      .some(
        (serverRequest) => serverRequest.client === client && serverRequest.progressToken === progressToken,
      );
  }
}
