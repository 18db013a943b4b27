import type { Fields, Message } from "@toolpipe/core/jsonrpc";
import { type Log, printable } from "../log.js";
import { OWN_INFO } from "../own-info.js";
import { within } from "../wait.js";
import { INITIALIZED, LIST_KINDS, listChanged } from "../wire/messages.js";
import type { OwnRequests } from "./requests.js";

const HANDSHAKE_SECONDS = 20;
const SETTINGS_MS = 5000;

/**
 * Records what a host has set up with a server (the handshake, log level and resource subscriptions), and
 * replays it to a new process or session after a restart.
 */
export class SessionReplay {
  #handshake: { params: Fields | undefined; capabilities: unknown } | undefined;
  #isInitialized = false;
  /**
   * Whether the proxy answered the handshake in the server's place, and has not yet told the host that the
   * server is available.
   */
  #isAnsweringForServer = false;
  #logLevelParams: Fields | undefined;
  readonly #subscriptions = new Map<unknown, Fields | undefined>();

  noteSent({ method, params }: Message): void {
    if (method === INITIALIZED.method) this.#isInitialized = true;
    if (method === "resources/unsubscribe") this.#subscriptions.delete(params?.uri);
  }

  /** Call this for each request that the server has answered with a result. */
  noteAccepted({ method, params }: Message, result: Fields): void {
    if (method === "initialize") this.#handshake = { params, capabilities: result.capabilities };
    else if (method === "logging/setLevel") this.#logLevelParams = params;
    else if (method === "resources/subscribe") this.#subscriptions.set(params?.uri, params);
    else if (method === "resources/unsubscribe") this.#subscriptions.delete(params?.uri);
  }

  /**
   * Returns a result for an `initialize` that the server refused for lack of a login. A host stops a server
   * whose handshake fails, which would end the login too. The result declares every list capability, because
   * a host later asks only for what the handshake declared.
   */
  answerForServer({ params }: Message, statement: string): Fields {
    const lists = Object.fromEntries(LIST_KINDS.map((kind) => [kind, { listChanged: true }]));
    this.#handshake = { params, capabilities: lists };
    [this.#isInitialized, this.#isAnsweringForServer] = [true, true];
    const instructions = `If this server lists no tools of its own, tell the user this. ${statement}.`;
    return {
      protocolVersion: params?.protocolVersion,
      capabilities: lists,
      serverInfo: OWN_INFO,
      instructions,
    };
  }

  get isAnsweringForServer(): boolean {
    return this.#isAnsweringForServer;
  }

  /**
   * Replays the setup, and returns the cause if the handshake fails. A setting that the server refuses is
   * only logged.
   */
  async play(
    requests: OwnRequests,
    notify: (message: Message) => void,
    log: Log,
  ): Promise<string | undefined> {
    if (!this.#handshake) return undefined;
    const response = await within(
      HANDSHAKE_SECONDS * 1000,
      requests.ask("initialize", this.#handshake.params),
    );
    if (!response) return `did not answer a new handshake within ${HANDSHAKE_SECONDS} seconds`;
    if (!response.result) return `refused a new handshake: ${printable(response.error?.message)}`;
    if (this.#isInitialized) notify(INITIALIZED);
    const resend = async (method: string, params: Fields | undefined): Promise<void> => {
      const { error } = await requests.ask(method, params);
      if (error)
        log(
          `refused ${method} when it was repeated for a new process or session: ${printable(error.message)}`,
        );
    };
    const settings = [...this.#subscriptions.values()].map((params) => resend("resources/subscribe", params));
    if (this.#logLevelParams) settings.push(resend("logging/setLevel", this.#logLevelParams));
    await within(SETTINGS_MS, Promise.all(settings));
    return undefined;
  }

  /**
   * Returns the `list_changed` notifications for a host that may have missed a change. There is one for each
   * list that the server declared with `listChanged`, or with `always`, for each list that it declared at
   * all. It also clears `isAnsweringForServer`, since these notifications tell the host that the server is
   * available.
   */
  changeNotices({ always = this.#isAnsweringForServer } = {}): Message[] {
    const capabilities = this.#handshake?.capabilities as Record<string, Fields | undefined> | undefined;
    const hasChanged = (kind: string): unknown =>
      always ? capabilities?.[kind] : capabilities?.[kind]?.listChanged;
    const notices = LIST_KINDS.filter((kind) => this.#isInitialized && hasChanged(kind)).map(listChanged);
    this.#isAnsweringForServer = false;
    return notices;
  }
}
