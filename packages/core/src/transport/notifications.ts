import { andThen, ignore, isPromise } from "../basics/async.js";
import type { Notification, ToolResult } from "../contract/mcp.js";
import type { Awaitable } from "../contract/middleware.js";
import { runNotification } from "../engine/compose-others.js";
import { isRecord } from "../json/values.js";
import { type Id, type Message, metaOf, SUBSCRIPTION_KEY } from "../protocol/jsonrpc.js";
import type { ConnectionState } from "./connection-state.js";
import type { Extra } from "./extra.js";
import type { Job } from "./job.js";
import { listPage } from "./own-requests.js";
import type { PendingRequests } from "./pending-requests.js";
import { failureResponse } from "./response.js";
import { concealInTasks, runTaskResult } from "./tasks.js";

type Send = (staged: Message) => Awaitable<void>;

/** Takes progress, log messages and pushed tasks through the stages. Those of one request keep their order. */
export class Notifications {
  readonly #connection: ConnectionState;
  readonly #pending: PendingRequests;
  readonly #jobs: ReadonlyMap<unknown, Job>;
  readonly #byProgressToken = new Map<unknown, Job>();
  /** For each request that has notifications on their way, the end of the last. */
  readonly #queues = new Map<Id | undefined, Promise<void>>();

  constructor(connection: ConnectionState, pending: PendingRequests, jobs: ReadonlyMap<unknown, Job>) {
    this.#connection = connection;
    this.#pending = pending;
    this.#jobs = jobs;
  }

  expect(job: Job): void {
    const token = this.#connection.hasNotifyHook ? metaOf(job.request)?.progressToken : undefined;
    if (token !== undefined) this.#byProgressToken.set(token, job);
  }

  forget(job: Job): void {
    if (this.#connection.hasNotifyHook) this.#byProgressToken.delete(metaOf(job.request)?.progressToken);
  }

  /** Sends a message of the inner side's on, by way of the stages if it is one for them. */
  relay(message: Message, extra: Extra | undefined, send: Send): Awaitable<void> {
    const connection = this.#connection;
    const { method, params } = message;
    if (method === "notifications/tasks" || method === "notifications/tasks/status") {
      const job = this.#jobOf(message, extra);
      const concealed = concealInTasks(connection.stages, message);
      const hasResult = isRecord(params?.result) && connection.has("result");
      return this.#inOrder(
        job,
        () => (hasResult ? withStagedResult(concealed, job, connection) : concealed),
        send,
      );
    }
    const isForHooks = method === "notifications/progress" || method === "notifications/message";
    if (!isForHooks || !connection.hasNotifyHook || !isRecord(params)) return send(message);
    const job = this.#byProgressToken.get(params.progressToken) ?? this.#jobOf(message, extra);
    return this.#inOrder(job, () => this.#throughHooks({ method, params }, message, job), send);
  }

  /** Holds back the response to a request until its notifications have gone. */
  after(id: Id, respond: () => Awaitable<void>): Awaitable<void> {
    const queue = this.#queues.get(id);
    return queue ? queue.then(respond) : respond();
  }

  unfinished(): Promise<void>[] {
    return [...this.#queues.values()];
  }

  #jobOf(message: Message, extra: Extra | undefined): Job | undefined {
    return this.#jobs.get(
      metaOf(message)?.[SUBSCRIPTION_KEY] ?? this.#pending.callerIdOf(extra?.relatedRequestId),
    );
  }

  #throughHooks(
    notification: Notification,
    message: Message,
    job: Job | undefined,
  ): Awaitable<Message | null> {
    const connection = this.#connection;
    const { request = message, extra } = job ?? {};
    const state = job?.state ?? connection.stateFor(connection.callerOf(request, extra), extra);
    return andThen(runNotification(state, notification), (staged) =>
      staged === notification
        ? message
        : staged && { ...message, method: staged.method, params: staged.params },
    );
  }

  #inOrder(job: Job | undefined, stage: () => Awaitable<Message | null>, send: Send): Awaitable<void> {
    const id = job?.request.id;
    const staged = this.#queues.get(id)?.then(stage) ?? stage();
    const sent = andThen(staged, (message) => (message ? send(message) : undefined));
    if (!isPromise(staged)) return sent;
    const queue = Promise.resolve(sent)
      .catch(ignore)
      .then(() => {
        if (this.#queues.get(id) === queue) this.#queues.delete(id);
      });
    this.#queues.set(id, queue);
    return sent;
  }
}

/** From 2026-07-28 a finished task may be pushed in `notifications/tasks`. This takes its result through the stages. */
async function withStagedResult(
  notification: Message,
  subscription: Job | undefined,
  connection: ConnectionState,
): Promise<Message> {
  const { result, ...task } = notification.params ?? {};
  const { request = notification, extra } = subscription ?? {};
  const origin = connection.tasksFor(extra).recall(task.taskId);
  const caller = (!subscription && origin?.caller) || connection.callerOf(request, extra);
  // A request of the stateless era has to name its sender, which only the subscription does.
  const state = connection.stateFor(
    caller,
    extra,
    subscription && ((params) => listPage(subscription.pending, subscription, params)),
  );
  try {
    const staged = await runTaskResult(state, result as ToolResult, origin);
    return staged === result ? notification : { ...notification, params: { ...task, result: staged } };
  } catch (refusal) {
    return {
      ...notification,
      params: { ...task, status: "failed", error: failureResponse({}, refusal).error },
    };
  }
}
