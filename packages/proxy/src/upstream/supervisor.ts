// This folder supervises one server, across restarts of its process or session. Every request gets a
// response, or an error that names the cause and says whether the request may have run. A request that may
// have run is never sent again. A server that is alive but silent is waited for until the host cancels,
// because a long tool call looks the same.

import { RecentMap } from "@toolpipe/core/internal";
import {
  cancelledBy,
  type Fields,
  type Id,
  isRequest,
  isResponse,
  keyOf,
  type Message,
  type Request,
} from "@toolpipe/core/jsonrpc";
import { messageOf } from "../log.js";
import { Backoff } from "../wait.js";
import { RequestsById } from "../wire/by-id.js";
import type { UnreadableMessage, WireOptions } from "../wire/codec.js";
import {
  ACKNOWLEDGED,
  DISCOVER,
  INITIALIZED,
  isErrorWithoutId,
  LIST_KINDS,
  listsChangedFor,
  methodNotFound,
  responseWith,
  subscriptionOf,
} from "../wire/messages.js";
import { errorForUnreadable } from "../wire/refusal.js";
import type { MessageSource } from "../wire/source.js";
import { Backlog, type OutgoingMessage } from "./backlog.js";
import { failureFromErrorWithoutId, failureResponse, isOutage, type UpstreamFailure } from "./failure.js";
import { FaultReport } from "./fault-report.js";
import { LoginWait } from "./login-wait.js";
import { restartRefusal } from "./lost-state.js";
import { MissingIdErrors } from "./missing-id.js";
import { withFixNotices, withWrongIdWarning } from "./notices.js";
import { SessionReplay } from "./replay.js";
import { OwnRequests } from "./requests.js";
import { type ServerRun, ServerRuns, type ServerRunsOptions } from "./runs.js";
import { ServerRequests } from "./server-requests.js";
import type { Upstream, UpstreamHandlers, UpstreamServer } from "./upstream.js";
import { WrongIdResponses } from "./wrong-id.js";

/** A request that has no response yet. */
interface SupervisedRequest extends OutgoingMessage {
  id: Id;
  message: Request;
  /** The run that the request was sent to, or `undefined` while it is queued. */
  run: ServerRun | undefined;
  /** Whether it may be sent again if it is refused because its session has ended. That is allowed once. */
  mayBeResent: boolean;
  /**
   * Set once the server has acknowledged the request as a subscription. It is then sent again after each
   * outage, with these pauses.
   */
  resubscribing?: Backoff;
}

const AMBIGUOUS =
  "answered with a wrong id while it had several requests, so its answers can't be told apart; make one request at a time";

/**
 * Connects one host to one server, across the server's runs (its successive processes or sessions). It tracks
 * each request until it ends, queues messages while no run can accept them, and replays the host's setup to
 * each new run.
 */
