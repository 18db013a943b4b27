// A "job" is one request from the caller, from its arrival until its response. The stages may serve it with
// no, one or several requests to the server, as with retries. The job sends those, tracks them, and cancels
// the ones still pending when it ends.

import { deferred, ignore, isPromise, rejectOnThrow } from "../basics/async.js";
import type { Tool, ToolCall } from "../contract/mcp.js";
import type { Awaitable } from "../contract/middleware.js";
import type { Abortable } from "../engine/abortable.js";
import { CallProgress } from "../engine/call-progress.js";
import type { RequestState } from "../engine/request-state.js";
import { isRecord } from "../json/values.js";
import { type Fields, type Id, INTERNAL_ERROR, type Message, type Request } from "../protocol/jsonrpc.js";
import { filterMeta, isHopKey } from "../protocol/meta.js";
import { errorIn, isMethodNotFound, RpcError } from "../protocol/rpc-error.js";
import { areCallsInSdkWatched, registerCallInSdk } from "./calls-in-sdk.js";
import type { PipelineConnection } from "./connection.js";
import { forNewRequest, type SdkMessageExtra } from "./extra.js";
import { withoutParamHeaders } from "./param-headers.js";
import type { ResponseWaiter } from "./pending-requests.js";

/** The timeout for a `tools/list` request that the pipeline sends for itself. */
const LISTING_TIMEOUT_MS = 15_000;

/**
 * For which of a job's pending requests the server is sent `notifications/cancelled`. It needs none for a
 * request that it already knows to be over, as when the caller has cancelled it or the connection has closed.
 */
type CancellationsToSend = "cancel-all" | "cancel-all-but-callers-id" | "cancel-none";

/** One request from the caller, with the requests that are sent to the server to serve it. */
export class RelayJob {
  readonly request: Request;
  readonly extra: SdkMessageExtra | undefined;
  readonly connection: PipelineConnection;
  /**
   * The promise that the client SDK's `send` returns. It settles when the transport has accepted or refused
   * the request.
   */
  readonly accepted = deferred();
  /**
   * Resolves when the caller has its response or has stopped waiting, and no work continues in the
   * background.
   */
  readonly done = deferred();
  /** Whether the transport has accepted any of the job's requests. */
  wasSent = false;
  /** The server's latest response. If no stage changes it, this very message is passed on. */
  lastReceived:
    | { response: Message; extra: SdkMessageExtra | undefined; error: RpcError | undefined }
    | undefined;
  readonly progress = new CallProgress();
  /** Whether the caller has had its response while the tool is still running. */
  isInBackground = false;
  /** Set if the stages take part in the request. */
  state: RequestState | undefined;

  readonly #onEnd: () => void;
  /** The function that rejects each pending request to the server, by that request's id. */
  readonly #inFlight = new Map<Id, (reason: unknown) => void>();
  #hasUsedCallersId = false;
  #ended = false;

  constructor(
    request: Request,
    extra: SdkMessageExtra | undefined,
    connection: PipelineConnection,
    onEnd: () => void,
  ) {
    this.request = request;
    this.extra = extra;
    this.connection = connection;
    this.#onEnd = onEnd;
  }

  /** Whether the server has responded to everything, so that only the stages have yet to finish. */
  get isAnswered(): boolean {
    return this.lastReceived !== undefined && this.#inFlight.size === 0;
  }

  /**
   * The id of the request on whose stream to send messages to the caller. It is `undefined` after the
   * response, since an HTTP transport then throws for that id.
   */
  get streamId(): Id | undefined {
    return this.isInBackground ? undefined : this.request.id;
  }

  /**
   * Sends the request to the server unchanged. Its response is handed on synchronously, so that messages keep
   * their order.
   */
  async forward(onResponse: ResponseWaiter["onResponse"]): Promise<void> {
    const sent = this.#open(this.request, onResponse, ignore);
    try {
      await this.#send(sent, this.extra);
    } catch (error) {
      this.abort(error, "cancel-none");
      throw error;
    }
  }

