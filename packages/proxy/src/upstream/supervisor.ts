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
import { ById } from "../wire/by-id.js";
import type { Unreadable, WireOptions } from "../wire/codec.js";
import {
  ACKNOWLEDGED,
  DISCOVER,
  INITIALIZED,
  isUnaddressedError,
  LIST_KINDS,
  listsChangedFor,
  methodNotFound,
  responseWith,
  subscriptionOf,
} from "../wire/messages.js";
import { refusalOf } from "../wire/refusal.js";
import type { Source } from "../wire/source.js";
import { Backlog, type Outgoing } from "./backlog.js";
import { type Failure, failureResponse, isOutage, unaddressed } from "./failure.js";
import { FaultReport } from "./fault-report.js";
import { LoginWait } from "./login-wait.js";
import { restartRefusal } from "./lost-state.js";
import { MisaddressedAnswers } from "./misaddressed.js";
import { admittingMends, admittingWrongId } from "./notices.js";
import { Questions } from "./questions.js";
import { Replay } from "./replay.js";
import { Requests } from "./requests.js";
import { type Run, Runs, type RunsOptions } from "./runs.js";
import { UnaddressedErrors } from "./unaddressed.js";
import type { Server, Upstream, UpstreamHandlers } from "./upstream.js";

/** A request that the server has yet to answer. */
interface Call extends Outgoing {
  id: Id;
  message: Request;
  /** Where it was sent; `undefined` while it waits. */
  run: Run | undefined;
  mayBeResent: boolean;
  /** Set once the server has acknowledged it as a subscription, which is then kept up through outages. */
  resubscribing?: Backoff;
}

const AMBIGUOUS =
  "answered with a wrong id while it had several requests, so its answers can't be told apart; make one request at a time";