export class Supervisor implements Upstream {
  readonly #server: UpstreamServer;
  readonly #host: UpstreamHandlers;
  readonly #runs: ServerRuns;
  readonly #calls = new RequestsById<SupervisedRequest>();
  readonly #backlog = new Backlog();
  readonly #replay = new SessionReplay();
  readonly #serverRequests = new ServerRequests();
  readonly #ownRequests = new OwnRequests((message) => this.#sendOwn(message));
  readonly #missingId = new MissingIdErrors<SupervisedRequest>((call, failure) => this.#fail(call, failure));
  readonly #wrongId = new WrongIdResponses<SupervisedRequest>({
    onMatch: (call, source, { isInDoubt }) => {
      this.#faults.add("wrong-id");
      const response = { ...source.message, id: call.id };
      this.#deliver(call, isInDoubt ? withWrongIdWarning(response) : response, source);
    },
    onAmbiguous: (call) => this.#fail(call, { cause: AMBIGUOUS, reached: true }),
  });
  /**
   * The ids of cancelled requests, by their keys. A late response to one is passed on, because it shows that
   * the server has stopped working on the request.
   */
  readonly #cancelled = new RecentMap<string, Id>();
  readonly #faults: FaultReport;
  readonly #loginWait: LoginWait | undefined;
  #closing: Promise<void> | undefined;

  constructor(options: ServerRunsOptions & Pick<WireOptions, "onWireFault">, host: UpstreamHandlers) {
    this.#server = options.server;
    this.#host = host;
    const log = (predicate: string): void => this.#runs.log(predicate);
    this.#faults = new FaultReport(log, (fault) =>
      options.onWireFault?.({ server: this.#server.name, fault }),
    );
    const { credentials } = options.server;
    this.#loginWait = credentials && new LoginWait(credentials, () => this.#onLogin());
    this.#runs = new ServerRuns(options, {
      listen: (run) => ({
        onMessage: (source, relatedId) => this.#receive(run(), source, relatedId),
        onUnreadable: (unreadable) => this.#onUnreadable(run(), unreadable),
        onFailure: (id, failure) => this.#onFailure(run(), id, failure),
        onGap: () => this.#toHost(this.#replay.changeNotices()),
      }),
      replay: () => this.#replay.play(this.#ownRequests, (message) => this.#sendOwn(message), log),
      onReady: ({ isNew }) => {
        for (const outgoing of this.#backlog.drain(() => this.#runs.takesMessages)) this.#write(outgoing);
        if (!isNew) return;
        this.#toHost(this.#replay.changeNotices());
        host.onRestart?.();
      },
      onRetired: ({ link }) => {
        this.#toHost(this.#serverRequests.withdraw(link));
        host.onStateLost?.();
      },
      onEnd: (run, failure, { failsQueued }) => {
        const waiting = failsQueued ? [...this.#backlog.drain()] : [];
        for (const call of this.#callsOn(run)) this.#fail(call, failure);
        for (const outgoing of waiting)
          this.#fail(outgoing, { cause: failure.cause, awaitsLogin: failure.awaitsLogin, reached: false });
        if (run.hasServed && !this.#server.isRemote && !this.#runs.downCause) this.#refuseQueuedToolCalls();
      },
      wasOnlyProbed: (run) => {
        const calls = this.#callsOn(run);
        return calls.length > 0 && calls.every(({ message }) => message.method === DISCOVER);
      },
      onProbeRefused: (run) => {
        for (const call of this.#callsOn(run)) this.#respondForServer(call, methodNotFound(call.id));
      },
      onGiveUp: (cause) => {
        this.#failAll(cause);
        host.onDown(this.#statement(cause));
      },
    });
  }

  send(message: Message, source?: MessageSource): void {
    const cancelled = this.#calls.find(cancelledBy(message));
    const result = isRequest(message) && this.#ownResultOf(message);
    if (result) this.#host.onMessage(responseWith(message.id, { result }));
    else if (this.#replay.isAnsweringForServer && message.method === INITIALIZED.method) return;
    else if (isRequest(message))
      this.#submit(this.#calls.add({ id: message.id, message, source, run: undefined, mayBeResent: true }));
    else if (isResponse(message)) this.#serverRequests.forwardResponse(message, source);
    else if (cancelled) {
      if (cancelled.run) this.#wrongId.noteCancelled(cancelled);
      this.#forget(cancelled, { isAnswered: false });
      this.#cancelled.set(keyOf(cancelled.id), cancelled.id);
      this.#missingId.followsNotification = true;
      cancelled.run?.link.send(message, source);
    } else this.#submit({ message, source });
  }

  pause(paused: boolean): void {
    this.#runs.pause(paused);
  }

  close(): Promise<void> {
    const cause = `was ${this.#server.isRemote ? "disconnected" : "stopped"} before it answered`;
    this.#loginWait?.close();
    this.#closing ??= this.#runs.close(cause).then(() => this.#failAll(cause));
    return this.#closing;
  }

  /**
   * Returns a result for the requests that the proxy answers by itself around a login: a ping, and a call of
   * `toolpipe_login`.
   */
  #ownResultOf(request: Request): Fields | undefined {
    return this.#replay.isAnsweringForServer && request.method === "ping"
      ? {}
      : this.#loginWait?.resultOf(request);
  }

  /**
   * Tells the host that the lists have changed after a login. If a new run is needed first, that run does so
   * when it is ready.
   */
  #onLogin(): void {
    if (this.#runs.current && !this.#runs.current.isReplaying)
      this.#toHost(this.#replay.changeNotices({ always: true }));
    else this.#runs.reconnectNow();
  }

  /**
   * Sends a message to the current run, or queues it, or fails it if the server is down or the queue is full.
   */
  #submit(outgoing: OutgoingMessage): void {
    const { downCause, takesMessages } = this.#runs;
    if (!downCause && takesMessages && this.#backlog.isEmpty) {
      this.#write(outgoing);
      return;
    }
    const cause = downCause ?? this.#backlog.add(outgoing);
    if (cause) this.#fail(outgoing, { cause, reached: false });
    else this.#runs.reconnectNow();
  }

  /** Sends a message of the proxy's own, for the replay, ahead of the queue. */
  #sendOwn(message: Message): void {
    const run = this.#runs.current;
    if (!run) return;
    if (isRequest(message))
      this.#write(this.#calls.add({ id: message.id, message, run, mayBeResent: false }));
    else this.#write({ message });
  }

  #write(outgoing: OutgoingMessage): void {
    const run = this.#runs.current;
    if (isSupervisedRequest(outgoing)) outgoing.run = run;
    else this.#missingId.followsNotification = true;
    this.#replay.noteSent(outgoing.message);
    try {
      run?.link.send(outgoing.message, outgoing.source);
    } catch (error) {
      this.#fail(outgoing, { cause: `could not be sent the request: ${messageOf(error)}`, reached: false });
    }
  }

  #receive(run: ServerRun, source: MessageSource, relatedId?: Id): void {
    const { message } = source;
    this.#server.state = "ready";
    for (const fault of source.faults ?? []) this.#faults.add(fault);
    if (isResponse(message)) this.#onResponse(run, message, source);
    else if (isErrorWithoutId(message)) {
      this.#runs.log("sent an error that has no id");
      this.#onErrorWithoutId(run, failureFromErrorWithoutId(message, { reached: true }));
    } else if (message.method === undefined) this.#onUnmatchedResponse(run, source);
    else if (message.method === ACKNOWLEDGED) this.#onAcknowledged(source, relatedId);
    else {
      // A server on stdio ends a subscription by sending a cancellation for it.
      const ended = this.#calls.find(cancelledBy(message));
      if (ended?.resubscribing) this.#forget(ended, { isAnswered: true });
      this.#host.onMessage(this.#serverRequests.toHost(message, run), source, relatedId);
    }
  }

  #onResponse(run: ServerRun, received: Message & { id: Id }, source: MessageSource): void {
    const call = this.#calls.find(received.id);
    if (call && call.run !== run) return;
    const id = call?.id ?? this.#cancelled.get(keyOf(received.id));
    if (id === undefined || this.#wrongId.isKnownWrongId(received.id))
      return void this.#onUnmatchedResponse(run, source);
    if (id !== received.id) this.#faults.add("id");
    this.#wrongId.noteEcho(id, call?.message.method);
    if (!call) this.#cancelled.delete(keyOf(id));
    this.#deliver(call, id === received.id ? received : { ...received, id }, source);
  }

  /** Passes a server's response on. `call` is `undefined` if the request was cancelled. */
  #deliver(call: SupervisedRequest | undefined, asSent: Message, source: MessageSource): void {
    const response = call ? withFixNotices(asSent, source, call.message, this.#server) : asSent;
    if (call?.run && call.message.method === "tools/call") call.run.hasServed = true;
    if (call) this.#forget(call, { isAnswered: true });
    call?.run?.link.noteResponse?.(response);
    if (call && response.result) {
      this.#runs.noteResult(call.message.method);
      this.#loginWait?.noteResult(call.message.method);
      this.#replay.noteAccepted(call.message, response.result);
    }
    if (!this.#ownRequests.take(response)) this.#host.onMessage(response, source);
  }

  #onUnmatchedResponse(run: ServerRun, source: MessageSource): void {
    if (!this.#wrongId.isKnownWrongId(source.message.id)) this.#faults.addStrayReply(source.message);
    // `#missingId` is passed only for its `followsNotification`.
    this.#wrongId.add(source, this.#awaitingResponse(run), this.#missingId);
  }

  /**
   * Fails the request that an error with no id, or an unreadable response with no id, was meant for, once
   * that request is known.
   */
  #onErrorWithoutId(run: ServerRun, failure: UpstreamFailure): void {
    this.#missingId.add(failure, this.#awaitingResponse(run));
  }

  #awaitingResponse(run: ServerRun): SupervisedRequest[] {
    return this.#callsOn(run).filter(({ resubscribing }) => !resubscribing);
  }

  /**
   * Handles the acknowledgement of a subscription. After a resubscription the host already has one, but may
   * have missed a change, so it gets `list_changed` notifications instead.
   */
  #onAcknowledged(source: MessageSource, relatedId: Id | undefined): void {
    const { message } = source;
    const call = this.#calls.find(subscriptionOf(message));
    if (call?.resubscribing)
      this.#toHost(listsChangedFor(call.id, message.params?.notifications, LIST_KINDS));
    else {
      if (call) call.resubscribing = new Backoff();
      this.#host.onMessage(message, source, relatedId);
    }
  }

  /** Fails the request that an unreadable message from the server belongs to. */
  #onUnreadable(run: ServerRun, unreadable: UnreadableMessage): void {
    this.#runs.log(`sent a message that ${unreadable.fault}`);
    const { toSender, toRecipient } = errorForUnreadable(unreadable);
    if (toRecipient && this.#calls.find(unreadable.id)) this.#receive(run, { message: toRecipient });
    if (unreadable.kind === "response" && !toRecipient)
      this.#onErrorWithoutId(run, { cause: `sent an answer that ${unreadable.fault}`, reached: true });
    if (toSender) run.link.send(toSender);
  }

  /**
   * Handles a link's failure of one request. If the session had ended, the request is sent once more in a new
   * one. An `initialize` that lacks only a login is answered by the proxy. Anything else fails.
   */
  #onFailure(run: ServerRun, id: Id, failure: UpstreamFailure): void {
    const call = this.#calls.find(id);
    if (call?.run !== run) return;
    if (failure.isSessionGone && call.mayBeResent)
      this.#submit(Object.assign(call, { run: undefined, mayBeResent: false }));
    else if (run.isReplaying && call.message.method === "initialize") this.#runs.failReplay(run, failure);
    else if (failure.awaitsLogin && call.message.method === "initialize" && this.#runs.mayReopen) {
      const result = this.#replay.answerForServer(call.message, this.#statement(failure.cause));
      // This counts as a first result, without which no further run would be opened after the login.
      this.#runs.noteResult(call.message.method);
      this.#respondForServer(call, responseWith(call.id, { result }));
      this.#runs.failReplay(run, failure);
    } else {
      const isUnreachable = !failure.reached && !failure.isSessionGone && failure.status === undefined;
      const wasDown = this.#server.state === "down";
      if (isUnreachable || failure.status === 401 || call.message.method === "initialize")
        this.#server.state = "down";
      // An outage is logged once, however many requests and sessions meet it.
      if (!wasDown && !call.resubscribing?.failures) this.#runs.log(failure.cause);
      this.#fail(call, failure);
    }
  }

  /**
   * Refuses the tool calls that were queued while a process was dying. They were meant for that process and
   * its state, and must not run on the next.
   */
  #refuseQueuedToolCalls(): void {
    for (const call of this.#calls.list())
      if (!call.run && call.message.method === "tools/call")
        this.#respondForServer(call, restartRefusal(this.#server.name, call.message));
  }

  #failAll(cause: string): void {
    for (const call of this.#calls.list()) this.#fail(call, { cause, reached: !!call.run });
  }

  /**
   * Ends a request with an error. An acknowledged subscription is sent again later instead, if the failure is
   * temporary.
   */
  #fail(call: OutgoingMessage, failure: UpstreamFailure): void {
    if (!isSupervisedRequest(call) || !this.#calls.holds(call)) return;
    if (call.resubscribing && !this.#runs.downCause && isOutage(failure)) {
      call.run = undefined;
      setTimeout(() => this.#calls.holds(call) && this.#submit(call), call.resubscribing.next()).unref();
      return;
    }
    const statement = this.#statement(failure.cause);
    const result = failure.awaitsLogin && this.#loginWait?.onRefused(call.message, statement);
    if (result) this.#respondForServer(call, responseWith(call.id, { result }));
    else this.#respondForServer(call, failureResponse(statement, call.message, failure));
  }

  /** Ends a request with a response that the proxy has made in the server's place. */
  #respondForServer(call: SupervisedRequest, response: Message): void {
    this.#forget(call, { isAnswered: false });
    call.run?.link.noteResponse?.(response);
    if (!this.#ownRequests.take(response)) this.#host.onMessage(response);
  }

  #forget(call: SupervisedRequest, outcome: { isAnswered: boolean }): void {
    this.#calls.take(call.id);
    if (!call.run) this.#backlog.remove(call);
    this.#missingId.noteEnd(call, outcome);
    this.#wrongId.noteEnd(call);
  }

  #callsOn(run: ServerRun): SupervisedRequest[] {
    return this.#calls.list().filter((call) => call.run === run);
  }

  #toHost(notifications: Message[]): void {
    for (const notification of notifications) this.#host.onMessage(notification);
  }

  #statement(cause: string): string {
    return `The server "${this.#server.name}" ${cause}`;
  }
}

function isSupervisedRequest(outgoing: OutgoingMessage): outgoing is SupervisedRequest {
  return "mayBeResent" in outgoing;
}
