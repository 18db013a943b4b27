// This folder presents several servers, the hub's members, to a host as one. It merges their handshakes and
// lists, and routes each request to the server that owns the tool, prompt, resource or task. A server that is
// slow or down is left out for the time being, so that it never blocks the others.

import { FAILURE_KEY } from "@toolpipe/core/internal";
import {
  cancelledBy,
  errorResponse,
  type Fields,
  type Id,
  INTERNAL_ERROR,
  INVALID_PARAMS,
  isRequest,
  isResponse,
  type Message,
  type Request,
} from "@toolpipe/core/jsonrpc";
import { type Log, messageOf, printable } from "../log.js";
import type { Upstream, UpstreamHandlers, UpstreamServer } from "../upstream/upstream.js";
import { RequestsById } from "../wire/by-id.js";
import {
  ACKNOWLEDGED,
  DISCOVER,
  INITIALIZED,
  isOfStatelessEra,
  LISTEN,
  LISTS,
  type ListKind,
  listChanged,
  type ResultOrError,
  responseWith,
  subscriptionOf,
  withParams,
} from "../wire/messages.js";
import type { MessageSource } from "../wire/source.js";
import { askInTurn, lookUp } from "./ask-members.js";
import { HubDirectory } from "./directory.js";
import { ExtensionLists } from "./extensions.js";
import { discoverAll, initializeAll } from "./handshake.js";
import { HubMember, type MemberHandlers } from "./member.js";
import { HubSubscriptions } from "./subscriptions.js";
import { TaskOwners } from "./tasks.js";

/**
 * The error data for a tool call that the hub itself refuses. A call log uses it to distinguish that from a
 * server's error.
 */
const NOT_RUN = { [FAILURE_KEY]: { toolRan: "no" } };

/**
 * An upstream that combines several servers. Tools and prompts are named `SERVER__NAME`, and resource URIs
 * are left unchanged.
 */
export class Hub implements Upstream {
  readonly #handlers: UpstreamHandlers;
  readonly #log: Log;
  readonly #members: HubMember[];
  readonly #tasks = new TaskOwners();
  readonly #subscriptions = new HubSubscriptions(this.#tasks, (message) => this.#handlers.onMessage(message));
  readonly #directory: HubDirectory;
  readonly #extensions: ExtensionLists;
  /** The host's requests that were forwarded to one server, with their ids unchanged. */
  readonly #routed = new RequestsById<{ id: Id; member: HubMember }>();
  /** The host's requests for which the hub is making requests of its own to the servers. */
  readonly #gathering = new RequestsById<{ id: Id; stop: AbortController }>();
  /** The servers' requests to the host, by the id that the host sees. */
  readonly #serverRequests = new RequestsById<{ id: Id; member: HubMember; serverSideId: Id }>();
  #isInitialized = false;

  constructor(
    servers: Pick<UpstreamServer, "name" | "isRemote" | "open">[],
    log: Log,
    handlers: UpstreamHandlers,
  ) {
    this.#handlers = handlers;
    this.#log = log;
    const memberHandlers: MemberHandlers = {
      onMessage: (...received) => this.#receive(...received),
      onChange: (kinds) => this.#announce(kinds),
      log,
    };
    this.#members = servers.map((server) => new HubMember(server, memberHandlers));
    this.#directory = new HubDirectory(this.#members, this.#tasks, log);
    this.#extensions = new ExtensionLists(this.#members);
  }

