import { plainOwnerBy, RecentMap } from "@toolpipe/core/internal";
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
import { ById } from "../wire/by-id.js";
import { cancellation, LISTEN, metaIn, subscriptionOf, withMeta, withParams } from "../wire/messages.js";
import type { Source } from "../wire/source.js";
import { taskIdIn } from "../wire/task-ids.js";

export type Era = "sessions" | "stateless";

/** One of several who use one server. */
export interface Client {
  onMessage: OnMessage;
  /** Clients with the same identity are one caller, and may read each other's log messages. */
  identity?: string;
}

/** A client's place. Its calls may outlast it, and must not keep it in memory with all that it holds. */
interface Seat<C> {
  client: C | undefined;
  calls: ById<Call<C>>;
}

interface Call<C> {
  /** The client's own. */
  id: Id;
  /** The id and progress token that the server knows. */
  number: number;
  seat: Seat<C>;
  /** Who has made it, as far as that is known. */
  caller: unknown;
  progressToken: unknown;
  isSubscription: boolean;
  /** Whether the server may log or ask something on its behalf. */
  mayCauseMessages: boolean;
}

/** The methods that a server answers without doing anything for the caller. */
const QUIET = /^(?:ping|initialize|server\/discover|subscriptions\/listen|logging\/setLevel|.*\/list)$/;
/** How long a server has to be silent before work that nobody waits for is taken to be over. */
const DOUBT_MS = 60_000;

/**
 * Lets several clients use one connection to a server, which knows their requests and progress tokens by numbers
 * that are the proxy's. A message reaches a client only where there is no doubt that it is that client's.
 */
export class Multiplexer<C extends Client> {
  readonly #toServer: Upstream["send"];
  readonly #calls = new Map<unknown, Call<C>>();
  readonly #seats = new Map<C, Seat<C>>();
  /** The calls that the server may still be at work on: they were cancelled, were cut off, or have become tasks. */
  readonly #lingering = new RecentMap<unknown, { call: Call<C>; since: number }>();
  /** The calls that have become tasks, whose progress goes on. */
  readonly #tasks = new RecentMap<unknown, Call<C>>();
  /** The server's own requests. */
  readonly #asked = new ById<{ id: Id; client: C; progressToken: unknown }>();
  #lastNumber = 0;
  #hasWorked = false;
  #loggedAt = -Infinity;
  /** Whether the server has lately logged while no call was open, as one does that works on after it has answered. */
  #logsInBackground = false;
  /** Up to two of the callers that the server has worked for. It may log for a call at any time after it has answered. */
  readonly #served = new Set<unknown>();
  readonly #era: Era;

  constructor(toServer: Upstream["send"], era: Era = "sessions") {
    this.#toServer = toServer;
    this.#era = era;
  }

  /** Whether no request is open. */
  get isIdle(): boolean {
    return this.#calls.size === 0;
  }

  join(client: C): void {
    this.#seats.set(client, { client, calls: new ById() });
  }

