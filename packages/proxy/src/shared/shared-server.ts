import { RecentMap } from "@toolpipe/core/internal";
import {
  errorResponse,
  type Fields,
  type Id,
  INTERNAL_ERROR,
  INVALID_PARAMS,
  isRequest,
  isResponse,
  METHOD_NOT_FOUND,
  type Message,
  type Request,
} from "@toolpipe/core/jsonrpc";
import { isRecord } from "@toolpipe/core/kit";
import type { Log } from "../log.js";
import { OWN_INFO } from "../own-info.js";
import { Requests } from "../upstream/requests.js";
import type { OpenUpstream, Upstream, UpstreamHandlers } from "../upstream/upstream.js";
import { INITIALIZED, responseWith, SESSION_REVISION } from "../wire/messages.js";
import type { Source } from "../wire/source.js";
import { taskIdIn } from "../wire/task-ids.js";
import { type Era, Multiplexer } from "./multiplexer.js";

/** One connection's use of the server, with what it has set up for itself. */
interface Guest extends UpstreamHandlers {
  capabilities?: Fields;
  /** The index of the lowest level that it wants to hear of. */
  level: number;
  isSlow: boolean;
  subscriptions: Set<unknown>;
  /** The id of its `tasks/list` requests that are open. */
  taskListings: Set<Id>;
}

const LEVELS = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];
const EARLIER_REVISIONS = ["2024-11-05", "2025-03-26", "2025-06-18", SESSION_REVISION];

/** A server keeps the roots that it is given, so one client's would be everyone's. */
const CAPABILITIES = { sampling: {}, elicitation: { form: {}, url: {} } };

/** One process or remote session that serves several connections, each as if it were alone. */
export class SharedServer {
  /** Whether it has gone for good, or was closed. */
  isOver = false;

  readonly #name: string;
  readonly #log: Log;
  readonly #upstream: Upstream;
  readonly #requests = new Requests((message) => this.#upstream.send(message));
  readonly #multiplexer: Multiplexer<Guest>;
  readonly #guests = new Set<Guest>();
  readonly #taskOwners = new RecentMap<unknown, Guest>();
  #guestsEver = 0;
  #handshake: Promise<Message> | undefined;
  #sendsAllLevels = false;
  #hasWarned = false;

