import { deferred, ignore } from "../basics/async.js";
import type { Awaitable } from "../contract/middleware.js";
import type { Abortable } from "../engine/abortable.js";
import type { RequestState } from "../engine/request-state.js";
import type { Fields, Id, Message, Request } from "../protocol/jsonrpc.js";
import type { RpcError } from "../protocol/rpc-error.js";
import { type Extra, forNewRequest } from "./extra.js";
import { asCaller } from "./own-requests.js";
import type { PendingRequests, Waiter } from "./pending-requests.js";
import { errorIn } from "./response.js";

/** Which of a job's requests the inner side already knows to be over: none, the caller's own, or all. */
export type Known = "none" | "own" | "all";

/** One request of the caller's, with the requests that are sent inward to serve it. */
export class Job {
  readonly request: Request;
  readonly extra: Extra | undefined;
  readonly pending: PendingRequests;
  /** What the client SDK's `send` gives: it settles when the transport has taken the request, or refused it. */
  readonly taken = deferred();
  /** Resolves when the caller has its answer, or no longer waits for one. */
  readonly done = deferred();
  wasSent = false;
  /** The inner side's latest response, which is passed on whole if no stage changes it. */
  latest: { response: Message; extra: Extra | undefined; error: RpcError | undefined } | undefined;
  /** Set if the stages take part in the request. */
  state: RequestState | undefined;
  onAbort: ((reason: unknown) => void) | undefined;

  readonly #onEnd: () => void;
  readonly #inFlight = new Map<Id, (reason: unknown) => void>();
  #usedId = false;
  #ended = false;

  constructor(request: Request, extra: Extra | undefined, pending: PendingRequests, onEnd: () => void) {
    this.request = request;
    this.extra = extra;
    this.pending = pending;
    this.#onEnd = onEnd;
  }

  /** Whether only the stages stand between the inner side's answer and the caller. */
  get isAnswered(): boolean {
    return this.latest !== undefined && this.#inFlight.size === 0;
  }

  /** Sends the request inward as it came, and hands its response on at once, so that order is kept. */
  async forward(onResponse: Waiter["onResponse"]): Promise<void> {
    const sent = this.#open(this.request, onResponse, () => {});
    try {
      await this.pending.send(sent, this.extra);
    } catch (error) {
      this.abort(error, "all");
      throw error;
    }
  }

  /**
   * Sends the request inward with these params. The first time it keeps its id; after that it gets ours. It is
   * cancelled if its attempt is aborted.
   */
  ask(params: Fields | undefined, extra = this.extra, attempt?: Abortable): Promise<Fields> {
    return new Promise((resolve, reject) => {
      if (this.#ended) throw new DOMException("The request has ended", "AbortError");
      if (attempt?.aborted) throw attempt.aborted.reason;
      const own = this.#usedId ? forNewRequest(extra) : extra;
      // On the stateless era an HTTP client cancels by closing the request's stream.
      const closesStream = !!attempt && !!own?.requestSignal;
      const options = closesStream ? { ...own, requestSignal: attempt.signal } : own;
      const request = params === this.request.params ? this.request : { ...this.request, params };
      const onResponse = (response: Message, extra: Extra | undefined): Awaitable<void> => {
        const error = errorIn(response);
        this.latest = { response, extra, error };
        if (error) reject(error);
        else resolve(response.result as Fields);
        return this.done.promise;
      };
      const sent = this.#open(request, onResponse, reject);
      attempt?.onAbort((reason) => {
        // If the whole job has ended, it has seen to its requests itself.
        if (!this.#ended && this.#inFlight.has(sent.id)) this.#cancel(sent.id, reason, closesStream);
      });
      const sending = this.pending.send(sent, options);
      if (!sending) this.#noteSent();
      sending?.then(
        () => this.#noteSent(),
        (error: unknown) => this.#drop(sent.id, error),
      );
    });
  }

  /** Ends the job to answer the caller. `false` if it has ended already, and no answer is due. */
  end(): boolean {
    if (this.#ended) return false;
    const reason = this.#inFlight.size > 0 && new DOMException("A stage has answered the call", "AbortError");
    this.#stop(reason || undefined, "none");
    return true;
  }

  /** Ends the job with no answer. */
  abort(reason: unknown, known: Known): void {
    if (this.#ended) return;
    this.#stop(reason ?? new DOMException("The request was aborted", "AbortError"), known);
    this.settle();
  }

  settle(): void {
    // Resolving a promise a second time is slow in Node, which looks for someone to report it to.
    if (!this.wasSent) this.taken.resolve();
    this.done.resolve();
  }

  #noteSent(): void {
    if (!this.wasSent) this.taken.resolve();
    this.wasSent = true;
  }

  #stop(reason: unknown, known: Known): void {
    this.#ended = true;
    this.#onEnd();
    if (reason !== undefined) this.onAbort?.(reason);
    for (const id of this.#inFlight.keys())
      this.#cancel(id, reason, known === "all" || (known === "own" && id === this.request.id));
  }

  #cancel(requestId: Id, reason: unknown, isKnown: boolean): void {
    this.#drop(requestId, reason);
    if (isKnown) return;
    const params = asCaller(this.request, { requestId, reason: "Its answer is no longer waited for" });
    // If this can't be sent, the late answer is dropped all the same.
    this.pending.send({ jsonrpc: "2.0", method: "notifications/cancelled", params })?.catch(ignore);
  }

  #open(request: Request, onResponse: Waiter["onResponse"], reject: (reason: unknown) => void): Request {
    const callerId = this.request.id;
    const waiter: Waiter = {
      callerId,
      onClose: reject,
      onResponse: (response, extra) => {
        this.#inFlight.delete(sent.id);
        return onResponse(sent.id === callerId ? response : { ...response, id: callerId }, extra);
      },
    };
    const sent = this.pending.open(request, waiter, { freshId: this.#usedId });
    this.#usedId = true;
    this.#inFlight.set(sent.id, reject);
    return sent;
  }

  #drop(id: Id, reason: unknown): void {
    this.#inFlight.get(id)?.(reason);
    this.#inFlight.delete(id);
    this.pending.abandon(id);
  }
}
