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
import type { Server, Upstream, UpstreamHandlers } from "../upstream/upstream.js";
import { ById } from "../wire/by-id.js";
import {
  ACKNOWLEDGED,
  type Answer,
  DISCOVER,
  INITIALIZED,
  isOfStatelessEra,
  LISTEN,
  LISTS,
  type ListKind,
  listChanged,
  responseWith,
  subscriptionOf,
  withParams,
} from "../wire/messages.js";
import type { Source } from "../wire/source.js";
import { askInTurn, lookUp } from "./ask-around.js";
import { Directory } from "./directory.js";
import { ExtensionLists } from "./extensions.js";
import { discover, initialize } from "./handshake.js";
import { Member, type MemberHandlers } from "./member.js";
import { Subscriptions } from "./subscriptions.js";
import { Tasks } from "./tasks.js";

/** The data by which a log tells the hub's refusal of a call from a server's. */
const NOT_RUN = { [FAILURE_KEY]: { toolRan: "no" } };

/** Several servers as one. The names of tools and prompts are prefixed, and URIs stay as they are. */
export class Hub implements Upstream {
  readonly #handlers: UpstreamHandlers;
  readonly #log: Log;
  readonly #members: Member[];
  readonly #tasks = new Tasks();
  readonly #subscriptions = new Subscriptions(this.#tasks, (message) => this.#handlers.onMessage(message));
  readonly #directory: Directory;
  readonly #extensions: ExtensionLists;
  /** The host's requests that went on to one server under their own id. */
  readonly #routed = new ById<{ id: Id; member: Member }>();
  /** The host's requests that the hub answers from requests of its own. */
  readonly #gathering = new ById<{ id: Id; stop: AbortController }>();
  /** The servers' requests to the host, by the id that the host sees. */
  readonly #asked = new ById<{ id: Id; member: Member; serversId: Id }>();
  #isInitialized = false;

  constructor(servers: Pick<Server, "name" | "isRemote" | "open">[], log: Log, handlers: UpstreamHandlers) {
    this.#handlers = handlers;
    this.#log = log;
    const memberHandlers: MemberHandlers = {
      onMessage: (...received) => this.#receive(...received),
      onChange: (kinds) => this.#announce(kinds),
      log,
    };
    this.#members = servers.map((server) => new Member(server, memberHandlers));
    this.#directory = new Directory(this.#members, this.#tasks, log);
    this.#extensions = new ExtensionLists(this.#members);
  }

  send(message: Message, source?: Source): void {
    const cancelled = cancelledBy(message);
    if (isRequest(message)) this.#serve(message, source);
    else if (isResponse(message)) {
      const asked = this.#asked.take(message.id);
      asked?.member.send(this.#tasks.toServer({ ...message, id: asked.serversId }), source);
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

  #serve(request: Request, source: Source | undefined): void {
    const { id, method, params } = request;
    if (isOfStatelessEra(request))
      for (const member of this.#members) if (member.reviveIfDue()) this.#subscriptions.add(member);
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
    else void this.#answer(request, source);
  }

  #route(member: Member, id: Id, request: Message, source: Source | undefined): void {
    this.#routed.add({ id, member });
    member.send(this.#tasks.toServer(request), source);
  }

  async #answer(request: Request, source: Source | undefined): Promise<void> {
    const gathering = this.#gathering.add({ id: request.id, stop: new AbortController() });
    const answer = await this.#gather(request, gathering.stop.signal).catch((thrown: unknown) =>
      errorResponse(request.id, INTERNAL_ERROR, printable(messageOf(thrown))),
    );
    if (!this.#gathering.holds(gathering)) return;
    this.#gathering.take(request.id);
    if (Array.isArray(answer)) this.#route(answer[0], request.id, answer[1], source);
    else this.#handlers.onMessage(responseWith(request.id, answer));
  }

  /** Gives the answer, or the one server that the request turns out to be for, with the request as that is to get it. */
  async #gather(request: Request, signal: AbortSignal): Promise<Answer | [Member, Request]> {
    const { method, params } = request;
    if (method === "initialize") return initialize(this.#members, params, this.#log);
    if (method === DISCOVER) return discover(this.#members, params);
    if (LISTS.has(method)) return this.#directory.list(request);
    if (method === "logging/setLevel") for (const member of this.#members) void member.ask(method, params);
    if (method === "logging/setLevel" || method === "ping") return { result: {} };

    const [area] = method.split("/");
    const others = (): Member[] =>
      this.#members.filter((member) => member.offers(area === "resources" ? area : undefined));
    if (area !== "resources" && area !== "tasks" && area !== "completion") {
      const found = await (method.endsWith("/list")
        ? this.#extensions.list(request)
        : this.#extensions.ownerOf(request));
      if (found) return found;
      // A server may have entries that it doesn't list, and to get one has no effects.
      if (method.endsWith("/get")) return lookUp(others(), request, signal, { guesses: true });
      return askInTurn(others(), request, signal);
    }
    const uri = params?.uri ?? (params?.ref as Fields | undefined)?.uri;
    const owners = typeof uri === "string" ? await this.#directory.ownersOf(uri, request) : [];
    return lookUp(owners.length > 0 ? owners : others(), request, signal, { guesses: owners.length === 0 });
  }

  #receive(member: Member, received: Message, source?: Source, relatedId?: Id): void {
    const message = this.#tasks.toHost(member, received);
    const cancelled = cancelledBy(message);
    if (isResponse(message)) {
      // No server may answer for another.
      if (this.#routed.find(message.id)?.member !== member)
        return void this.#subscriptions.onEnded(member, message.id, message);
      this.#routed.take(message.id);
      if (message.result) this.#directory.noteLinks(member, message.result);
      this.#handlers.onMessage(message, source);
    } else if (isRequest(message)) {
      const { id } = this.#asked.add({ id: member.prefix + message.id, member, serversId: message.id });
      this.#handlers.onMessage({ ...message, id }, source, relatedId);
    } else if (cancelled !== undefined) {
      const requestId = member.prefix + cancelled;
      if (this.#asked.take(requestId))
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
