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
import { OwnRequests } from "../upstream/requests.js";
import type { OpenUpstream, Upstream, UpstreamHandlers } from "../upstream/upstream.js";
import { INITIALIZED, LATEST_SESSION_VERSION, responseWith } from "../wire/messages.js";
import type { MessageSource } from "../wire/source.js";
import { taskIdIn } from "../wire/task-ids.js";
import { Multiplexer, type ProtocolEra } from "./multiplexer.js";

/** One connection that uses the shared server, with the state that this connection has set up. */
interface SharingConnection extends UpstreamHandlers {
  /** The client's capabilities. They are set by its `initialize`, so a stateless connection has none. */
  capabilities?: Fields;
  /** The lowest log level that the client wants, as an index into `LEVELS`. */
  level: number;
  isSlow: boolean;
  /** The URIs of the resources that the client has subscribed to. */
  subscriptions: Set<unknown>;
  /** The ids of the client's pending `tasks/list` requests. */
  taskListings: Set<Id>;
}

const LEVELS = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];
const SESSION_VERSIONS = ["2024-11-05", "2025-03-26", "2025-06-18", LATEST_SESSION_VERSION];

/**
 * The client capabilities that the proxy declares to the server. Roots are left out, because a server keeps
 * the roots that it is given, so one client's roots would apply to everyone.
 */
const CAPABILITIES = { sampling: {}, elicitation: { form: {}, url: {} } };

/**
 * One server process or remote session that serves several connections, each as if it were the only one.
 * Responses, progress, cancellations, log levels, resource subscriptions and a session's tasks stay separate
 * for each connection.
 */
export class SharedServer {
  /** Whether the server is gone for good, or was closed. */
  isOver = false;

  readonly #name: string;
  readonly #log: Log;
  readonly #upstream: Upstream;
  readonly #requests = new OwnRequests((message) => this.#upstream.send(message));
  readonly #multiplexer: Multiplexer<SharingConnection>;
  readonly #connections = new Set<SharingConnection>();
  readonly #taskOwners = new RecentMap<unknown, SharingConnection>();
  #joinCount = 0;
  #handshake: Promise<Message> | undefined;
  #sendsAllLevels = false;
  #hasWarned = false;

