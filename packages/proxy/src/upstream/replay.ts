import type { Fields, Message } from "@toolpipe/core/jsonrpc";
import { type Log, printable } from "../log.js";
import { within } from "../wait.js";
import { INITIALIZED, LIST_KINDS, listChanged } from "../wire/messages.js";
import type { Requests } from "./requests.js";

const HANDSHAKE_SECONDS = 20;
const SETTINGS_MS = 5000;

/** What a host has set up with a server, which a new process or session has to be told again. */
export class Replay {
  #handshake: { params: Fields | undefined; capabilities: unknown } | undefined;
  #isInitialized = false;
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

  /** For a host that may have missed a change, of each list that the server has said can change. */
  changeNotices(): Message[] {
    const capabilities = this.#handshake?.capabilities as Record<string, Fields | undefined> | undefined;
    return LIST_KINDS.filter((kind) => this.#isInitialized && capabilities?.[kind]?.listChanged).map(
      listChanged,
    );
  }
}
