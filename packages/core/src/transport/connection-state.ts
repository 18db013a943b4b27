import type { Caller } from "../contract/middleware.js";
import { Catalog, type FetchPage } from "../engine/catalog.js";
import { RequestState } from "../engine/request-state.js";
import type { Stage } from "../engine/stage.js";
import type { Fields, Message } from "../protocol/jsonrpc.js";
import { callerFrom, type Deliver, describeCaller, type Extra } from "./extra.js";
import { isBoundToName, type ScopeCheck, scopeCheckOf } from "./scopes.js";
import { TaskCalls } from "./tasks.js";

/** How long an answer that is ready waits for a listing that the pipeline itself has asked for. */
const LISTING_GRACE_MS = 250;

const noRequestOpen: FetchPage = () => Promise.reject(new Error("No request is open"));

/** The members of a transport that say something of its connection. */
export interface TransportInfo {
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
export class ConnectionState {
  readonly side: "client" | "server";
  readonly stages: readonly Stage[];
  readonly catalog: Catalog;
  readonly toCaller: Deliver;
  readonly hasNotifyHook: boolean;
  readonly #transport: TransportInfo;
  readonly #tasks = new TaskCalls();
  readonly #sessionlessTasks: TaskCalls;
  #handshake: Caller = {};

  constructor(
    { stages, sessionlessTasks }: Shared,
    side: ConnectionState["side"],
    transport: TransportInfo,
    toCaller: Deliver,
  ) {
    this.side = side;
    this.stages = stages;
    this.catalog = new Catalog(stages);
    this.toCaller = toCaller;
    this.hasNotifyHook = stages.some(({ middleware }) => middleware.notify);
    this.#transport = transport;
    this.#sessionlessTasks = sessionlessTasks;
  }

  /** Reports a failure that belongs to no request, the way that the transport reports its own. */
  readonly onError = (error: unknown): void => this.#transport.onerror?.(error);

  has(hook: "result" | "readResource"): boolean {
    return this.stages.some(({ middleware }) => middleware[hook]);
  }

  /** Whether a stage has resources of its own, which the server then has to declare. */
  get servesResources(): boolean {
    return this.stages.some(
      ({ middleware }) => middleware.readResource && middleware.servesResources !== false,
    );
  }

  noteHandshake(params: Fields | undefined, { protocolVersion }: Fields): void {
    this.#handshake = callerFrom(protocolVersion, params?.clientInfo, params?.capabilities);
  }

  callerOf(request: Message, extra: Extra | undefined): Caller {
    const own = describeCaller(request.params?._meta, extra?.request ?? extra?.requestInfo ?? extra?.relayed);
    return {
      side: this.side,
      protocolVersion:
        this.#handshake.protocolVersion ?? own.protocolVersion ?? this.#transport.protocolVersion,
      clientInfo: own.clientInfo ?? this.#handshake.clientInfo,
      clientCapabilities: own.clientCapabilities ?? this.#handshake.clientCapabilities,
      authInfo: extra?.authInfo,
      sessionId: this.#transport.sessionId,
      requestId: extra?.relayed?.id ?? request.id ?? undefined,
      headers: own.headers,
    };
  }

  /** Where each request has a connection of its own, tasks are kept with the pipeline. */
  tasksFor(extra: Extra | undefined): TaskCalls {
    return this.#isForOneRequest(extra) ? this.#sessionlessTasks : this.#tasks;
  }

  /**
   * The state for one request's stages. A connection that serves only that request waits for the tools in full: it
   * never saw the caller's listing, and its server has no other work that a listing could be stuck behind. With no
   * `fetchPage`, only the tools that have been listed are known.
   */
  stateFor(caller: Caller, extra: Extra | undefined, fetchPage: FetchPage = noRequestOpen): RequestState {
    const graceMs = this.#isForOneRequest(extra) ? Infinity : LISTING_GRACE_MS;
    const state = new RequestState(this.stages, caller, this.catalog.definitions(caller, fetchPage, graceMs));
    const check = this.scopeCheckFor(extra);
    if (check || (extra?.request && extra.authInfo))
      state.mustKeepName = (name) => isBoundToName(name, check);
    return state;
  }

  /** The check that the server has made of a request's scopes. Only SDK v2 makes one, and only over HTTP. */
  scopeCheckFor(extra: Extra | undefined): ScopeCheck | undefined {
    return extra?.request && scopeCheckOf(this.#transport);
  }

  /** That is how a stateless HTTP server works. */
  #isForOneRequest(extra: Extra | undefined): boolean {
    const overHttp = extra?.request !== undefined || extra?.requestInfo !== undefined;
    return overHttp && this.#transport.sessionId === undefined;
  }
}
