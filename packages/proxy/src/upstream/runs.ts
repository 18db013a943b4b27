import type { Log } from "../log.js";
import { Backoff } from "../wait.js";
import type { UpstreamFailure } from "./failure.js";
import type { LinkHandlers, OpenLink, ServerLink } from "./link.js";
import type { UpstreamServer } from "./upstream.js";

export interface ServerRunsOptions {
  /** The server, whose `state` this class keeps up to date. */
  server: UpstreamServer;
  openLink: OpenLink;
  /**
   * How many times in a row a process is restarted. A remote server is retried for ever, unless this is 0.
   */
  maxRestarts: number;
  log: Log;
}

/** One run of a server: a process, or a session with a remote server. */
export interface ServerRun {
  link: ServerLink;
  /** The run's position in the sequence, starting at 1. */
  number: number;
  isCongested: boolean;
  /** Whether the host's handshake and settings are still being replayed to this run. */
  isReplaying: boolean;
  /** Whether the run has responded to a tool call, and so may hold state that later calls rely on. */
  hasServed?: boolean;
}

export interface ServerRunsHandlers {
  /** Returns the handlers for the messages of a new run. */
  listen(run: () => ServerRun): Pick<LinkHandlers, "onMessage" | "onUnreadable" | "onFailure" | "onGap">;
  /** Replays the host's handshake and settings to the current run. Resolves to the cause if that fails. */
  replay(): Promise<string | undefined>;
  /** The current run accepts messages again. With `isNew`, it has replaced an earlier run. */
  onReady(change: { isNew: boolean }): void;
  /** A run accepts no more messages. */
  onRetired(run: ServerRun): void;
  /**
   * None of a run's pending requests will get a response. With `failsQueued`, the queued requests should
   * fail too, instead of waiting for the next run.
   */
  onEnd(run: ServerRun, failure: UpstreamFailure, options: { failsQueued: boolean }): void;
  /**
   * Whether a first run that has ended had only `server/discover` requests pending, and so may have exited
   * because of that probe for protocol version 2026-07-28.
   */
  wasOnlyProbed(run: ServerRun): boolean;
  /**
   * The `server/discover` requests that were pending on this run should be refused now. The next process has
   * had time to exit too, and would have failed them if the server were simply broken.
   */
  onProbeRefused(run: ServerRun): void;
  /** There will be no further run. */
  onGiveUp(cause: string): void;
}

/**
 * How much longer than its predecessor a process has to live, to show that the predecessor exited because of
 * a `server/discover`.
 */
const PROBE_MARGIN_MS = 500;
/** The most that is counted of the predecessor's lifetime in that comparison. */
const LONGEST_START_MS = 2500;

/**
 * Keeps one run of a server open. When a run ends, it opens the next, with growing pauses and up to
 * `maxRestarts`. A server that has never returned a result is not restarted, except once after a
 * `server/discover`.
 */
export class ServerRuns {
  current: ServerRun | undefined;
  /** Why there will be no further run, once the server is given up or closed. */
  downCause: string | undefined;