  constructor(name: string, open: OpenUpstream, log: Log, era: ProtocolEra) {
    this.#multiplexer = new Multiplexer((message, source) => this.#upstream.send(message, source), era);
    this.#name = name;
    this.#log = log;
    this.#upstream = open({
      onMessage: (message, source, relatedId) => this.#receive(message, source, relatedId),
      onDown: (statement) => {
        this.isOver = true;
        for (const connection of [...this.#connections]) connection.onDown(statement);
      },
      onRestart: () => {
        this.#multiplexer.forgetPastCalls();
        for (const connection of [...this.#connections]) connection.onRestart?.();
      },
      onStateLost: () => {
        for (const connection of this.#connections) connection.onStateLost?.();
      },
    });
  }

  get hasConnections(): boolean {
    return this.#connections.size > 0;
  }

  join(handlers: UpstreamHandlers): Pick<Upstream, "send" | "pause"> & { leave(): void } {
    const connection: SharingConnection = {
      ...handlers,
      onMessage: (message, source, relatedId) =>
        handlers.onMessage(this.#withOwnTasks(connection, message), source, relatedId),
      level: 0,
      isSlow: false,
      subscriptions: new Set(),
      taskListings: new Set(),
    };
    this.#connections.add(connection);
    this.#joinCount++;
    this.#multiplexer.join(connection);
    this.#pauseIfAlone();
    return {
      send: (message, source) => this.#send(connection, message, source),
      pause: (paused) => {
        connection.isSlow = paused;
        this.#pauseIfAlone();
      },
      leave: () => this.#leave(connection),
    };
  }

  close(): Promise<void> {
    this.isOver = true;
    return this.#upstream.close();
  }

  #leave(connection: SharingConnection): void {
    if (!this.#connections.delete(connection)) return;
    this.#multiplexer.leave(connection);
    this.#pauseIfAlone();
    for (const uri of connection.subscriptions)
      if (!this.#isSubscribed(uri)) void this.#requests.ask("resources/unsubscribe", { uri });
    for (const [taskId, owner] of this.#taskOwners) if (owner === connection) this.#taskOwners.delete(taskId);
  }

  /** Pauses reading from the server for a slow client only if no other client would be held up. */
  #pauseIfAlone(): void {
    const [first] = this.#connections;
    this.#upstream.pause(this.#connections.size === 1 && !!first?.isSlow);
  }

  #isSubscribed(uri: unknown): boolean {
    return [...this.#connections].some(({ subscriptions }) => subscriptions.has(uri));
  }

  #send(connection: SharingConnection, message: Message, source: MessageSource | undefined): void {
    // The proxy sends `initialized` itself, once, and declares no roots.
    if (message.method === INITIALIZED.method || message.method === "notifications/roots/list_changed")
      return;
    if (isRequest(message) && message.method === "initialize")
      return void this.#answerInitialize(connection, message);
    const localResponse = isRequest(message) ? this.#handleLocally(connection, message) : undefined;
    if (localResponse) connection.onMessage(localResponse);
    else this.#multiplexer.fromClient(connection, message, source);
  }

  /**
   * Answers a client's `initialize`. The server has only one handshake, with the proxy. Each client gets that
   * result, with the client's own protocol version if that is earlier.
   */
  async #answerInitialize(connection: SharingConnection, { id, params }: Request): Promise<void> {
    connection.capabilities = isRecord(params?.capabilities) ? params.capabilities : {};
    const ownParams = {
      protocolVersion: LATEST_SESSION_VERSION,
      capabilities: CAPABILITIES,
      clientInfo: OWN_INFO,
    };
    this.#handshake ??= this.#requests.ask("initialize", ownParams).then((response) => {
      if (response.result) this.#upstream.send(INITIALIZED);
      else this.#handshake = undefined;
      return response;
    });
    const { result, error } = await this.#handshake;
    const asked = SESSION_VERSIONS.find((version) => version === params?.protocolVersion);
    const isEarlier = asked && typeof result?.protocolVersion === "string" && asked < result.protocolVersion;
    const own = isEarlier ? { ...result, protocolVersion: asked } : result;
    connection.onMessage(responseWith(id, { result: own, error }));
  }

  /**
   * Records the state that a request sets up, and returns a response if the proxy answers it by itself. The
   * server is asked once for all log levels, and the proxy filters them for each client.
   */
  #handleLocally(connection: SharingConnection, { id, method, params }: Request): Message | undefined {
    const done = responseWith(id, { result: {} });
    if (method === "logging/setLevel") {
      const level = LEVELS.indexOf(params?.level as string);
      if (level < 0) return errorResponse(id, INVALID_PARAMS, `The level is none of ${LEVELS.join(", ")}`);
      connection.level = level;
      if (!this.#sendsAllLevels) void this.#requests.ask(method, { level: LEVELS[0] });
      this.#sendsAllLevels = true;
      return done;
    }
    if (method === "resources/subscribe") connection.subscriptions.add(params?.uri);
    if (method === "resources/unsubscribe") {
      connection.subscriptions.delete(params?.uri);
      if (this.#isSubscribed(params?.uri)) return done;
    }
    if (method === "tasks/list") connection.taskListings.add(id);
    // Only a session is limited to its own tasks. A stateless client has nothing but the task's id, and may
    // send it over any connection.
    else if (
      method.startsWith("tasks/") &&
      connection.capabilities &&
      this.#taskOwners.get(params?.taskId) !== connection
    )
      return errorResponse(id, INVALID_PARAMS, "Task not found");
    return undefined;
  }

  /**
   * Records the tasks that a connection is given, and removes other connections' tasks from its `tasks/list`
   * results.
   */
  #withOwnTasks(connection: SharingConnection, message: Message): Message {
    if (!isResponse(message)) return message;
    const { id, result } = message;
    if (connection.taskListings.delete(id) && Array.isArray(result?.tasks)) {
      const tasks = result.tasks.filter((task) => this.#taskOwners.get(task?.taskId) === connection);
      return { ...message, result: { ...result, tasks } };
    }
    const taskId = taskIdIn(message);
    if (taskId !== undefined) this.#taskOwners.set(taskId, connection);
    return message;
  }

  #receive(message: Message, source: MessageSource | undefined, relatedId: Id | undefined): void {
    if (this.#requests.take(message) || this.#multiplexer.fromServer(message, source)) return;
    const { method = "", params } = message;
    const uri = params?.uri;
    if (isRequest(message) && method === "ping")
      this.#upstream.send(responseWith(message.id, { result: {} }));
    else if (method.endsWith("/list_changed")) this.#broadcast(message, source, () => true);
    else if (method === "notifications/resources/updated" && typeof uri === "string") {
      // A subscription also covers the URIs below its own.
      const covers = (subscribed: unknown): boolean =>
        typeof subscribed === "string" &&
        (uri === subscribed || uri.startsWith(subscribed.replace(/\/?$/, "/")));
      this.#broadcast(message, source, ({ subscriptions }) => [...subscriptions].some(covers));
    } else this.#deliverToOwner(message, source, relatedId);
  }

  /** Sends a notification to the sessions that `isFor` selects. Stateless connections are left out. */
  #broadcast(
    message: Message,
    source: MessageSource | undefined,
    isFor: (connection: SharingConnection) => boolean,
  ): void {
    for (const connection of [...this.#connections])
      if (connection.capabilities && isFor(connection)) connection.onMessage(message, source);
  }

  /**
   * Routes a log message, a server's request or a task notification to the connection that it belongs to. If
   * that is not certain, a notification is dropped, a request gets an error, and a warning is logged once.
   */
  #deliverToOwner(message: Message, source: MessageSource | undefined, relatedId: Id | undefined): void {
    const taskId = taskIdIn(message);
    const recipient = taskId === undefined ? this.#multiplexer.recipientOf(message, relatedId) : undefined;
    // If only one connection has ever joined, every message must be for that one.
    const [onlyOne] = this.#joinCount === 1 ? this.#connections : [];
    const connection = recipient?.client ?? this.#taskOwners.get(taskId) ?? onlyOne;
    if (isRequest(message)) {
      const refusal = errorForServerRequest(message, connection);
      if (refusal) this.#upstream.send(refusal);
      else if (connection) this.#multiplexer.deliverTo(connection, message, source, recipient?.id);
    } else if (connection) {
      const level =
        message.method === "notifications/message" ? LEVELS.indexOf(message.params?.level as string) : -1;
      if (level < 0 || level >= connection.level)
        this.#multiplexer.deliverTo(connection, message, source, recipient?.id);
    }
    if (connection || this.#hasWarned) return;
    this.#hasWarned = true;
    this.#log(
      `The server "${this.#name}" is shared, and toolpipe can't tell which client some of its messages are for. Such log messages are dropped, and such requests get an error.`,
    );
  }
}

/** Returns the error for a server's request if its client lacks the capability, or if no client is known. */
function errorForServerRequest(
  { id, method }: Request,
  connection: SharingConnection | undefined,
): Message | undefined {
  const [capability = ""] = method.split("/");
  const isLacking =
    connection && Object.hasOwn(CAPABILITIES, capability) && !connection.capabilities?.[capability];
  if (isLacking || capability === "roots")
    return errorResponse(id, METHOD_NOT_FOUND, `The client does not take ${method}`);
  if (connection) return undefined;
  return errorResponse(
    id,
    INTERNAL_ERROR,
    "The server is shared, and toolpipe can't tell which client this request is for",
  );
}
