import { RecentMap } from "@toolpipe/core/internal";
import { type Id, INVALID_REQUEST, keyOf, METHOD_NOT_FOUND, type Request } from "@toolpipe/core/jsonrpc";
import { mayAnswer } from "../wire/answers.js";
import type { Source } from "../wire/source.js";

/** How long the true answer has to follow a reply that may be for no request: longer from a server that has had the ids of this method right. */
const GRACE_MS = { unproven: 1000, proven: 3000 };
/** How long the answer to a cancelled request may still come. */
const CANCELLED_MS = 60_000;
const MAX_REMEMBERED = 256;
/** The errors with which some servers reply to a notification. */
const TO_NOTIFICATIONS: unknown[] = [METHOD_NOT_FOUND, INVALID_REQUEST];
const CORE_METHODS = ["initialize", "tools/list", "tools/call"];

interface Call {
  id: Id;
  message: Request;
}

interface Stray<C> {
  source: Source;
  /** The requests that were open when it came, that it can answer, and that have had no other answer. */
  suspects: Set<C>;
  mayBeForCancelled: boolean;
  /** Whether the server has had any other id right, so that this may be a reply to none. */
  isInDoubt: boolean;
  isDue: boolean;
}

export interface MisaddressedHandlers<C> {
  onAnswer(call: C, source: Source, outlook: { isInDoubt: boolean }): void;
  /** The call's answer has probably come, but can't be told from another's. */
  onAmbiguous(call: C): void;
}

/**
 * Finds the requests that answers with a wrong id were meant for, where all answers share one stream. Some servers answer
 * everything with the id 0. Others send a reply that nobody has asked for, and the true answer after it, so an answer is
 * given to a request only when no other has come and no other request can be meant.
 */
export class MisaddressedAnswers<C extends Call> {
  readonly #handlers: MisaddressedHandlers<C>;
  /** The methods of the requests that were answered under their own ids, by the keys of those. */
  readonly #echoed = new RecentMap<string, string>(MAX_REMEMBERED);
  readonly #cancelled = new RecentMap<string, { method: string; at: number }>(MAX_REMEMBERED);
  /** The ids of the requests that were ended by a reply in doubt. Their true answers may yet come, and are no other request's. */
  readonly #endedInDoubt = new RecentMap<string, true>(MAX_REMEMBERED);
  #strays: Stray<C>[] = [];
  /** The id of the last answer that was for another request. */
  #wrong: { id: unknown } | undefined;

  constructor(handlers: MisaddressedHandlers<C>) {
    this.#handlers = handlers;
  }

  /** A server that gives every answer one id has that right only by chance. */
  isDoubtful(id: unknown): boolean {
    return this.#wrong !== undefined && this.#wrong.id === id;
  }

  /** Takes a response that has the id of none of the `pending` requests. */
  add(source: Source, pending: C[], { followsNotification }: { followsNotification: boolean }): void {
    const { message } = source;
    const echoesIds = this.#echoed.size > 1 && !this.#wrong;
    const key = keyOf(message.id ?? "");
    const isRepeated =
      (echoesIds && this.#echoed.has(key)) || (this.#endedInDoubt.has(key) && !this.isDoubtful(message.id));
    const mayBeToNotification = followsNotification && TO_NOTIFICATIONS.includes(message.error?.code);
    if (isRepeated || (echoesIds && mayBeToNotification) || this.#strays.length >= MAX_REMEMBERED) return;
    const fits = (method: string): boolean =>
      mayAnswer(method, message) && !(mayBeToNotification && CORE_METHODS.includes(method));
    const suspects = pending.filter((call) => fits(call.message.method));
    const [cancelled] =
      [...this.#cancelled].find(
        ([, { method, at }]) => fits(method) && performance.now() - at < CANCELLED_MS,
      ) ?? [];
    if (suspects.length === 0) return void this.#cancelled.delete(cancelled ?? "");

    const proven = new Set(this.#echoed.values());
    const isProven = suspects.some((call) => proven.has(call.message.method));
    const isInDoubt = [...this.#echoed.keys()].some((echoed) => echoed !== key);
    const stray = {
      source,
      suspects: new Set(suspects),
      mayBeForCancelled: !!cancelled,
      isInDoubt,
      isDue: false,
    };
    this.#strays.push(stray);
    const graceMs = isProven ? GRACE_MS.proven : this.#wrong ? 0 : GRACE_MS.unproven;
    setTimeout(() => {
      stray.isDue = true;
      this.#conclude();
    }, graceMs).unref();
  }

  /** For a response that has the id of its request. `method` is `undefined` if that was cancelled. */
  noteEcho(id: Id, method: string | undefined): void {
    if (method) this.#echoed.set(keyOf(id), method);
    else this.#cancelled.delete(keyOf(id));
  }

  noteCancelled(call: C): void {
    this.#cancelled.set(keyOf(call.id), { method: call.message.method, at: performance.now() });
    for (const stray of this.#strays) stray.mayBeForCancelled ||= stray.suspects.has(call);
  }

  noteEnd(call: C): void {
    if (this.#strays.length === 0) return;
    for (const { suspects } of this.#strays) suspects.delete(call);
    this.#strays = this.#strays.filter(({ suspects }) => suspects.size > 0);
    queueMicrotask(() => this.#conclude());
  }

  /** Answers that may be for the same requests are judged together, once there are as many of them as of those requests. */
  #conclude(): void {
    for (const stray of this.#strays) {
      const rivals = this.#strays.filter(({ suspects }) =>
        [...suspects].some((call) => stray.suspects.has(call)),
      );
      const calls = [...new Set(rivals.flatMap(({ suspects }) => [...suspects]))];
      if (calls.length > rivals.length || rivals.some(({ isDue }) => !isDue)) continue;
      this.#strays = this.#strays.filter((each) => !rivals.includes(each));
      this.#wrong = { id: stray.source.message.id };
      if (stray.isInDoubt) for (const { id } of calls) this.#endedInDoubt.set(keyOf(id), true);
      if (rivals.length === 1 && !stray.mayBeForCancelled)
        this.#handlers.onAnswer(calls[0] as C, stray.source, stray);
      else for (const call of calls) this.#handlers.onAmbiguous(call);
      return;
    }
  }
}