  constructor(name: string, open: OpenUpstream, log: Log, era: Era) {
    this.#multiplexer = new Multiplexer((message, source) => this.#upstream.send(message, source), era);
    this.#name = name;
    this.#log = log;
    this.#upstream = open({
      onMessage: (message, source, relatedId) => this.#receive(message, source, relatedId),
      onDown: (statement) => {
        this.isOver = true;
        for (const guest of [...this.#guests]) guest.onDown(statement);
      },
      onRestart: () => {
        this.#multiplexer.forgetPastCalls();
        for (const guest of [...this.#guests]) guest.onRestart?.();
      },
      onStateLost: () => {
        for (const guest of this.#guests) guest.onStateLost?.();
      },
    });
  }

  get hasGuests(): boolean {
    return this.#guests.size > 0;
  }

  join(handlers: UpstreamHandlers): Pick<Upstream, "send" | "pause"> & { leave(): void } {
    const guest: Guest = {
      ...handlers,
      onMessage: (message, source, relatedId) =>
        handlers.onMessage(this.#withOwnTasks(guest, message), source, relatedId),
      level: 0,
      isSlow: false,
      subscriptions: new Set(),
      taskListings: new Set(),
    };
    this.#guests.add(guest);
    this.#guestsEver++;
    this.#multiplexer.join(guest);
    this.#pauseIfAlone();
    return {
      send: (message, source) => this.#send(guest, message, source),
      pause: (paused) => {
        guest.isSlow = paused;
        this.#pauseIfAlone();
      },
      leave: () => this.#leave(guest),
    };
  }

  close(): Promise<void> {
    this.isOver = true;
    return this.#upstream.close();
  }

  #leave(guest: Guest): void {
    if (!this.#guests.delete(guest)) return;
    this.#multiplexer.leave(guest);
    this.#pauseIfAlone();
    for (const uri of guest.subscriptions)
      if (!this.#isSubscribed(uri)) void this.#requests.ask("resources/unsubscribe", { uri });
    for (const [taskId, owner] of this.#taskOwners) if (owner === guest) this.#taskOwners.delete(taskId);
  }

  /** The server waits for a slow guest only while that costs no other. */
  #pauseIfAlone(): void {
    const [first] = this.#guests;
    this.#upstream.pause(this.#guests.size === 1 && !!first?.isSlow);
  }

  #isSubscribed(uri: unknown): boolean {
    return [...this.#guests].some(({ subscriptions }) => subscriptions.has(uri));
  }

  #send(guest: Guest, message: Message, source: Source | undefined): void {
    if (message.method === INITIALIZED.method || message.method === "notifications/roots/list_changed")
      return;
    if (isRequest(message) && message.method === "initialize") return void this.#greet(guest, message);
    const answer = isRequest(message) ? this.#answerHere(guest, message) : undefined;
    if (answer) guest.onMessage(answer);
    else this.#multiplexer.fromClient(guest, message, source);
  }

  /** The server has one handshake, with the proxy. Each guest gets that answer, in its own revision if that is earlier. */
  async #greet(guest: Guest, { id, params }: Request): Promise<void> {
    guest.capabilities = isRecord(params?.capabilities) ? params.capabilities : {};
    const hello = { protocolVersion: SESSION_REVISION, capabilities: CAPABILITIES, clientInfo: OWN_INFO };
    this.#handshake ??= this.#requests.ask("initialize", hello).then((response) => {
      if (response.result) this.#upstream.send(INITIALIZED);
      else this.#handshake = undefined;
      return response;
    });
    const { result, error } = await this.#handshake;
    const asked = EARLIER_REVISIONS.find((revision) => revision === params?.protocolVersion);
    const isEarlier = asked && typeof result?.protocolVersion === "string" && asked < result.protocolVersion;
    const own = isEarlier ? { ...result, protocolVersion: asked } : result;
    guest.onMessage(responseWith(id, { result: own, error }));
  }

  /** Notes what a request sets up. Gives its response, unless it is for the server to answer. */
  #answerHere(guest: Guest, { id, method, params }: Request): Message | undefined {
    const done = responseWith(id, { result: {} });
    if (method === "logging/setLevel") {
      const level = LEVELS.indexOf(params?.level as string);
      if (level < 0) return errorResponse(id, INVALID_PARAMS, `The level is none of ${LEVELS.join(", ")}`);
      guest.level = level;
      if (!this.#sendsAllLevels) void this.#requests.ask(method, { level: LEVELS[0] });
      this.#sendsAllLevels = true;
      return done;
    }
    if (method === "resources/subscribe") guest.subscriptions.add(params?.uri);
    if (method === "resources/unsubscribe") {
      guest.subscriptions.delete(params?.uri);
      if (this.#isSubscribed(params?.uri)) return done;
    }
    if (method === "tasks/list") guest.taskListings.add(id);
    // On the stateless era a task's id is all that a client has, and may come by any connection.
    else if (
      method.startsWith("tasks/") &&
      guest.capabilities &&
      this.#taskOwners.get(params?.taskId) !== guest
    )
      return errorResponse(id, INVALID_PARAMS, "Task not found");
    return undefined;
  }

  /** Notes the tasks that a guest is given, and takes those of the others out of its listings. */
  #withOwnTasks(guest: Guest, message: Message): Message {
    if (!isResponse(message)) return message;
    const { id, result } = message;
    if (guest.taskListings.delete(id) && Array.isArray(result?.tasks)) {
      const tasks = result.tasks.filter((task) => this.#taskOwners.get(task?.taskId) === guest);
      return { ...message, result: { ...result, tasks } };
    }
    const taskId = taskIdIn(message);
    if (taskId !== undefined) this.#taskOwners.set(taskId, guest);
    return message;
  }

  #receive(message: Message, source: Source | undefined, relatedId: Id | undefined): void {
    if (this.#requests.take(message) || this.#multiplexer.fromServer(message, source)) return;
    const { method = "", params } = message;
    const uri = params?.uri;
    if (isRequest(message) && method === "ping")
      this.#upstream.send(responseWith(message.id, { result: {} }));
    else if (method.endsWith("/list_changed")) this.#broadcast(message, source, () => true);
    else if (method === "notifications/resources/updated" && typeof uri === "string") {
      const covers = (subscribed: unknown): boolean =>
        typeof subscribed === "string" &&
        (uri === subscribed || uri.startsWith(subscribed.replace(/\/?$/, "/")));
      this.#broadcast(message, source, ({ subscriptions }) => [...subscriptions].some(covers));
    } else this.#giveToCause(message, source, relatedId);
  }

  #broadcast(message: Message, source: Source | undefined, isFor: (guest: Guest) => boolean): void {
    for (const guest of [...this.#guests])
      if (guest.capabilities && isFor(guest)) guest.onMessage(message, source);
  }

  /** For a log message, a request of the server's, or news of a task. */
  #giveToCause(message: Message, source: Source | undefined, relatedId: Id | undefined): void {
    const taskId = taskIdIn(message);
    const cause = taskId === undefined ? this.#multiplexer.causeOf(message, relatedId) : undefined;
    const [onlyOne] = this.#guestsEver === 1 ? this.#guests : [];
    const guest = cause?.client ?? this.#taskOwners.get(taskId) ?? onlyOne;
    if (isRequest(message)) {
      const refusal = refusalOf(message, guest);
      if (refusal) this.#upstream.send(refusal);
      else if (guest) this.#multiplexer.deliverTo(guest, message, source, cause?.id);
    } else if (guest) {
      const level =
        message.method === "notifications/message" ? LEVELS.indexOf(message.params?.level as string) : -1;
      if (level < 0 || level >= guest.level) this.#multiplexer.deliverTo(guest, message, source, cause?.id);
    }
    if (guest || this.#hasWarned) return;
    this.#hasWarned = true;
    this.#log(
      `The server "${this.#name}" is shared, so those of its log messages and requests whose client is not certain reach none.`,
    );
  }
}

/** The error for a request of the server's that can't go to this guest, or to any. */
function refusalOf({ id, method }: Request, guest: Guest | undefined): Message | undefined {
  const [capability = ""] = method.split("/");
  const isLacking = guest && Object.hasOwn(CAPABILITIES, capability) && !guest.capabilities?.[capability];
  if (isLacking || capability === "roots")
    return errorResponse(id, METHOD_NOT_FOUND, `The client does not take ${method}`);
  if (guest) return undefined;
  return errorResponse(
    id,
    INTERNAL_ERROR,
    "The server is shared, and toolpipe can't tell which client this request is for",
  );
}
