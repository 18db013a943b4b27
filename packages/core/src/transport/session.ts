import { asClientInfo, describeCaller } from "../caller.js";
import { Catalog } from "../catalog.js";
import type { Caller, Middleware } from "../middleware.js";
import type { Stage } from "../stage.js";
import type { Deliver, Extra, Fields, Request } from "./jsonrpc.js";
import { TaskCalls } from "./task-calls.js";

/** The members of a transport that say something of its connection. */
export interface Connection {
  readonly sessionId?: string;
  readonly protocolVersion?: string;
  onerror?(error: unknown): void;
}

/** What all connections of one pipeline share. */
export interface Shared {
  stages: readonly Stage[];
  sessionlessTasks: TaskCalls;
}

/** What is known of one connection. It ends with the connection. */
export class Session {
  readonly side: "client" | "server";
  readonly stages: readonly Stage[];
  readonly catalog: Catalog;
  readonly toCaller: Deliver;
  readonly #connection: Connection;
  readonly #tasks = new TaskCalls();
  readonly #sessionlessTasks: TaskCalls;
  #handshake: Caller = {};

  constructor(
    { stages, sessionlessTasks }: Shared,
    side: Session["side"],
    connection: Connection,
    toCaller: Deliver,
  ) {
    this.side = side;
    this.stages = stages;
    this.catalog = new Catalog(stages);
    this.toCaller = toCaller;
    this.#connection = connection;
    this.#sessionlessTasks = sessionlessTasks;
  }

  /** Reports a failure that belongs to no request, the way that the transport reports its own. */
  readonly onError = (error: unknown): void => this.#connection.onerror?.(error);

  has(hook: Exclude<keyof Middleware, "name">): boolean {
    return this.stages.some(({ middleware }) => middleware[hook]);
  }

  noteHandshake(params: Fields | undefined, { protocolVersion }: Fields): void {
    this.#handshake = {
      clientInfo: asClientInfo(params?.clientInfo),
      protocolVersion: typeof protocolVersion === "string" ? protocolVersion : undefined,
    };
  }

  callerOf(request: Request, extra: Extra | undefined): Caller {
    const own = describeCaller(request.params?._meta, extra?.request ?? extra?.requestInfo);
    return {
      side: this.side,
      protocolVersion:
        this.#handshake.protocolVersion ?? own.protocolVersion ?? this.#connection.protocolVersion,
      clientInfo: own.clientInfo ?? this.#handshake.clientInfo,
      authInfo: extra?.authInfo,
    };
  }

  /** A stateless HTTP server has a connection for each request, so its tasks are kept with the pipeline. */
  tasksFor(extra: Extra | undefined): TaskCalls {
    const overHttp = extra?.request !== undefined || extra?.requestInfo !== undefined;
    return overHttp && this.#connection.sessionId === undefined ? this.#sessionlessTasks : this.#tasks;
  }
}
