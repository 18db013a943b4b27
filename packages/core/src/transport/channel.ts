import { ignore, rejectOnThrow } from "../basics/async.js";
import type { Notification } from "../contract/mcp.js";
import type { Awaitable } from "../contract/middleware.js";
import type { CallProgress } from "../engine/call-progress.js";
import type { CallerChannel } from "../engine/channel.js";
import { type Fields, type Message, metaOf } from "../protocol/jsonrpc.js";
import { errorIn } from "../protocol/rpc-error.js";
import type { NotificationRelay } from "./notifications.js";
import type { RelayJob } from "./relay-job.js";

/**
 * Sends a stage's progress and questions to the caller of a call that came over a transport. Over HTTP, they
 * go on that call's response stream.
 */
export class RelayJobChannel implements CallerChannel {
  readonly #job: RelayJob;
  readonly #notifications: NotificationRelay;

  constructor(job: RelayJob, notifications: NotificationRelay) {
    this.#job = job;
    this.#notifications = notifications;
  }

  get progressToken(): unknown {
    return metaOf(this.#job.request)?.progressToken;
  }

  get progress(): CallProgress {
    return this.#job.progress;
  }

  /** True over HTTP, where the SDK drops a request to the client if the server responds in plain JSON. */
  get mayDropRequests(): boolean {
    return !!(this.#job.extra?.request ?? this.#job.extra?.requestInfo);
  }

  notify(make: () => Awaitable<Notification | null>): void {
    this.#notifications.fromStage(this.#job, make);
  }

  /** Sends the caller a request. It is cancelled if the signal aborts or the call ends first. */
  request(method: string, params: Fields | undefined, signal: AbortSignal): Promise<Fields> {
    const { connection, request, done } = this.#job;
    const send = (message: Message): Promise<void> =>
      Promise.resolve(
        rejectOnThrow(() => connection.toCaller(message, { relatedRequestId: this.#job.streamId })),
      );
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      let isOpen = true;
      const onResponse = (response: Message): void => {
        isOpen = false;
        if (response.error) reject(errorIn(response));
        else resolve(response.result as Fields);
      };
      const sent = connection.pendingAtCaller.open(
        { jsonrpc: "2.0", id: request.id, method, ...(params && { params }) },
        { callerId: request.id, onResponse, onClose: reject },
        { freshId: true },
      );
      const cancel = (reason: unknown): void => {
        if (!isOpen) return;
        isOpen = false;
        connection.pendingAtCaller.abandon(sent.id);
        reject(reason);
        const cancellation = { requestId: sent.id, reason: "The call no longer waits for this answer" };
        send({ jsonrpc: "2.0", method: "notifications/cancelled", params: cancellation }).catch(ignore);
      };
      signal.addEventListener("abort", () => cancel(signal.reason), { once: true });
      void done.promise.then(() => cancel(new DOMException("The call has ended", "AbortError")));
      send(sent).catch(cancel);
    });
  }
}
