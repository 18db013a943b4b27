import type { Log } from "../log.js";
import { Backoff } from "../wait.js";
import type { Failure } from "./failure.js";
import type { Link, LinkHandlers, OpenLink } from "./link.js";
import type { Server } from "./upstream.js";

export interface RunsOptions {
  /** Its `state` is kept up to date. */
  server: Server;
  openLink: OpenLink;
  /** How often in a row a process is started again. A remote server is tried for ever, unless this is 0. */
  maxRestarts: number;
  log: Log;
}

/** One process or session of a server. */
export interface Run {
  link: Link;
  /** From 1. */
  number: number;
  isCongested: boolean;
  /** Whether it has yet to be told what its predecessor knew. */
  isReplaying: boolean;
  /** Whether it has answered a tool call, and so may hold state that later calls count on. */
  hasServed?: boolean;
}

export interface RunsHandlers {
  /** What takes the messages of a new run. */
  listen(run: () => Run): Pick<LinkHandlers, "onMessage" | "onUnreadable" | "onFailure" | "onGap">;
  /** Tells the current run what its predecessor knew. Gives the cause if that fails. */
  replay(): Promise<string | undefined>;
  /** The current run takes messages again. With `isNew`, it has replaced another. */
  onReady(change: { isNew: boolean }): void;
  /** A run takes no more messages. */
  onRetired(run: Run): void;
  /** No request on a run will be answered any more. With `failsWaiting`, the next run is not worth waiting for. */
  onEnd(run: Run, failure: Failure, outlook: { failsWaiting: boolean }): void;
  /** Whether a first run that has ended may have done so only because it was asked for the stateless era. */
  wasOnlyProbed(run: Run): boolean;
  /** Its successor has lived for longer, so it was the probe. */
  onProbeRefused(run: Run): void;
  /** There will be no further run. */
  onGiveUp(cause: string): void;
}

/** How much longer than its predecessor a process has to live, to show that the other died of a probe. */
const PROBE_MARGIN_MS = 500;
const LONGEST_START_MS = 2500;

/** The runs of one server, one after another: it opens the next when one ends, with growing pauses and up to a limit. */
export class Runs {
  current: Run | undefined;
  /** Why there will be no further run. */
  down: string | undefined;

  readonly #options: RunsOptions;
  readonly #handlers: RunsHandlers;
  readonly #backoff = new Backoff();
  /** All but the current one are on their way out. */
  readonly #unclosed = new Set<Link>();
  readonly #startedAt = performance.now();
  #count = 0;
  #hasStarted = false;
  #isPaused = false;
  #isOver = false;
  #lastCause: string | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(options: RunsOptions, handlers: RunsHandlers) {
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

  /** A server has started once it has given a result, and is well again once it has served a call. */
  noteResult(method: string): void {
    this.#hasStarted ||= method !== "ping";
    if (method === "tools/call") this.#backoff.reset();
  }

  /** A caller need not wait out the pause to learn whether a remote server is back. */
  hurry(): void {
    if (this.#options.server.isRemote) this.#reopen();
  }

  failReplay(run: Run, { cause, awaitsLogin }: Pick<Failure, "cause" | "awaitsLogin">): void {
    if (run === this.current)
      this.#onEnd(run, { cause, awaitsLogin, reached: false }, { failsWaiting: true });
  }

  pause(paused: boolean): void {
    this.#isPaused = paused;
    if (!this.current?.isReplaying) this.current?.link.pause(paused);
  }

  async close(cause: string): Promise<void> {
    this.down ??= cause;
    this.#isOver = true;
    clearTimeout(this.#timer);
    await Promise.all([...this.#unclosed].map((link) => link.close()));
  }

  /** `predicate` is the rest of a sentence about the server. */
  log(predicate: string): void {
    this.#options.log(`The server "${this.#options.server.name}" ${predicate}.`);
  }

  #open(): Run {
    const link = this.#options.openLink({
      ...this.#handlers.listen(() => run),
      onCongestion: (congested) => {
        run.isCongested = congested;
        if (run === this.current && this.takesMessages) this.#handlers.onReady({ isNew: false });
      },
      onSessionEnd: (cause) => this.#retire(run, cause),
      onEnd: (failure) => this.#onEnd(run, failure, { failsWaiting: false }),
    });
    const run: Run = { link, number: ++this.#count, isCongested: false, isReplaying: this.#count > 1 };
    this.#unclosed.add(link);
    this.current = run;
    return run;
  }

  #reopen(): void {
    clearTimeout(this.#timer);
    if (this.down || this.current) return;
    const run = this.#open();
    void this.#handlers.replay().then((cause) => {
      if (cause) this.failReplay(run, { cause });
      if (run !== this.current || this.down) return;
      run.isReplaying = false;
      if (this.#isPaused) run.link.pause(true);
      if (this.#hasStarted) this.log("is back");
      this.#handlers.onReady({ isNew: true });
    });
  }

  #onEnd(run: Run, failure: Failure, outlook: { failsWaiting: boolean }): void {
    const closed = run.link.close().then(() => void this.#unclosed.delete(run.link));
    if (this.#isOver) return;
    if (this.#count === 1 && !this.#hasStarted && failure.reached && this.#handlers.wasOnlyProbed(run)) {
      this.#restartAfterProbe(run, closed);
      return;
    }
    this.#retire(run, failure.cause, closed);
    this.#handlers.onEnd(run, failure, outlook);
    if (!this.down || this.#isOver) return;
    this.#isOver = true;
    const { server } = this.#options;
    if (!server.isRemote || server.state !== "down") this.log(this.down);
    server.state = "down";
    this.#handlers.onGiveUp(this.down);
  }

  /** Some servers of the earlier era exit when their first request is not `initialize`. A broken one exits again. */
  #restartAfterProbe(run: Run, closed: Promise<void>): void {
    this.current = undefined;
    const startMs = Math.min(performance.now() - this.#startedAt, LONGEST_START_MS);
    void closed.then(() => {
      this.#reopen();
      setTimeout(() => this.#handlers.onProbeRefused(run), startMs + PROBE_MARGIN_MS).unref();
    });
  }

  /** Plans a run's successor, or else sets `down`. `closed` resolves when the run has let go of its ports and locks. */
  #retire(run: Run, cause: string, closed = Promise.resolve()): void {
    if (run !== this.current || this.down) return;
    const { server, maxRestarts } = this.#options;
    const { failures } = this.#backoff;
    this.current = undefined;
    this.#handlers.onRetired(run);
    if (!this.#hasStarted || maxRestarts === 0) this.down = cause;
    else if (!server.isRemote && failures >= maxRestarts)
      this.down = `${cause}, after ${failures} restarts in a row`;
    if (this.down) return;
    const pauseMs = this.#backoff.next();
    server.state = server.isRemote && run.isReplaying ? "down" : "restarting";
    if (!server.isRemote) this.log(`${cause}; it is started again in ${pauseMs} ms`);
    else if (!run.isReplaying || (failures === 1 && cause !== this.#lastCause))
      this.log(`${cause}; a new session is opened when it answers`);
    this.#lastCause = cause;
    this.#timer = setTimeout(() => void closed.then(() => this.#reopen()), pauseMs);
  }
}