  send(message: Message, source?: MessageSource): void {
    const cancelled = cancelledBy(message);
    if (isRequest(message)) this.#serve(message, source);
    else if (isResponse(message)) {
      const serverRequest = this.#serverRequests.take(message.id);
      serverRequest?.member.send(
        this.#tasks.toServer({ ...message, id: serverRequest.serverSideId }),
        source,
      );
    } else if (cancelled !== undefined) {
      this.#routed.take(cancelled)?.member.send(message, source);
      this.#gathering.take(cancelled)?.stop.abort();
      this.#subscriptions.cancel(cancelled, message);
    } else {
      if (message.method === INITIALIZED.method) this.#isInitialized = true;
      for (const member of this.#members) member.send(message, source);
    }
  }

  pause(paused: boolean): void {
    for (const member of this.#members) member.pause(paused);
  }

  async close(): Promise<void> {
    this.#subscriptions.close();
    await Promise.all(this.#members.map((member) => member.close()));
  }

  /**
   * Forwards a request whose server is evident from a prefixed name or a task id. Any other request involves
   * all of the servers.
   */
  #serve(request: Request, source: MessageSource | undefined): void {
    const { id, method, params } = request;
    if (isOfStatelessEra(request))
      for (const member of this.#members) if (member.reopenIfDue()) this.#subscriptions.add(member);
    // `named` is the object whose `name` is a prefixed tool or prompt name, if the request has one.
    const ref = method === "completion/complete" ? (params?.ref as Fields | undefined) : undefined;
    const named =
      method === "tools/call" || method === "prompts/get"
        ? (params ?? {})
        : ref?.type === "ref/prompt" && ref;
    const taskOwner = method.startsWith("tasks/") ? this.#tasks.ownerOf(params?.taskId) : undefined;
    if (named) {
      const [member, name] = this.#directory.resolve(named.name) ?? [];
      if (member)
        this.#route(member, id, withParams(request, ref ? { ref: { ...ref, name } } : { name }), source);
      else
        this.#handlers.onMessage(
          errorResponse(
            id,
            INVALID_PARAMS,
            `No server has ${JSON.stringify(named.name)}`,
            method === "tools/call" ? NOT_RUN : undefined,
          ),
        );
    } else if (taskOwner) this.#route(taskOwner, id, request, source);
    else if (method === LISTEN) this.#subscriptions.open(request, this.#members);
    else void this.#answerFromMembers(request, source);
  }

  #route(member: HubMember, id: Id, request: Message, source: MessageSource | undefined): void {
    this.#routed.add({ id, member });
    member.send(this.#tasks.toServer(request), source);
  }

  async #answerFromMembers(request: Request, source: MessageSource | undefined): Promise<void> {
    const gathering = this.#gathering.add({ id: request.id, stop: new AbortController() });
    const outcome = await this.#gather(request, gathering.stop.signal).catch((thrown: unknown) =>
      errorResponse(request.id, INTERNAL_ERROR, printable(messageOf(thrown))),
    );
    if (!this.#gathering.holds(gathering)) return;
    this.#gathering.take(request.id);
    if (Array.isArray(outcome)) this.#route(outcome[0], request.id, outcome[1], source);
    else this.#handlers.onMessage(responseWith(request.id, outcome));
  }

  /**
   * Asks the servers, and returns the result or error for the host. If the request turns out to be for one
   * server, it returns that server and the request to forward to it instead.
   */
  async #gather(request: Request, signal: AbortSignal): Promise<ResultOrError | [HubMember, Request]> {
    const { method, params } = request;
    if (method === "initialize") return initializeAll(this.#members, params, this.#log);
    if (method === DISCOVER) return discoverAll(this.#members, params);
    if (LISTS.has(method)) return this.#directory.list(request);
    if (method === "logging/setLevel") for (const member of this.#members) void member.ask(method, params);
    if (method === "logging/setLevel" || method === "ping") return { result: {} };

    const [namespace] = method.split("/");
    // The available servers. For a request about resources, only those that have that capability.
    const candidates = (): HubMember[] =>
      this.#members.filter((member) => member.offers(namespace === "resources" ? namespace : undefined));
    if (namespace !== "resources" && namespace !== "tasks" && namespace !== "completion") {
      const found = await (method.endsWith("/list")
        ? this.#extensions.list(request)
        : this.#extensions.ownerOf(request));
      if (found) return found;
      // A server may have entries that it doesn't list, and a `get` has no side effects, so every server can
      // be asked.
      if (method.endsWith("/get")) return lookUp(candidates(), request, signal, { isGuessing: true });
      return askInTurn(candidates(), request, signal);
    }
    const uri = params?.uri ?? (params?.ref as Fields | undefined)?.uri;
    const owners = typeof uri === "string" ? await this.#directory.ownersOf(uri, request) : [];
    return lookUp(owners.length > 0 ? owners : candidates(), request, signal, {
      isGuessing: owners.length === 0,
    });
  }

  #receive(member: HubMember, received: Message, source?: MessageSource, relatedId?: Id): void {
    const message = this.#tasks.toHost(member, received);
    const cancelled = cancelledBy(message);
    if (isResponse(message)) {
      // A server may respond only to requests that were routed to it. Any other response can only be the end
      // of a subscription.
      if (this.#routed.find(message.id)?.member !== member)
        return void this.#subscriptions.onEnded(member, message.id, message);
      this.#routed.take(message.id);
      if (message.result) this.#directory.noteLinks(member, message.result);
      this.#handlers.onMessage(message, source);
    } else if (isRequest(message)) {
      const { id } = this.#serverRequests.add({
        id: member.prefix + message.id,
        member,
        serverSideId: message.id,
      });
      this.#handlers.onMessage({ ...message, id }, source, relatedId);
    } else if (cancelled !== undefined) {
      const requestId = member.prefix + cancelled;
      if (this.#serverRequests.take(requestId))
        this.#handlers.onMessage(withParams(message, { requestId }), source, relatedId);
      else this.#subscriptions.onEnded(member, cancelled, message);
    } else if (message.method === ACKNOWLEDGED)
      this.#subscriptions.onAcknowledged(member, subscriptionOf(message));
    else {
      if (message.method === listChanged("resources").method) this.#directory.forgetResources();
      this.#handlers.onMessage(message, source, relatedId);
    }
  }

  #announce(kinds: ListKind[]): void {
    if (kinds.includes("resources")) this.#directory.forgetResources();
    if (this.#isInitialized) for (const kind of kinds) this.#handlers.onMessage(listChanged(kind));
    this.#subscriptions.announce(kinds);
  }
}