/** One server for one host, across its runs. It sees each request to its end, and sends none again that may have run. */
export class Supervisor implements Upstream {
  readonly #server: Server;
  readonly #host: UpstreamHandlers;
  readonly #runs: Runs;
  readonly #calls = new ById<Call>();
  readonly #backlog = new Backlog();
  readonly #replay = new Replay();
  readonly #questions = new Questions();
  readonly #requests = new Requests((message) => this.#sendOwn(message));
  readonly #unaddressed = new UnaddressedErrors<Call>((call, failure) => this.#fail(call, failure));
  readonly #misaddressed = new MisaddressedAnswers<Call>({
    onAnswer: (call, source, { isInDoubt }) => {
      this.#faults.add("wrong-id");
      const response = { ...source.message, id: call.id };
      this.#deliver(call, isInDoubt ? admittingWrongId(response) : response, source);
    },
    onAmbiguous: (call) => this.#fail(call, { cause: AMBIGUOUS, reached: true }),
  });
  /** The ids of cancelled requests, by their keys. A late answer to one says that the server has stopped working on it. */
  readonly #cancelled = new RecentMap<string, Id>();
  readonly #faults: FaultReport;
  readonly #loginWait: LoginWait | undefined;
  #closing: Promise<void> | undefined;

  constructor(options: RunsOptions & Pick<WireOptions, "onWireFault">, host: UpstreamHandlers) {
    this.#server = options.server;
    this.#host = host;
    const log = (predicate: string): void => this.#runs.log(predicate);
    this.#faults = new FaultReport(log, (fault) =>
      options.onWireFault?.({ server: this.#server.name, fault }),
    );
    const { credentials } = options.server;
    this.#loginWait = credentials && new LoginWait(credentials, () => this.#onLogin());
    this.#runs = new Runs(options, {
      listen: (run) => ({
        onMessage: (source, relatedId) => this.#receive(run(), source, relatedId),
        onUnreadable: (unreadable) => this.#refuse(run(), unreadable),
        onFailure: (id, failure) => this.#onFailure(run(), id, failure),
        onGap: () => this.#toHost(this.#replay.changeNotices()),
      }),
      replay: () => this.#replay.play(this.#requests, (message) => this.#sendOwn(message), log),
      onReady: ({ isNew }) => {
        for (const outgoing of this.#backlog.drain(() => this.#runs.takesMessages)) this.#write(outgoing);
        if (!isNew) return;
        this.#toHost(this.#replay.changeNotices());
        host.onRestart?.();
      },
      onRetired: ({ link }) => {
        this.#toHost(this.#questions.withdraw(link));
        host.onStateLost?.();
      },
      onEnd: (run, failure, { failsWaiting }) => {
        const waiting = failsWaiting ? [...this.#backlog.drain()] : [];
        for (const call of this.#callsOn(run)) this.#fail(call, failure);
        for (const outgoing of waiting)
          this.#fail(outgoing, { cause: failure.cause, awaitsLogin: failure.awaitsLogin, reached: false });
        if (run.hasServed && !this.#server.isRemote && !this.#runs.down) this.#refuseWaitingCalls();
      },
      wasOnlyProbed: (run) => {
        const calls = this.#callsOn(run);
        return calls.length > 0 && calls.every(({ message }) => message.method === DISCOVER);
      },
      onProbeRefused: (run) => {
        for (const call of this.#callsOn(run)) this.#answer(call, methodNotFound(call.id));
      },
      onGiveUp: (cause) => {
        this.#failAll(cause);
        host.onDown(this.#statement(cause));
      },
    });
  }

  send(message: Message, source?: Source): void {
    const cancelled = this.#calls.find(cancelledBy(message));
    const result = isRequest(message) && this.#ownResultOf(message);
    if (result) this.#host.onMessage(responseWith(message.id, { result }));
    else if (this.#replay.isStandingIn && message.method === INITIALIZED.method) return;
    else if (isRequest(message))
      this.#submit(this.#calls.add({ id: message.id, message, source, run: undefined, mayBeResent: true }));
    else if (isResponse(message)) this.#questions.answer(message, source);
    else if (cancelled) {
      if (cancelled.run) this.#misaddressed.noteCancelled(cancelled);
      this.#forget(cancelled, { isAnswered: false });
      this.#cancelled.set(keyOf(cancelled.id), cancelled.id);
      this.#unaddressed.followsNotification = true;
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

  #ownResultOf(request: Request): Fields | undefined {
    return this.#replay.isStandingIn && request.method === "ping" ? {} : this.#loginWait?.resultOf(request);
  }

  /** A new run tells the host by itself that the lists have changed. */
  #onLogin(): void {
    if (this.#runs.current && !this.#runs.current.isReplaying)
      this.#toHost(this.#replay.changeNotices({ always: true }));
    else this.#runs.hurry();
  }

  #submit(outgoing: Outgoing): void {
    const { down, takesMessages } = this.#runs;
    if (!down && takesMessages && this.#backlog.isEmpty) {
      this.#write(outgoing);
      return;
    }
    const cause = down ?? this.#backlog.add(outgoing);
    if (cause) this.#fail(outgoing, { cause, reached: false });
    else this.#runs.hurry();
  }

  #sendOwn(message: Message): void {
    const run = this.#runs.current;
    if (!run) return;
    if (isRequest(message))
      this.#write(this.#calls.add({ id: message.id, message, run, mayBeResent: false }));
    else this.#write({ message });
  }

  #write(outgoing: Outgoing): void {
    const run = this.#runs.current;
    if (isCall(outgoing)) outgoing.run = run;
    else this.#unaddressed.followsNotification = true;
    this.#replay.noteSent(outgoing.message);
    try {
      run?.link.send(outgoing.message, outgoing.source);
    } catch (error) {
      this.#fail(outgoing, { cause: `could not be sent the request: ${messageOf(error)}`, reached: false });
    }
  }

  #receive(run: Run, source: Source, relatedId?: Id): void {
    const { message } = source;
    this.#server.state = "ready";
    for (const fault of source.faults ?? []) this.#faults.add(fault);
    if (isResponse(message)) this.#onResponse(run, message, source);
    else if (isUnaddressedError(message)) {
      this.#runs.log("sent an error that has no id");
      this.#attribute(run, unaddressed(message, true));
    } else if (message.method === undefined) this.#onStray(run, source);
    else if (message.method === ACKNOWLEDGED) this.#onAcknowledged(source, relatedId);
    else {
      // That is how a server on stdio ends a subscription.
      const ended = this.#calls.find(cancelledBy(message));
      if (ended?.resubscribing) this.#forget(ended, { isAnswered: true });
      this.#host.onMessage(this.#questions.toHost(message, run), source, relatedId);
    }
  }

  #onResponse(run: Run, received: Message & { id: Id }, source: Source): void {
    const call = this.#calls.find(received.id);
    if (call && call.run !== run) return;
    const id = call?.id ?? this.#cancelled.get(keyOf(received.id));
    if (id === undefined || this.#misaddressed.isDoubtful(received.id))
      return void this.#onStray(run, source);
    if (id !== received.id) this.#faults.add("id");
    this.#misaddressed.noteEcho(id, call?.message.method);
    if (!call) this.#cancelled.delete(keyOf(id));
    this.#deliver(call, id === received.id ? received : { ...received, id }, source);
  }

  /** `call` is `undefined` for a request that was cancelled. */
  #deliver(call: Call | undefined, asSent: Message, source: Source): void {
    const response = call ? admittingMends(asSent, source, call.message, this.#server) : asSent;
    if (call?.run && call.message.method === "tools/call") call.run.hasServed = true;
    if (call) this.#forget(call, { isAnswered: true });
    call?.run?.link.noteAnswered?.(response);
    if (call && response.result) {
      this.#runs.noteResult(call.message.method);
      this.#loginWait?.noteResult(call.message.method);
      this.#replay.noteAccepted(call.message, response.result);
    }
    if (!this.#requests.take(response)) this.#host.onMessage(response, source);
  }

  #onStray(run: Run, source: Source): void {
    if (!this.#misaddressed.isDoubtful(source.message.id)) this.#faults.addStrayReply(source.message);
    this.#misaddressed.add(source, this.#awaitingAnswer(run), this.#unaddressed);
  }

  /** Fails the request that an error with no id, or an answer that can't be read, was meant for. */
  #attribute(run: Run, failure: Failure): void {
    this.#unaddressed.add(failure, this.#awaitingAnswer(run));
  }

  #awaitingAnswer(run: Run): Call[] {
    return this.#callsOn(run).filter(({ resubscribing }) => !resubscribing);
  }

  /** The host has had its acknowledgement if this is a second one, but may have missed a change before it. */
  #onAcknowledged(source: Source, relatedId: Id | undefined): void {
    const { message } = source;
    const call = this.#calls.find(subscriptionOf(message));
    if (call?.resubscribing)
      this.#toHost(listsChangedFor(call.id, message.params?.notifications, LIST_KINDS));
    else {
      if (call) call.resubscribing = new Backoff();
      this.#host.onMessage(message, source, relatedId);
    }
  }

  /** Fails the call that an unreadable message of the server's belongs to. */
  #refuse(run: Run, unreadable: Unreadable): void {
    this.#runs.log(`sent a message that ${unreadable.fault}`);
    const { back, onward } = refusalOf(unreadable);
    if (onward && this.#calls.find(unreadable.id)) this.#receive(run, { message: onward });
    if (unreadable.kind === "response" && !onward)
      this.#attribute(run, { cause: `sent an answer that ${unreadable.fault}`, reached: true });
    if (back) run.link.send(back);
  }

  #onFailure(run: Run, id: Id, failure: Failure): void {
    const call = this.#calls.find(id);
    if (call?.run !== run) return;
    if (failure.isSessionGone && call.mayBeResent)
      this.#submit(Object.assign(call, { run: undefined, mayBeResent: false }));
    else if (run.isReplaying && call.message.method === "initialize") this.#runs.failReplay(run, failure);
    else if (failure.awaitsLogin && call.message.method === "initialize" && this.#runs.mayReopen) {
      const result = this.#replay.standIn(call.message, this.#statement(failure.cause));
      this.#runs.noteResult(call.message.method);
      this.#answer(call, responseWith(call.id, { result }));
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

  /** The calls that came while a process was dying were meant for that process, and must not run on the next. */
  #refuseWaitingCalls(): void {
    for (const call of this.#calls.list())
      if (!call.run && call.message.method === "tools/call")
        this.#answer(call, restartRefusal(this.#server.name, call.message));
  }

  #failAll(cause: string): void {
    for (const call of this.#calls.list()) this.#fail(call, { cause, reached: !!call.run });
  }

  #fail(call: Outgoing, failure: Failure): void {
    if (!isCall(call) || !this.#calls.holds(call)) return;
    if (call.resubscribing && !this.#runs.down && isOutage(failure)) {
      call.run = undefined;
      setTimeout(() => this.#calls.holds(call) && this.#submit(call), call.resubscribing.next()).unref();
      return;
    }
    const statement = this.#statement(failure.cause);
    const result = failure.awaitsLogin && this.#loginWait?.onRefused(call.message, statement);
    if (result) this.#answer(call, responseWith(call.id, { result }));
    else this.#answer(call, failureResponse(statement, call.message, failure));
  }

  /** Answers in the server's stead. */
  #answer(call: Call, response: Message): void {
    this.#forget(call, { isAnswered: false });
    call.run?.link.noteAnswered?.(response);
    if (!this.#requests.take(response)) this.#host.onMessage(response);
  }

  #forget(call: Call, outcome: { isAnswered: boolean }): void {
    this.#calls.take(call.id);
    if (!call.run) this.#backlog.remove(call);
    this.#unaddressed.noteEnd(call, outcome);
    this.#misaddressed.noteEnd(call);
  }

  #callsOn(run: Run): Call[] {
    return this.#calls.list().filter((call) => call.run === run);
  }

  #toHost(notifications: Message[]): void {
    for (const notification of notifications) this.#host.onMessage(notification);
  }

  #statement(cause: string): string {
    return `The server "${this.#server.name}" ${cause}`;
  }
}

function isCall(outgoing: Outgoing): outgoing is Call {
  return "mayBeResent" in outgoing;
}
