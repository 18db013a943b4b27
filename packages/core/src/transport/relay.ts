import type { Awaitable } from "../contract/middleware.js";
import {
  errorResponse,
  INVALID_REQUEST,
  isRequest,
  isResponse,
  type Message,
  type Request,
} from "../protocol/jsonrpc.js";
import { concealInMessage } from "./conceal-messages.js";
import type { PipelineConnection } from "./connection.js";
import type { SdkMessageExtra } from "./extra.js";
import { NotificationRelay } from "./notifications.js";
import { RelayJob } from "./relay-job.js";
import { serve } from "./serve.js";

/**
 * Routes the messages of one connection between the caller, which sends tool calls, and the callee, which has
 * the tools. It works the same on a server, where the caller is behind the transport, and on a client, where
 * the caller is the SDK.
 */
export class Relay {
  readonly connection: PipelineConnection;
  readonly #notifications: NotificationRelay;
  /**
   * The caller's requests, by id. Each stays until it has its response, or longer if a stage has responded
   * early and the tool is still running "in the background".
   */
  readonly #jobs = new Map<unknown, RelayJob>();

  constructor(connection: PipelineConnection) {
    this.connection = connection;
    this.#notifications = new NotificationRelay(connection, this.#jobs);
  }

  fromCaller(message: Message, extra: SdkMessageExtra | undefined): Awaitable<void> {
    if (isRequest(message)) return this.#accept(message, extra);
    if (message.method !== undefined && message.id === null) {
      // The callee might serve a request with a null id, and then neither the call nor its response would
      // pass the stages.
      return this.connection.toCaller(errorResponse(null, INVALID_REQUEST, "The id is null"));
    }
    // A response to a stage's own request, such as a question, is not for the callee. The waiter is `null` if
    // that request was cancelled, and `undefined` if no stage has sent it.
    const waiter = isResponse(message) ? this.connection.pendingAtCaller.takeWaiter(message.id) : undefined;
    if (waiter !== undefined) return waiter?.onResponse(message, extra);
    if (message.method === "notifications/cancelled") {
      const { requestId, reason = "The request was cancelled" } = message.params ?? {};
      // The notification is passed on below, and cancels the request that has the caller's id. Any others
      // that the job has sent, such as retries, need their own.
      this.#jobs
        .get(requestId)
        ?.abort(new DOMException(String(reason), "AbortError"), "cancel-all-but-callers-id");
    }
    return this.connection.toCallee(message, extra);
  }

  fromCallee(message: Message, extra: SdkMessageExtra | undefined): Awaitable<void> {
    if (isResponse(message)) {
      const waiter = this.connection.pendingAtCallee.takeWaiter(message.id);
      // `null` means that the request was cancelled, so its late response is dropped.
      if (waiter === null) return;
      this.connection.recordServerInfo(message);
      if (waiter?.skipsNotificationQueue) return waiter.onResponse(message, extra);
      if (waiter) return this.#notifications.after(waiter.callerId, () => waiter.onResponse(message, extra));
    }
    if (message.method === "notifications/tools/list_changed") this.connection.catalog.invalidate();
    const shown = isRequest(message)
      ? concealInMessage(this.connection.stages, message, message.method)
      : message;
    return this.#notifications.relay(shown, extra);
  }

  /**
   * Ends every request. With `drain`, those that the callee has already responded to may finish, and a
   * promise for that is returned.
   */
  close({ drain }: { drain: boolean }): Promise<unknown> | undefined {
    const reason = new DOMException("The connection closed", "AbortError");
    const finishing: Promise<unknown>[] = drain ? this.#notifications.unfinished() : [];
    for (const job of this.#jobs.values()) {
      if (drain && job.isAnswered) finishing.push(job.done.promise);
      else job.abort(reason, "cancel-none");
    }
    this.connection.pendingAtCallee.close(reason);
    this.connection.pendingAtCaller.close(reason);
    return finishing.length > 0 ? Promise.all(finishing) : undefined;
  }

  #accept(request: Request, extra: SdkMessageExtra | undefined): Awaitable<void> {
    if (this.#jobs.get(request.id)?.isInBackground === false) {
      // Two responses with one id could not be told apart, and one of them would bypass the stages.
      return this.connection.toCaller(
        errorResponse(request.id, INVALID_REQUEST, "The id is in use by a request that has no response yet"),
      );
    }
    // From protocol version 2026-07-28, an HTTP client cancels with this signal, which closes the request's
    // stream.
    const signal = extra?.requestSignal;
    signal?.throwIfAborted();
    const onAbort = (): void => job.abort(signal?.reason, "cancel-none");
    const job: RelayJob = new RelayJob(request, extra, this.connection, () => {
      // A caller may reuse an id once it has had the response, so the entry may belong to a newer job.
      if (this.#jobs.get(request.id) === job) this.#jobs.delete(request.id);
      this.#notifications.unregister(job);
      signal?.removeEventListener("abort", onAbort);
    });
    this.#jobs.set(request.id, job);
    this.#notifications.register(job);
    signal?.addEventListener("abort", onAbort);

    return serve(job, this.#notifications);
  }
}