  /** Cancels a client's requests, and fails those that it was asked. */
  leave(client: C): void {
    const seat = this.#seats.get(client);
    if (!seat) return;
    this.#seats.delete(client);
    seat.client = undefined;
    for (const call of seat.calls.list()) this.#cancel(call, cancellation(call.number));
    if (this.#asked.size === 0) return;
    for (const { id } of this.#asked.list().filter((asked) => asked.client === client)) {
      this.#asked.take(id);
      this.#toServer(errorResponse(id, INTERNAL_ERROR, "The client has gone"));
    }
  }

  fromClient(client: C, message: Message, source?: Source): void {
    const cancelled = cancelledBy(message);
    if (isRequest(message)) this.#forward(client, message, source);
    else if (cancelled !== undefined) {
      const call = this.#seats.get(client)?.calls.find(cancelled);
      if (call) this.#cancel(call, withParams(message, { requestId: call.number }));
    } else if (isResponse(message)) {
      if (this.#asked.find(message.id)?.client !== client) return;
      this.#asked.take(message.id);
      this.#toServer(message, source);
    } else if (
      message.method !== "notifications/progress" ||
      this.#wasAskedWith(client, message.params?.progressToken)
    )
      this.#toServer(message, source);
  }

  /** Delivers a message that names a request, or drops it if that has ended. `false` for one that names none. */
  fromServer(message: Message, source: Source | undefined): boolean {
    const [cancelled, subscription] = [cancelledBy(message), subscriptionOf(message)];
    const asked = this.#asked.take(cancelled);
    if (asked) asked.client.onMessage(message, source);
    else if (isResponse(message)) this.#finish(Number(message.id), message, source);
    else if (cancelled !== undefined) {
      // Otherwise it is about a request of the server's own, whose id may equal the number of any call.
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
   * Whose a log message or a request of the server's is: that client's on whose stream it came, or else the only
   * one's that the server can be at work for. `id` is given only where the request is certain too.
   */
  causeOf(message: Message, relatedId: Id | undefined): { client: C; id?: Id } | undefined {
    const related = typeof relatedId === "number" ? [this.#calls.get(relatedId)] : undefined;
    if (!related && !isRequest(message)) {
      if (this.#served.size > 1) return undefined;
      if (this.#era === "stateless") {
        const client = [...this.#calls.values()].find((call) => call.mayCauseMessages)?.seat.client;
        return client && { client };
      }
    }
    const [first, other] = related ?? this.#suspects({ isLog: !isRequest(message) });
    const client = first?.seat.client;
    if (!client || (other && other.seat !== first.seat)) return undefined;
    return { client, id: other ? undefined : first.id };
  }

  /** Gives a client a message of the server's that named no request. */
  deliverTo(client: C, message: Message, source: Source | undefined, relatedId?: Id): void {
    if (isRequest(message))
      this.#asked.add({ id: message.id, client, progressToken: metaIn(message)?.progressToken });
    client.onMessage(message, source, relatedId);
  }

  /** For a server that has started anew, and so is at work on nothing that came before. */
  forgetPastCalls(): void {
    this.#lingering.clear();
    this.#served.clear();
    for (const call of this.#calls.values()) this.#noteServed(call);
  }

  #noteServed({ caller, mayCauseMessages }: Call<C>): void {
    if (mayCauseMessages && caller && this.#served.size < 2) this.#served.add(caller);
  }

  /**
   * A stateless request that names nobody may be anyone's. Sessions in which nobody has signed in are not counted, since
   * the conformance suite, for one, opens them in turn and expects the log messages of each.
   */
  #callerOf(seat: Seat<C>, source: Source | undefined): unknown {
    if (this.#era === "stateless") return seat.client?.identity ?? seat;
    return plainOwnerBy(undefined, {
      authInfo: source?.authInfo,
      headers: source?.headers as Record<string, string>,
    });
  }

  /** Up to two of the calls that the server can be at work on: those of different clients, if there are such. */
  #suspects({ isLog }: { isLog: boolean }): Call<C>[] {
    const now = performance.now();
    const found: Call<C>[] = [];
    for (const call of this.#atWork(now, isLog)) {
      found[Math.min(found.length, 1)] = call;
      if (call.seat !== found[0]?.seat) break;
    }
    if (!isLog) return found;
    this.#logsInBackground =
      (this.#logsInBackground && now - this.#loggedAt <= DOUBT_MS) || (found.length === 0 && this.#hasWorked);
    this.#loggedAt = now;
    return this.#logsInBackground ? [] : found;
  }

  *#atWork(now: number, isLog: boolean): Generator<Call<C>> {
    for (const [number, { call, since }] of this.#lingering) {
      // Logs that keep coming may be those of a tool that ignores its cancellation.
      if (now - Math.max(since, this.#loggedAt) > DOUBT_MS) this.#lingering.delete(number);
      else if (isLog || now - since <= DOUBT_MS) yield call;
    }
    for (const call of this.#calls.values()) if (call.mayCauseMessages) yield call;
  }

  #forward(client: C, request: Request, source: Source | undefined): void {
    const seat = this.#seats.get(client);
    if (!seat) return;
    const number = ++this.#lastNumber;
    const progressToken = metaIn(request)?.progressToken;
    const call = {
      id: request.id,
      number,
      seat,
      caller: this.#callerOf(seat, source),
      progressToken,
      isSubscription: request.method === LISTEN,
      mayCauseMessages: !QUIET.test(request.method),
    };
    this.#hasWorked ||= call.mayCauseMessages;
    this.#noteServed(call);
    this.#calls.set(number, call);
    seat.calls.add(call);
    const renumbered = progressToken === undefined ? request : withMeta(request, { progressToken: number });
    this.#toServer({ ...renumbered, id: number }, source);
  }

  #cancel(call: Call<C>, message: Message): void {
    this.#calls.delete(call.number);
    call.seat.calls.take(call.id);
    this.#linger(call);
    this.#toServer(message);
  }

  #linger(call: Call<C>): void {
    if (call.mayCauseMessages) this.#lingering.set(call.number, { call, since: performance.now() });
  }

  /** By a response, or by the cancellation with which a server on stdio ends a subscription. */
  #finish(number: number, message: Message, source: Source | undefined): void {
    const call = this.#calls.get(number);
    this.#calls.delete(number);
    this.#lingering.delete(number);
    if (!call) return;
    call.seat.calls.take(call.id);
    const isTask =
      (message.result?.task || message.result?.resultType === "task") && taskIdIn(message) !== undefined;
    if (isTask) this.#tasks.set(number, call);
    if (isTask || mayHaveReached(message)) this.#linger(call);
    const own =
      subscriptionOf(message) === undefined ? message : withMeta(message, { [SUBSCRIPTION_KEY]: call.id });
    this.#deliver(
      call,
      isResponse(message) ? { ...own, id: call.id } : withParams(own, { requestId: call.id }),
      source,
    );
  }

  #deliver({ seat, id }: Call<C>, message: Message, source: Source | undefined): void {
    seat.client?.onMessage(message, source, isResponse(message) ? undefined : id);
  }

  #wasAskedWith(client: C, progressToken: unknown): boolean {
    return this.#asked
      .list()
      .some((asked) => asked.client === client && asked.progressToken === progressToken);
  }
}