  /**
   * Sends the request to the server with these params, and resolves with the result. The first send keeps the
   * caller's id, and later ones get new ids. The request is cancelled if `attempt` is aborted.
   */
  sendRequest(params: Fields | undefined, extra = this.extra, attempt?: Abortable): Promise<Fields> {
    return new Promise((resolve, reject) => {
      if (this.#ended) throw new DOMException("The request has ended", "AbortError");
      if (attempt?.aborted) throw attempt.aborted.reason;
      const baseOptions = this.#hasUsedCallersId ? forNewRequest(extra) : extra;
      // From protocol version 2026-07-28, an HTTP client cancels a request by closing its stream.
      const closesStream = !!attempt && !!baseOptions?.requestSignal;
      const options = closesStream ? { ...baseOptions, requestSignal: attempt.signal } : baseOptions;
      const request = params === this.request.params ? this.request : { ...this.request, params };
      const onResponse = (response: Message, extra: SdkMessageExtra | undefined): Awaitable<void> => {
        const error = errorIn(response);
        this.lastReceived = { response, extra, error };
        if (error) reject(error);
        else resolve(response.result as Fields);
        // Whoever has delivered the response can wait until the stages have finished with it.
        return this.done.promise;
      };
      const sent = this.#open(request, onResponse, reject);
      attempt?.onAbort((reason) => {
        // If the whole job has ended, it has already cancelled its requests.
        if (!this.#ended && this.#inFlight.has(sent.id)) this.#cancel(sent.id, reason, closesStream);
      });
      if (areCallsInSdkWatched()) this.#registerCallInSdk(sent);
      const sending = this.#send(sent, options);
      if (!sending) this.#markSent();
      sending?.then(
        () => this.#markSent(),
        (error: unknown) => this.#drop(sent.id, error),
      );
    });
  }

  /**
   * Requests one page of tools on the caller's behalf. Other requests may be waiting for the page, so it is
   * not cancelled when this job ends.
   */
  listPage(asked: Fields): Promise<Fields> {
    const { pendingAtCallee } = this.connection;
    const { id } = this.request;
    const { requestSignal: _, ...extra } = withoutParamHeaders(forNewRequest(this.extra));
    const params = withSenderMeta(this.request, asked);
    let timer: ReturnType<typeof setTimeout> | undefined;

    return new Promise<Fields>((resolve, reject) => {
      const fail = (why: unknown): void => (isMethodNotFound(why) ? resolve({ tools: [] }) : reject(why));
      const onResponse = (response: Message): void =>
        response.error ? fail(errorIn(response)) : resolve(response.result as Fields);
      const waiter: ResponseWaiter = {
        callerId: id,
        skipsNotificationQueue: true,
        onResponse,
        onClose: reject,
      };
      const sent = pendingAtCallee.open({ jsonrpc: "2.0", id, method: "tools/list", params }, waiter, {
        freshId: true,
      });
      const giveUp = (reason: unknown): void => {
        pendingAtCallee.abandon(sent.id);
        fail(reason);
      };
      const timeOut = (): void => giveUp(new RpcError(INTERNAL_ERROR, "tools/list timed out"));
      timer = setTimeout(timeOut, LISTING_TIMEOUT_MS);
      this.#send(sent, extra)?.catch(giveUp);
    }).finally(() => clearTimeout(timer));
  }

  /**
   * Call this before responding to the caller. It ends the job and cancels its pending requests, unless work
   * continues in the background. Returns `false` if the job has already ended, so that no response must be
   * sent.
   */
  end(): boolean {
    if (this.#ended) return false;
    this.isInBackground ||= !!this.state?.background;
    if (this.state?.background) return true;
    const reason = this.#inFlight.size > 0 && new DOMException("A stage has answered the call", "AbortError");
    this.#stop(reason || undefined, "cancel-all");
    return true;
  }

  /** Ends the job without a response. */
  abort(reason: unknown, cancellations: CancellationsToSend): void {
    if (this.#ended) return;
    this.#stop(reason ?? new DOMException("The request was aborted", "AbortError"), cancellations);
    this.markDone();
  }

  /** Resolves `done`, and `accepted` if nothing was sent. Call it last, once the response has been sent. */
  markDone(): void {
    // The condition avoids resolving a promise twice, which is slow in Node because it looks for a listener
    // to report that to.
    if (!this.wasSent) this.accepted.resolve();
    this.done.resolve();
  }

  /** Sends a message to the server. Returns a promise only if the send didn't complete synchronously. */
  #send(message: Message, extra?: SdkMessageExtra): Promise<void> | undefined {
    const sending = rejectOnThrow(() => this.connection.toCallee(message, extra));
    return isPromise(sending) ? sending : undefined;
  }

  /**
   * Registers a call, so that a pipeline in the tool's `wrapHandler` can find this connection's redacting
   * stages.
   */
  #registerCallInSdk({ id, method, params }: Request): void {
    const { state, connection } = this;
    const { concealing } = connection;
    if (!state || method !== "tools/call" || connection.side !== "server" || concealing.length === 0) return;
    const call = params as ToolCall;
    const tool = (): Promise<Tool | undefined> =>
      // The index past the last stage selects the server's own listing, and `true` skips the wait for a slow
      // one.
      state.definitions.listingFor(state.stages.length, call.name, true).then(
        (tools) => tools.get(call.name),
        () => undefined,
      );
    void this.done.promise.then(registerCallInSdk(state.caller.sessionId, id, { call, concealing, tool }));
  }

  #markSent(): void {
    if (!this.wasSent) this.accepted.resolve();
    this.wasSent = true;
  }

  #stop(reason: unknown, cancellations: CancellationsToSend): void {
    this.#ended = true;
    this.#onEnd();
    if (reason !== undefined) this.state?.abort(reason);
    for (const id of this.#inFlight.keys())
      this.#cancel(
        id,
        reason,
        cancellations === "cancel-none" ||
          (cancellations === "cancel-all-but-callers-id" && id === this.request.id),
      );
  }

