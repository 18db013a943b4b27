import type { Fields, Message } from "@toolpipe/core/jsonrpc";
import { type Log, printable } from "../log.js";
import { OWN_INFO } from "../own-info.js";
import { within } from "../wait.js";
import { INITIALIZED, LIST_KINDS, listChanged } from "../wire/messages.js";
import type { Requests } from "./requests.js";

const HANDSHAKE_SECONDS = 20;
const SETTINGS_MS = 5000;

/** What a host has set up with a server, which a new process or session has to be told again. */
export class Replay {
  #handshake: { params: Fields | undefined; capabilities: unknown } | undefined;
  #isInitialized = false;
  /** Whether the host's handshake was answered in the server's stead, and the host has yet to hear that the server has come. */
  #isStandingIn = false;
  #level: Fields | undefined;
  readonly #subscriptions = new Map<unknown, Fields | undefined>();

  noteSent({ method, params }: Message): void {
    if (method === INITIALIZED.method) this.#isInitialized = true;
    if (method === "resources/unsubscribe") this.#subscriptions.delete(params?.uri);
  }

  noteAccepted({ method, params }: Message, result: Fields): void {
    if (method === "initialize") this.#handshake = { params, capabilities: result.capabilities };
    else if (method === "logging/setLevel") this.#level = params;
    else if (method === "resources/subscribe") this.#subscriptions.set(params?.uri, params);
    else if (method === "resources/unsubscribe") this.#subscriptions.delete(params?.uri);
  }

  /**
   * Takes a handshake that the server has refused for want of a login, and gives a result for it. A host ends a server
   * whose handshake fails, and the login with it. It asks only for what it is told of now, so it is told of everything.
   */
  standIn({ params }: Message, statement: string): Fields {
    const lists = Object.fromEntries(LIST_KINDS.map((kind) => [kind, { listChanged: true }]));
    this.#handshake = { params, capabilities: lists };
    [this.#isInitialized, this.#isStandingIn] = [true, true];
    const instructions = `If this server lists no tools of its own, tell the user this. ${statement}.`;
    return {
      protocolVersion: params?.protocolVersion,
      capabilities: lists,
      serverInfo: OWN_INFO,
      instructions,
    };
  }

  get isStandingIn(): boolean {
    return this.#isStandingIn;
  }

  /** Gives the cause if the handshake fails. A setting that the server no longer takes is only logged. */
  async play(requests: Requests, notify: (message: Message) => void, log: Log): Promise<string | undefined> {
    if (!this.#handshake) return undefined;
    const answer = await within(HANDSHAKE_SECONDS * 1000, requests.ask("initialize", this.#handshake.params));
    if (!answer) return `did not answer a new handshake within ${HANDSHAKE_SECONDS} seconds`;
    if (!answer.result) return `refused a new handshake: ${printable(answer.error?.message)}`;
    if (this.#isInitialized) notify(INITIALIZED);
    const askAgain = async (method: string, params: Fields | undefined): Promise<void> => {
      const { error } = await requests.ask(method, params);
      if (error) log(`did not take ${method} again: ${printable(error.message)}`);
    };
    const settings = [...this.#subscriptions.values()].map((params) =>
      askAgain("resources/subscribe", params),
    );
    if (this.#level) settings.push(askAgain("logging/setLevel", this.#level));
    await within(SETTINGS_MS, Promise.all(settings));
    return undefined;
  }

  /** For a host that may have missed a change, of each list that the server has said can change, or `always`. */
  changeNotices({ always = this.#isStandingIn } = {}): Message[] {
    const capabilities = this.#handshake?.capabilities as Record<string, Fields | undefined> | undefined;
    const hasChanged = (kind: string): unknown =>
      always ? capabilities?.[kind] : capabilities?.[kind]?.listChanged;
    const notices = LIST_KINDS.filter((kind) => this.#isInitialized && hasChanged(kind)).map(listChanged);
    this.#isStandingIn = false;
    return notices;
  }
}