  readonly #options: ServerRunsOptions;
  readonly #handlers: ServerRunsHandlers;
  readonly #backoff = new Backoff();
  /** The links that have not finished closing. All but the current one are being closed. */
  readonly #unclosed = new Set<ServerLink>();
  readonly #startedAt = performance.now();
  #count = 0;
  #hasReturnedResult = false;
  #isPaused = false;
  #isOver = false;
  #lastCause: string | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(options: ServerRunsOptions, handlers: ServerRunsHandlers) {
    this.#options = options;
    this.#handlers = handlers;
    this.#open();
  }

  get takesMessages(): boolean {
    return !!this.current && !this.current.isReplaying && !this.current.isCongested;
  }

  get mayReopen(): boolean {
    return this.#options.maxRestarts > 0;
  }

  /**
   * Call this for each result from the server. Any result but a ping's shows that the server has started, and
   * a tool call's result resets the count of restarts.
   */
  noteResult(method: string): void {
    this.#hasReturnedResult ||= method !== "ping";
    if (method === "tools/call") this.#backoff.reset();
  }

  /**
   * Skips the pause before reconnecting to a remote server, so that a caller learns at once whether it is
   * back.
   */
  reconnectNow(): void {
    if (this.#options.server.isRemote) this.#reopen();
  }

  /** Ends a run whose handshake failed, and fails the requests that were queued for it. */
  failReplay(run: ServerRun, { cause, awaitsLogin }: Pick<UpstreamFailure, "cause" | "awaitsLogin">): void {
    if (run === this.current) this.#onEnd(run, { cause, awaitsLogin, reached: false }, { failsQueued: true });
  }

  pause(paused: boolean): void {
    this.#isPaused = paused;
    if (!this.current?.isReplaying) this.current?.link.pause(paused);
  }

  async close(cause: string): Promise<void> {
    this.downCause ??= cause;
    this.#isOver = true;
    clearTimeout(this.#timer);
    await Promise.all([...this.#unclosed].map((link) => link.close()));
  }

  /** Logs a sentence about the server. `predicate` is the part after its name. */
  log(predicate: string): void {
    this.#options.log(`The server "${this.#options.server.name}" ${predicate}.`);
  }

  #open(): ServerRun {
    const link = this.#options.openLink({
      ...this.#handlers.listen(() => run),
      onCongestion: (congested) => {
        run.isCongested = congested;
        if (run === this.current && this.takesMessages) this.#handlers.onReady({ isNew: false });
      },
      onSessionEnd: (cause) => this.#retire(run, cause),
      onEnd: (failure) => this.#onEnd(run, failure, { failsQueued: false }),
    });
    const run: ServerRun = { link, number: ++this.#count, isCongested: false, isReplaying: this.#count > 1 };
    this.#unclosed.add(link);
    this.current = run;
    return run;
  }

  #reopen(): void {
    clearTimeout(this.#timer);
    if (this.downCause || this.current) return;
    const run = this.#open();
    void this.#handlers.replay().then((cause) => {
      if (cause) this.failReplay(run, { cause });
      if (run !== this.current || this.downCause) return;
      run.isReplaying = false;
      if (this.#isPaused) run.link.pause(true);
      if (this.#hasReturnedResult) this.log("is back");
      this.#handlers.onReady({ isNew: true });
    });
  }

  #onEnd(run: ServerRun, failure: UpstreamFailure, options: { failsQueued: boolean }): void {
    const closed = run.link.close().then(() => void this.#unclosed.delete(run.link));
    if (this.#isOver) return;
    if (
      this.#count === 1 &&
      !this.#hasReturnedResult &&
      failure.reached &&
      this.#handlers.wasOnlyProbed(run)
    ) {
      this.#restartAfterProbe(run, closed);
      return;
    }
    this.#retire(run, failure.cause, closed);
    this.#handlers.onEnd(run, failure, options);
    if (!this.downCause || this.#isOver) return;
    this.#isOver = true;
    const { server } = this.#options;
    // Every new session tries a remote server again, so its outage is logged only once.
    if (!server.isRemote || server.state !== "down") this.log(this.downCause);
    server.state = "down";
    this.#handlers.onGiveUp(this.downCause);
  }

  /**
   * Restarts a server that exited on a `server/discover`. Some servers of protocol versions up to 2025-11-25
   * exit if their first request is not `initialize`. A server that is simply broken exits again.
   */
  #restartAfterProbe(run: ServerRun, closed: Promise<void>): void {
    this.current = undefined;
    const startMs = Math.min(performance.now() - this.#startedAt, LONGEST_START_MS);
    void closed.then(() => {
      this.#reopen();
      setTimeout(() => this.#handlers.onProbeRefused(run), startMs + PROBE_MARGIN_MS).unref();
    });
  }

  /**
   * Schedules the next run, or else sets `downCause`. `closed` resolves when the old run has released its
   * ports and locks.
   */
  #retire(run: ServerRun, cause: string, closed = Promise.resolve()): void {
    if (run !== this.current || this.downCause) return;
    const { server, maxRestarts } = this.#options;
    const { failures } = this.#backoff;
    this.current = undefined;
    this.#handlers.onRetired(run);
    if (!this.#hasReturnedResult || maxRestarts === 0) this.downCause = cause;
    else if (!server.isRemote && failures >= maxRestarts)
      this.downCause = `${cause}, after ${failures} restarts in a row`;
    if (this.downCause) return;
    const pauseMs = this.#backoff.next();
    server.state = server.isRemote && run.isReplaying ? "down" : "restarting";
    if (!server.isRemote) this.log(`${cause}; it is started again in ${pauseMs} ms`);
    // Of the failed attempts to reconnect, only the first is logged, and only if its cause is a new one.
    else if (!run.isReplaying || (failures === 1 && cause !== this.#lastCause))
      this.log(`${cause}; a new session is opened when it answers`);
    this.#lastCause = cause;
    this.#timer = setTimeout(() => void closed.then(() => this.#reopen()), pauseMs);
  }
}