  #cancel(requestId: Id, reason: unknown, serverAlreadyKnows: boolean): void {
    this.#drop(requestId, reason);
    if (serverAlreadyKnows) return;
    const params = withSenderMeta(this.request, { requestId, reason: "Its answer is no longer waited for" });
    // If this can't be sent, a late response is still dropped.
    this.#send({ jsonrpc: "2.0", method: "notifications/cancelled", params })?.catch(ignore);
  }

  #open(
    request: Request,
    onResponse: ResponseWaiter["onResponse"],
    reject: (reason: unknown) => void,
  ): Request {
    const callerId = this.request.id;
    const waiter: ResponseWaiter = {
      callerId,
      onClose: reject,
      onResponse: (response, extra) => {
        this.#inFlight.delete(sent.id);
        return onResponse(sent.id === callerId ? response : { ...response, id: callerId }, extra);
      },
    };
    const sent = this.connection.pendingAtCallee.open(request, waiter, { freshId: this.#hasUsedCallersId });
    this.#hasUsedCallersId = true;
    this.#inFlight.set(sent.id, reject);
    return sent;
  }

  /** Rejects a pending request and ignores its response, without telling the server. */
  #drop(id: Id, reason: unknown): void {
    this.#inFlight.get(id)?.(reason);
    this.#inFlight.delete(id);
    this.connection.pendingAtCallee.abandon(id);
  }
}

/** The protocol's `_meta` keys that describe one request, and not its sender. */
const REQUEST_KEYS = ["progressToken", "io.modelcontextprotocol/related-task"];

/**
 * Copies the sender's details from the `_meta` of `served` into `params`. From protocol version 2026-07-28,
 * every message has to name its sender in that way.
 */
export function withSenderMeta(served: Request, params: Fields): Fields {
  const meta = served.params?._meta;
  if (!isRecord(meta)) return params;
  const sender = filterMeta(meta, (key) => isHopKey(key) && !REQUEST_KEYS.includes(key));
  if (Object.keys(sender).length === 0) return params;
  return { ...params, _meta: { ...(params._meta as Fields | undefined), ...sender } };
}
