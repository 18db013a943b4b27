import { OWN_INFO } from "../own-info.js";
import { isProxyError } from "../upstream/failure.js";
import { OwnRequests } from "../upstream/requests.js";
import type { Upstream, UpstreamServer } from "../upstream/upstream.js";
import { within } from "../wait.js";
import { LATEST_SESSION_VERSION } from "../wire/messages.js";

/**
 * The shortest interval between two checks of a server. `/readyz` needs no token, so anyone can trigger one.
 */
const CHECK_INTERVAL_MS = 5000;
/** How long the HTTP response waits for the checks, and how long a check may run in all. */
const WAIT_MS = { response: 3000, check: 60_000 };

export interface Readiness {
  /** Whether any server is usable. One server that is down should not take traffic away from the others. */
  ready: boolean;
  servers: Record<string, Pick<UpstreamServer, "state">>;
}

/**
 * Determines the servers' states for `/readyz`. With no session, the servers may never have been started, and
 * a load balancer sends no session to a proxy that is not ready. So a server whose state is uncertain is
 * checked with a handshake.
 */
export class ReadinessCheck {
  readonly #servers: UpstreamServer[];
  /** When each server may be checked again. It is `Infinity` while a check is running. */
  readonly #dueAt = new Map<UpstreamServer, number>();
  readonly #running = new Set<Upstream>();

  constructor(servers: UpstreamServer[]) {
    this.#servers = servers;
  }

  async run(): Promise<Readiness> {
    // A remote server is always checked, because it can go down unnoticed.
    const inDoubt = this.#servers.filter(({ state, isRemote }) => isRemote || state !== "ready");
    await within(WAIT_MS.response, Promise.all(inDoubt.map((server) => this.#checkIfDue(server))));
    return {
      ready: this.#servers.some(({ state }) => state === "ready"),
      servers: Object.fromEntries(this.#servers.map(({ name, state }) => [name, { state }])),
    };
  }

  close(): Promise<unknown> {
    return Promise.all([...this.#running].map((upstream) => upstream.close()));
  }

  async #checkIfDue(server: UpstreamServer): Promise<void> {
    if (performance.now() < (this.#dueAt.get(server) ?? 0)) return;
    this.#dueAt.set(server, Infinity);
    const requests = new OwnRequests((message) => upstream.send(message));
    const upstream = server.open({ onMessage: (message) => requests.take(message), onDown() {} });
    this.#running.add(upstream);
    const params = { protocolVersion: LATEST_SESSION_VERSION, capabilities: {}, clientInfo: OWN_INFO };
    // A shared server's handshake is answered from a cache, so a ping follows it.
    const asking = requests
      .ask("initialize", params)
      .then((handshake) => (handshake.result ? requests.ask("ping") : handshake));
    const response = await within(WAIT_MS.check, asking);
    server.state = response && !isProxyError(response) ? "ready" : "down";
    this.#dueAt.set(server, performance.now() + CHECK_INTERVAL_MS);
    void upstream.close().then(() => this.#running.delete(upstream));
  }
}
