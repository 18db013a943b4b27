import { cancelledBy, type Fields, type Id, type Message } from "@toolpipe/core/jsonrpc";
import { type Log, printable } from "../log.js";
import { prefixOf } from "../targets.js";
import { isProxyError } from "../upstream/failure.js";
import { OwnRequests } from "../upstream/requests.js";
import type { OnMessage, Upstream, UpstreamServer } from "../upstream/upstream.js";
import { Backoff } from "../wait.js";
import { INITIALIZED, LIST_KINDS, type ListKind } from "../wire/messages.js";
import type { MessageSource } from "../wire/source.js";
import { withPrefixedReadTool } from "./names.js";

export interface MemberHandlers {
  onMessage(member: HubMember, ...received: Parameters<OnMessage>): void;
  /**
   * These lists may have changed: the server has gone down, has restarted, or has responded after the host
   * was answered without it.
   */
  onChange(kinds: ListKind[]): void;
  log: Log;
}

/** How long after the proxy has given up on a server a stateless request may start that server again. */
const REOPEN_AFTER_MS = 30_000;

/** One of the hub's servers, with its handshake result and its availability. */
export class HubMember {
  readonly name: string;
  readonly prefix: string;
  readonly handlers: MemberHandlers;
  /** The server's result for `initialize` or `server/discover`. */
  handshakeResult: Fields | undefined;
  /** Set while the server has yet to respond to the host's `initialize`. It resolves when the server does. */
  joining: Promise<unknown> | undefined;
  /** Whether the host's handshake was answered without this server, which may still join. */
  isLate = false;
  isDown = false;
  /** Whether a listing or a `server/discover` has timed out, and the server has sent nothing since. */
  isSilent = false;

  readonly #server: Pick<UpstreamServer, "isRemote" | "open">;
  readonly #requests = new OwnRequests((message) => this.send(message));
  readonly #backoff = new Backoff();
  #upstream: Upstream;
  #isInitialized = false;
  #logLevelParams: Fields | undefined;
  #retry: NodeJS.Timeout | undefined;
  #wentDownAt = Infinity;
  #previousUpstreamClosed: Promise<unknown> | undefined;
  #isClosed = false;

  constructor(server: Pick<UpstreamServer, "name" | "isRemote" | "open">, handlers: MemberHandlers) {
    this.name = server.name;
    this.prefix = prefixOf(server.name);
    this.#server = server;
    this.handlers = handlers;
    this.#upstream = this.#open();
  }

  get #capabilities(): Record<string, Fields | undefined> | undefined {
    return this.handshakeResult?.capabilities as Record<string, Fields | undefined> | undefined;
  }

  /**
   * Whether the server is worth asking about a capability, or about anything if that is `undefined`. A
   * stateless client may skip `server/discover`, so a server whose capabilities are unknown counts as having
   * all.
   */
  offers(capability: string | undefined): boolean {
    if (this.isDown || this.joining) return false;
    return !capability || !this.handshakeResult || !!this.#capabilities?.[capability];
  }

  /** Whether the server has not completed a handshake, but still may. */
  get mayStillJoin(): boolean {
    return !this.handshakeResult && (!this.isDown || !!this.#retry);
  }

  send(message: Message, source?: MessageSource): void {
    // Requests and notifications wait for the handshake. A response doesn't, because the server may ping
    // during the handshake and wait for that response.
    if (this.joining && message.method) return void this.joining.then(() => this.send(message, source));
    if (message.method === INITIALIZED.method) this.#isInitialized = true;
    if (message.method === "logging/setLevel") this.#logLevelParams = message.params;
    // A server that is down has had no handshake, so it gets no notifications. A request still goes to its
    // supervisor, which fails it with the cause.
    if (!this.isDown || message.id !== undefined || cancelledBy(message) !== undefined)
      this.#upstream.send(message, source);
  }

  ask(method: string, params?: Fields, signal?: AbortSignal): Promise<Message> {
    return this.#requests.ask(method, params, signal);
  }

  initialize(params: Fields | undefined): Promise<Message> {
    const handshake = this.ask("initialize", params).then((response) => {
      this.joining = undefined;
      if (!response.result && !this.isDown)
        this.handlers.log(`The server "${this.name}" is left out: ${printable(response.error?.message)}`);
      this.#onHandshakeResponse(response, params);
      return response;
    });
    this.joining = handshake;
    return handshake;
  }

  /**
   * Starts a server again if it was given up long enough ago, and returns whether it did. This is for
   * stateless clients, which can't get a fresh start by opening a new session.
   */
  reopenIfDue(): boolean {
    if (this.#isClosed || performance.now() - this.#wentDownAt < REOPEN_AFTER_MS) return false;
    this.#previousUpstreamClosed = this.#upstream.close();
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
    return Promise.all([this.#previousUpstreamClosed, this.#upstream.close()]);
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
      // If the server declares `listChanged`, the layer that restarted it has already notified the host.
      onRestart: () => {
        if (this.handshakeResult && !this.#capabilities?.tools?.listChanged) this.#announceChange();
      },
    });
  }

  #announceChange(): void {
    const offered = this.#capabilities;
    this.handlers.onChange(LIST_KINDS.filter((kind) => kind === "tools" || !offered || offered[kind]));
  }

  #receive(received: Message, source: MessageSource | undefined, relatedId: Id | undefined): void {
    this.isSilent = false;
    const message = withPrefixedReadTool(received, this.prefix);
    if (!this.#requests.take(message)) this.handlers.onMessage(this, message, source, relatedId);
  }

  #onHandshakeResponse(response: Message, params: Fields | undefined): void {
    clearTimeout(this.#retry);
    this.#retry = undefined;
    this.handshakeResult = response.result;
    this.isDown = !response.result;
    if (response.result && this.isLate) this.#announceChange();
    if (isProxyError(response) && this.#server.isRemote && !this.#isClosed)
      this.#retry = setTimeout(() => void this.#joinAgain(params), this.#backoff.next());
  }

  /** Reconnects to a remote server that was unreachable at the handshake, and repeats the host's setup. */
  async #joinAgain(params: Fields | undefined): Promise<void> {
    await this.#upstream.close();
    if (this.#isClosed) return;
    this.#upstream = this.#open();
    const response = await this.ask("initialize", params);
    if (response.result && this.#isInitialized) this.#upstream.send(INITIALIZED);
    if (response.result && this.#logLevelParams) void this.ask("logging/setLevel", this.#logLevelParams);
    this.#onHandshakeResponse(response, params);
  }
}
