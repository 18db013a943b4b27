import { RecentMap } from "@toolpipe/core/internal";
import { type Id, INVALID_REQUEST, keyOf, METHOD_NOT_FOUND, type Request } from "@toolpipe/core/jsonrpc";
import { mayBeResponseTo } from "../wire/response-shapes.js";
import type { MessageSource } from "../wire/source.js";

/**
 * How long to wait for a response with the right id, before using one with a wrong id. `proven` applies if
 * the server has previously returned the correct id for the same method. Otherwise there is no wait once the
 * server is known to use wrong ids.
 */
const GRACE_MS = { unproven: 1000, proven: 3000 };
/** How long after a cancellation the response to that request is still expected. */
const CANCELLED_MS = 60_000;
const MAX_REMEMBERED = 256;
/** The error codes with which some servers wrongly respond to a notification. */
const NOTIFICATION_ERROR_CODES: unknown[] = [METHOD_NOT_FOUND, INVALID_REQUEST];
/** Methods that a server is assumed to implement, so those error codes are unlikely to be meant for them. */
const CORE_METHODS = ["initialize", "tools/list", "tools/call"];

interface TrackedRequest {
  id: Id;
  message: Request;
}

/** A response whose id matches no pending request, and which has yet to be assigned to one. */
interface UnmatchedResponse<C> {
  source: MessageSource;
  /**
   * The requests that were pending when the response arrived, that fit its shape, and that are still pending.
   */
  candidates: Set<C>;
  /** Whether the response could also belong to a request that was cancelled. */
  mayBeForCancelled: boolean;
  /**
   * Whether the server has returned some other id correctly, so that this response may belong to no request.
   */
  isInDoubt: boolean;
  /** Whether the wait for a response with the right id is over. */
  isDue: boolean;
}

export interface WrongIdHandlers<C> {
  /** Called with a response that can belong only to this request. */
  onMatch(call: C, source: MessageSource, certainty: { isInDoubt: boolean }): void;
  /** Called if the request's response has probably arrived, but can't be distinguished from another's. */
  onAmbiguous(call: C): void;
}

/**
 * Matches responses that have a wrong id, or none, to their requests, on a transport where all responses
 * share one stream. Some servers respond to everything with the id 0. Others send an unsolicited response,
 * and the real one after it. So a response is assigned to a request only if no other response has arrived for
 * that request, and no other request could be meant.
 */
export class WrongIdResponses<C extends TrackedRequest> {
  readonly #handlers: WrongIdHandlers<C>;
  /** The methods of the requests whose responses had the correct id, by the key of that id. */
  readonly #echoed = new RecentMap<string, string>(MAX_REMEMBERED);
  readonly #cancelled = new RecentMap<string, { method: string; at: number }>(MAX_REMEMBERED);
  /**
   * The ids of the requests that were ended by a doubtful response. Their real responses may still arrive,
   * and must not be assigned to another request.
   */
  readonly #endedInDoubt = new RecentMap<string, true>(MAX_REMEMBERED);
  #unmatched: UnmatchedResponse<C>[] = [];
  /** The wrong id in the last response that was matched to a request. */
  #lastWrong: { id: unknown } | undefined;

  constructor(handlers: WrongIdHandlers<C>) {
    this.#handlers = handlers;
  }

  /**
   * Whether this is the wrong id that the server used last. If a server gives every response the same id, a
   * pending request has that id only by chance.
   */
  isKnownWrongId(id: unknown): boolean {
    return this.#lastWrong !== undefined && this.#lastWrong.id === id;
  }

  /** Handles a response whose id matches none of the `pending` requests. */
  add(source: MessageSource, pending: C[], { followsNotification }: { followsNotification: boolean }): void {
    const { message } = source;
    // One correct id proves nothing, since a server that always sends the same id may be right by chance.
    const echoesIds = this.#echoed.size > 1 && !this.#lastWrong;
    const key = keyOf(message.id ?? "");
    // A second response to a request that has already ended is dropped.
    const isRepeated =
      (echoesIds && this.#echoed.has(key)) ||
      (this.#endedInDoubt.has(key) && !this.isKnownWrongId(message.id));
    const mayBeToNotification = followsNotification && NOTIFICATION_ERROR_CODES.includes(message.error?.code);
    if (isRepeated || (echoesIds && mayBeToNotification) || this.#unmatched.length >= MAX_REMEMBERED) return;
    const fits = (method: string): boolean =>
      mayBeResponseTo(method, message) && !(mayBeToNotification && CORE_METHODS.includes(method));
    const candidates = pending.filter((call) => fits(call.message.method));
    const [cancelled] =
      [...this.#cancelled].find(
        ([, { method, at }]) => fits(method) && performance.now() - at < CANCELLED_MS,
      ) ?? [];
    // If no pending request fits, this was the response to the cancelled one, if there is such a request.
    if (candidates.length === 0) return void this.#cancelled.delete(cancelled ?? "");

    const proven = new Set(this.#echoed.values());
    const isProven = candidates.some((call) => proven.has(call.message.method));
    const isInDoubt = [...this.#echoed.keys()].some((echoed) => echoed !== key);
    const response = {
      source,
      candidates: new Set(candidates),
      mayBeForCancelled: !!cancelled,
      isInDoubt,
      isDue: false,
    };
    this.#unmatched.push(response);
    const graceMs = isProven ? GRACE_MS.proven : this.#lastWrong ? 0 : GRACE_MS.unproven;
    setTimeout(() => {
      response.isDue = true;
      this.#matchResponses();
    }, graceMs).unref();
  }

  /**
   * Call this for a response that has the id of its request. `method` is `undefined` if that request was
   * cancelled.
   */
  noteEcho(id: Id, method: string | undefined): void {
    if (method) this.#echoed.set(keyOf(id), method);
    else this.#cancelled.delete(keyOf(id));
  }

  noteCancelled(call: C): void {
    this.#cancelled.set(keyOf(call.id), { method: call.message.method, at: performance.now() });
    for (const response of this.#unmatched) response.mayBeForCancelled ||= response.candidates.has(call);
  }

  /** Call this when a request ends for any reason, so that it is no longer a candidate. */
  noteEnd(call: C): void {
    if (this.#unmatched.length === 0) return;
    for (const { candidates } of this.#unmatched) candidates.delete(call);
    this.#unmatched = this.#unmatched.filter(({ candidates }) => candidates.size > 0);
    queueMicrotask(() => this.#matchResponses());
  }

  /**
   * Assigns the unmatched responses whose wait is over. Responses that share candidate requests are decided
   * together, once there are at least as many responses as candidates. One response with one candidate is a
   * match, unless it could be for a cancelled request. Otherwise the candidates are all ambiguous.
   */
  #matchResponses(): void {
    for (const response of this.#unmatched) {
      const overlapping = this.#unmatched.filter(({ candidates }) =>
        [...candidates].some((call) => response.candidates.has(call)),
      );
      const calls = [...new Set(overlapping.flatMap(({ candidates }) => [...candidates]))];
      if (calls.length > overlapping.length || overlapping.some(({ isDue }) => !isDue)) continue;
      this.#unmatched = this.#unmatched.filter((each) => !overlapping.includes(each));
      this.#lastWrong = { id: response.source.message.id };
      if (response.isInDoubt) for (const { id } of calls) this.#endedInDoubt.set(keyOf(id), true);
      if (overlapping.length === 1 && !response.mayBeForCancelled)
        this.#handlers.onMatch(calls[0] as C, response.source, response);
      else for (const call of calls) this.#handlers.onAmbiguous(call);
      return;
    }
  }
}
