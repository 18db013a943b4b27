import { cancelledBy, type Fields, type Id, type Message } from "@toolpipe/core/jsonrpc";
import { type Log, printable } from "../log.js";
import { prefixOf } from "../targets.js";
import { isFailure } from "../upstream/failure.js";
import { Requests } from "../upstream/requests.js";
import type { OnMessage, Server, Upstream } from "../upstream/upstream.js";
import { Backoff } from "../wait.js";
import { INITIALIZED, LIST_KINDS, type ListKind } from "../wire/messages.js";
import type { Source } from "../wire/source.js";
import { withPrefixedReader } from "./names.js";

export interface MemberHandlers {
  onMessage(member: Member, ...received: Parameters<OnMessage>): void;
  /** These lists may have changed: it has gone, has been started again, or has answered after the host was answered. */
  onChange(kinds: ListKind[]): void;
  log: Log;
}

const REVIVE_AFTER_MS = 30_000;

/** One of several servers. */
export class Member {
  readonly name: string;
  readonly prefix: string;
  readonly handlers: MemberHandlers;
  /** Its answer to the handshake. */
  greeting: Fields | undefined;
  /** Set while it has yet to answer the host's `initialize`. */
  joining: Promise<unknown> | undefined;
  /** Whether the host's handshake was answered without it, though it may still come. */
  isLate = false;
  isDown = false;
  /** Whether it has let the time of a listing or a probe run out, and said nothing since. */
  isSilent = false;

  readonly #server: Pick<Server, "isRemote" | "open">;
  readonly #requests = new Requests((message) => this.send(message));
  readonly #backoff = new Backoff();
  #upstream: Upstream;
  #isInitialized = false;
  #level: Fields | undefined;
  #retry: NodeJS.Timeout | undefined;
  #wentDownAt = Infinity;
  #closed: Promise<unknown> | undefined;
  #isClosed = false;

  constructor(server: Pick<Server, "name" | "isRemote" | "open">, handlers: MemberHandlers) {
    this.name = server.name;
    this.prefix = prefixOf(server.name);
    this.#server = server;
    this.handlers = handlers;
    this.#upstream = this.#open();
  }

  get #capabilities(): Record<string, Fields | undefined> | undefined {
    return this.greeting?.capabilities as Record<string, Fields | undefined> | undefined;
  }

  /** Whether it is worth asking about a capability. On the stateless era, nobody may have asked what it has. */
  offers(capability: string | undefined): boolean {
    if (this.isDown || this.joining) return false;
    return !capability || !this.greeting || !!this.#capabilities?.[capability];
  }

  /** Whether it may yet answer a handshake that it has not answered. */
  get mayCome(): boolean {
    return !this.greeting && (!this.isDown || !!this.#retry);
  }

  send(message: Message, source?: Source): void {
    // It may ping before it has answered the handshake, and wait for the response.
    if (this.joining && message.method) return void this.joining.then(() => this.send(message, source));
    if (message.method === INITIALIZED.method) this.#isInitialized = true;
    if (message.method === "logging/setLevel") this.#level = message.params;
    // A server that is left out has had no handshake. A request goes to it all the same, to learn the cause.
    if (!this.isDown || message.id !== undefined || cancelledBy(message) !== undefined)
      this.#upstream.send(message, source);
  }

  ask(method: string, params?: Fields, signal?: AbortSignal): Promise<Message> {
    return this.#requests.ask(method, params, signal);
  }

  initialize(params: Fields | undefined): Promise<Message> {
    const answer = this.ask("initialize", params).then((response) => {
      this.joining = undefined;
      if (!response.result && !this.isDown)
        this.handlers.log(`The server "${this.name}" is left out: ${printable(response.error?.message)}`);
      this.#onGreeting(response, params);
      return response;
    });
    this.joining = answer;
    return answer;
  }

  /**
   * Gives a server that was given up long ago another chance, and says whether it did. That is for stateless clients,
   * who can't get one by opening a new session.
   */
  reviveIfDue(): boolean {
    if (this.#isClosed || performance.now() - this.#wentDownAt < REVIVE_AFTER_MS) return false;
    this.#closed = this.#upstream.close();
    [this.isDown, this.#wentDownAt] = [false, Infinity];
    this.#upstream = this.#open();
    return true;
  }

  pause(paused: boolean): void {
    this.#upstream.pause(paused);
  }

  close(): Promise<unknown> {
    this.#isClosed = true;
    clearTimeout(this.#retry);
    return Promise.all([this.#closed, this.#upstream.close()]);
  }

  #open(): Upstream {
    return this.#server.open({
      onMessage: (received, source, relatedId) => this.#receive(received, source, relatedId),
      onDown: () => {
        const wasListed = this.offers(undefined);
        this.isDown = true;
        this.#wentDownAt = performance.now();
        if (wasListed) this.#announceChange();
      },
      // One that announces its changes has done so.
      onRestart: () => {
        if (this.greeting && !this.#capabilities?.tools?.listChanged) this.#announceChange();
      },
    });
  }

  #announceChange(): void {
    const offered = this.#capabilities;
    this.handlers.onChange(LIST_KINDS.filter((kind) => kind === "tools" || !offered || offered[kind]));
  }

  #receive(received: Message, source: Source | undefined, relatedId: Id | undefined): void {
    this.isSilent = false;
    const message = withPrefixedReader(received, this.prefix);
    if (!this.#requests.take(message)) this.handlers.onMessage(this, message, source, relatedId);
  }

  #onGreeting(response: Message, params: Fields | undefined): void {
    clearTimeout(this.#retry);
    this.#retry = undefined;
    this.greeting = response.result;
    this.isDown = !response.result;
    if (response.result && this.isLate) this.#announceChange();
    if (isFailure(response) && this.#server.isRemote && !this.#isClosed)
      this.#retry = setTimeout(() => void this.#joinAgain(params), this.#backoff.next());
  }

  /** For a remote server that was out of reach at the handshake. */
  async #joinAgain(params: Fields | undefined): Promise<void> {
    await this.#upstream.close();
    if (this.#isClosed) return;
    this.#upstream = this.#open();
    const response = await this.ask("initialize", params);
    if (response.result && this.#isInitialized) this.#upstream.send(INITIALIZED);
    if (response.result && this.#level) void this.ask("logging/setLevel", this.#level);
    this.#onGreeting(response, params);
  }
}
