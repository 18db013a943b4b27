import { andThen, ignore, isPromise, orElse } from "../basics/async.js";
import type { Notification, ToolResult } from "../contract/mcp.js";
import type { Awaitable } from "../contract/middleware.js";
import { runNotification } from "../engine/compose-others.js";
import { isRecord } from "../json/values.js";
import { type Id, type Message, metaOf, SUBSCRIPTION_KEY } from "../protocol/jsonrpc.js";
import { failureResponse } from "../protocol/rpc-error.js";
import type { PipelineConnection } from "./connection.js";
import type { SdkMessageExtra } from "./extra.js";
import type { RelayJob } from "./relay-job.js";
import { concealInTasks, runTaskResult } from "./tasks.js";

/**
 * Passes the server's progress, log messages and task notifications through the stages to the caller. Hooks
 * may be async, so each request has a queue, which keeps its notifications in order and ahead of its
 * response.
 */
export class NotificationRelay {
  readonly #connection: PipelineConnection;
  readonly #jobs: ReadonlyMap<unknown, RelayJob>;
  readonly #byProgressToken = new Map<unknown, RelayJob>();
  /** The end of each request's queue: a promise that resolves once its last notification has been sent. */
  readonly #queues = new Map<Id | undefined, Promise<void>>();

  constructor(connection: PipelineConnection, jobs: ReadonlyMap<unknown, RelayJob>) {
    this.#connection = connection;
    this.#jobs = jobs;
  }

  /**
   * Registers a job (one request from the caller) under its progress token, so that its progress can be
   * traced to it.
   */
  register(job: RelayJob): void {
    const token = metaOf(job.request)?.progressToken;
    if (token !== undefined) this.#byProgressToken.set(token, job);
  }

  unregister(job: RelayJob): void {
    const token = metaOf(job.request)?.progressToken;
    if (this.#byProgressToken.get(token) === job) this.#byProgressToken.delete(token);
  }

  /** Sends a stage's own progress, unless the call ends before the notification has passed the hooks. */
  fromStage(job: RelayJob, make: () => Awaitable<Notification | null>): void {
    const prepare = (): Awaitable<Message | null> =>
      andThen(make(), (staged) =>
        staged && !job.state?.ended && !job.isInBackground ? { jsonrpc: "2.0", ...staged } : null,
      );
    job.progress.hasStageReported = true;
    orElse(() => this.#enqueue(prepare, job, { relatedRequestId: job.request.id }), this.#connection.onError);
  }

  /**
   * Sends a message from the server on to the caller, through the stages if it is of a kind that they see.
   */
  relay(message: Message, extra: SdkMessageExtra | undefined): Awaitable<void> {
    const connection = this.#connection;
    const { method, params } = message;
    if (method === "notifications/tasks" || method === "notifications/tasks/status") {
      const job = this.#jobOf(message, extra);
      const concealed = concealInTasks(connection.stages, message);
      const hasResult = isRecord(params?.result) && connection.hasHook("result");
      return this.#enqueue(
        () => (hasResult ? this.#throughResultHooks(concealed, job) : concealed),
        job,
        extra,
      );
    }
    const isProgress = method === "notifications/progress";
    const progressJob = isProgress ? this.#byProgressToken.get(params?.progressToken) : undefined;
    progressJob?.progress.recordFromTool(params);
    // A job in the background has had its response, so the caller no longer knows the progress token.
    if (progressJob?.isInBackground) return;
    const isForHooks = isProgress || method === "notifications/message";
    if (!isForHooks || !connection.hasNotifyHook || !isRecord(params)) return this.#send(message, extra);
    const job = this.#byProgressToken.get(params.progressToken) ?? this.#jobOf(message, extra);
    return this.#enqueue(() => this.#throughHooks({ method, params }, message, job), job, extra);
  }

  /** Holds back the response to a request until its queued notifications have been sent. */
  after(id: Id, respond: () => Awaitable<void>): Awaitable<void> {
    const queue = this.#queues.get(id);
    return queue ? queue.then(respond) : respond();
  }

  unfinished(): Promise<void>[] {
    return [...this.#queues.values()];
  }

  /**
   * The job that a notification belongs to: the subscription that it names, or the request on whose stream it
   * is sent.
   */
  #jobOf(message: Message, extra: SdkMessageExtra | undefined): RelayJob | undefined {
    const subscriptionId = metaOf(message)?.[SUBSCRIPTION_KEY];
    return this.#jobs.get(
      subscriptionId ?? this.#connection.pendingAtCallee.callerIdOf(extra?.relatedRequestId),
    );
  }

  #throughHooks(notification: Notification, message: Message, job?: RelayJob): Awaitable<Message | null> {
    const connection = this.#connection;
    const { request = message, extra } = job ?? {};
    const state = job?.state ?? connection.stateFor(connection.callerDetailsOf(request, extra), extra);
    return andThen(runNotification(state, notification), (staged) => {
      if (staged === notification) return message;
      return staged && { ...message, method: staged.method, params: staged.params };
    });
  }

  /**
   * Runs a finished task's result through the `result` hooks. From protocol version 2026-07-28, a server may
   * push that result in `notifications/tasks`. `subscription` is the caller's request for such notifications.
   */
  async #throughResultHooks(notification: Message, subscription?: RelayJob): Promise<Message> {
    const connection = this.#connection;
    const { result, ...task } = notification.params ?? {};
    const { request = notification, extra } = subscription ?? {};
    const origin = connection.tasksFor(extra).recall(task.taskId);
    const caller = (!subscription && origin?.caller) || connection.callerDetailsOf(request, extra);
    // A `tools/list` request has to name its sender, so one can be sent only if there is a subscription to
    // copy that from.
    const state = connection.stateFor(caller, extra, subscription?.listPage.bind(subscription));
    try {
      const staged = await runTaskResult(state, result as ToolResult, origin);
      return staged === result ? notification : { ...notification, params: { ...task, result: staged } };
    } catch (refusal) {
      const { error } = failureResponse(null, refusal);
      return { ...notification, params: { ...task, status: "failed", error } };
    }
  }

  /**
   * Runs `prepare` and sends its message, if any, after the earlier notifications of the same request. It
   * stays synchronous if it can.
   */
  #enqueue(
    prepare: () => Awaitable<Message | null>,
    job?: RelayJob,
    extra?: SdkMessageExtra,
  ): Awaitable<void> {
    const id = job?.request.id;
    const staged = this.#queues.get(id)?.then(prepare) ?? prepare();
    const sent = andThen(staged, (message) => (message ? this.#send(message, extra) : undefined));
    if (!isPromise(staged)) return sent;
    const forget = (): void => {
      if (this.#queues.get(id) === queue) this.#queues.delete(id);
    };
    const queue = Promise.resolve(sent).catch(ignore).then(forget);
    this.#queues.set(id, queue);
    return sent;
  }

  /**
   * Sends a message to the caller. If it relates to a request that the pipeline has sent under its own id, it
   * goes on the stream of the caller's request.
   */
  #send(message: Message, extra: SdkMessageExtra | undefined): Awaitable<void> {
    const callerId = this.#connection.pendingAtCallee.callerIdOf(extra?.relatedRequestId);
    const related = this.#jobs.get(callerId);
    const relatedRequestId = related ? related.streamId : callerId;
    const options = relatedRequestId === extra?.relatedRequestId ? extra : { ...extra, relatedRequestId };
    const job =
      message.method === "notifications/progress" && this.#byProgressToken.get(message.params?.progressToken);
    return this.#connection.toCaller(job ? job.progress.increasing(message) : message, options);
  }
}
