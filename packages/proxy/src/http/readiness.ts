import { OWN_INFO } from "../own-info.js";
import { isFailure } from "../upstream/failure.js";
import { Requests } from "../upstream/requests.js";
import type { Server, Upstream } from "../upstream/upstream.js";
import { within } from "../wait.js";
import { SESSION_REVISION } from "../wire/messages.js";

/** Anyone may ask, so a server is tried no more often than this. */
const TRIAL_EVERY_MS = 5000;
/** How long the answer waits for a trial, and how long the trial may go on after that. */
const WAIT_MS = { answer: 3000, trial: 60_000 };

export interface Readiness {
  /** Whether any server can be used. One that is down costs the others no traffic. */
  ready: boolean;
  servers: Record<string, Pick<Server, "state">>;
}

/**
 * Finds out how the servers are. Where there is no session they may never have run, and a proxy that is not ready
 * gets none, so those that are in doubt are tried with a handshake.
 */
export class ReadinessCheck {
  readonly #servers: Server[];
  /** When each server may be tried again. While its trial is going on, that is never. */
  readonly #dueAt = new Map<Server, number>();
  readonly #running = new Set<Upstream>();

  constructor(servers: Server[]) {
    this.#servers = servers;
  }

  async run(): Promise<Readiness> {
    // A remote server can go without anyone noticing.
    const inDoubt = this.#servers.filter(({ state, isRemote }) => isRemote || state !== "ready");
    await within(WAIT_MS.answer, Promise.all(inDoubt.map((server) => this.#tryIfDue(server))));
    return {
      ready: this.#servers.some(({ state }) => state === "ready"),
      servers: Object.fromEntries(this.#servers.map(({ name, state }) => [name, { state }])),
    };
  }

  close(): Promise<unknown> {
    return Promise.all([...this.#running].map((upstream) => upstream.close()));
  }

  async #tryIfDue(server: Server): Promise<void> {
    if (performance.now() < (this.#dueAt.get(server) ?? 0)) return;
    this.#dueAt.set(server, Infinity);
    const requests = new Requests((message) => upstream.send(message));
    const upstream = server.open({ onMessage: (message) => requests.take(message), onDown() {} });
    this.#running.add(upstream);
    const hello = { protocolVersion: SESSION_REVISION, capabilities: {}, clientInfo: OWN_INFO };
    // A shared server's handshake is answered from memory, so a ping follows.
    const asking = requests
      .ask("initialize", hello)
      .then((greeting) => (greeting.result ? requests.ask("ping") : greeting));
    const response = await within(WAIT_MS.trial, asking);
    server.state = response && !isFailure(response) ? "ready" : "down";
    this.#dueAt.set(server, performance.now() + TRIAL_EVERY_MS);
    void upstream.close().then(() => this.#running.delete(upstream));
  }
}
