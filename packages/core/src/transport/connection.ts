import type { Caller } from "../contract/middleware.js";
import { Catalog, type FetchPage } from "../engine/catalog.js";
import { servesResources } from "../engine/forward.js";
import { RequestState } from "../engine/request-state.js";
import type { Stage } from "../engine/stage.js";
import { type Fields, type Message, SERVER_INFO_KEY } from "../protocol/jsonrpc.js";
import { asPeerInfo, callerFrom, type Deliver, describeCaller, type Extra } from "./extra.js";
import { PendingRequests } from "./pending-requests.js";
import { isBoundToName, type ScopeCheck, scopeCheckOf } from "./scopes.js";
import { TaskCalls } from "./tasks.js";

/** How long an answer that is ready waits for a listing that the pipeline itself has asked for. */
const LISTING_GRACE_MS = 250;

const noRequestOpen: FetchPage = () => Promise.reject(new Error("No request is open"));

/** The members of a transport that the pipeline uses. */
export interface Wire {
  readonly sessionId?: string;
  readonly protocolVersion?: string;
  send(message: Message, options?: Extra): Promise<void>;
  close(): Promise<void>;
  onmessage?: (message: Message, extra?: Extra) => void;
  onclose?: () => void;
  onerror?(error: unknown): void;
}

/** What all connections of one pipeline share. */
export interface Shared {
  stages: readonly Stage[];
  sessionlessTasks: TaskCalls;
  /** The stages that take secrets out, of this pipeline and of those around it on the transport. */
  concealing?: readonly Stage[];
  /** Asks the client that the pipeline is attached to. It may have learnt of its server by another connection. */
  serverInfo?(): unknown;
}

/** One connection: its two sides, and what is known of it. */
export class Connection {
  readonly side: "client" | "server";
  readonly stages: readonly Stage[];
  readonly concealing: readonly Stage[];
  readonly catalog: Catalog;
  readonly pending = new PendingRequests();
  /** The requests that stages have sent the caller, and that it has yet to answer. */
  readonly askedOfCaller = new PendingRequests();
  readonly toCaller: Deliver;
  readonly toCallee: Deliver;
  readonly hasNotifyHook: boolean;
  readonly servesResources: boolean;
  readonly #transport: Wire;
  readonly #tasks = new TaskCalls();
  readonly #sessionlessTasks: TaskCalls;
  readonly #askSdk: Shared["serverInfo"];
  #handshake: Caller = {};
  #serverInfo: Caller["serverInfo"];

  constructor(shared: Shared, side: Connection["side"], transport: Wire, toSdk: Deliver) {
    const toWire: Deliver = (message, options) => transport.send(message, options);
    [this.toCaller, this.toCallee] = side === "client" ? [toSdk, toWire] : [toWire, toSdk];
    this.side = side;
    this.stages = shared.stages;
    this.concealing = shared.concealing ?? [];
    this.catalog = new Catalog(shared.stages);
    this.hasNotifyHook = this.has("notify");
    this.servesResources = shared.stages.some(({ middleware }) => servesResources(middleware));
    this.#transport = transport;
    this.#askSdk = shared.serverInfo;
    this.#sessionlessTasks = shared.sessionlessTasks;
  }

  /** Reports a failure that belongs to no request, the way that the transport reports its own. */
  readonly onError = (error: unknown): void => this.#transport.onerror?.(error);

  has(hook: "result" | "readResource" | "notify"): boolean {
    return this.stages.some(({ middleware }) => middleware[hook]);
  }

  noteHandshake(params: Fields | undefined, { protocolVersion, serverInfo }: Fields): void {
    if (this.side === "client") this.#serverInfo = asPeerInfo(serverInfo);
    this.#handshake = callerFrom(protocolVersion, params?.clientInfo, params?.capabilities);
  }

  /** On the stateless era a server names itself in every result. */
  noteServer({ result }: Message): void {
    const meta = result?._meta as Fields | undefined;
    if (this.side === "client") this.#serverInfo ??= asPeerInfo(meta?.[SERVER_INFO_KEY]);
  }

  callerOf(request: Message, extra: Extra | undefined): Caller {
    const own = describeCaller(request.params?._meta, extra?.request ?? extra?.requestInfo ?? extra?.relayed);
    return {
      side: this.side,
      protocolVersion:
        this.#handshake.protocolVersion ?? own.protocolVersion ?? this.#transport.protocolVersion,
      clientInfo: own.clientInfo ?? this.#handshake.clientInfo,
      clientCapabilities: own.clientCapabilities ?? this.#handshake.clientCapabilities,
      serverInfo: this.#serverInfo ?? asPeerInfo(this.#askSdk?.()),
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
    const isForOneRequest = this.#isForOneRequest(extra);
    const graceMs = isForOneRequest ? Infinity : LISTING_GRACE_MS;
    const state = new RequestState(this.stages, caller, this.catalog.definitions(caller, fetchPage, graceMs));
    state.connection = this;
    state.endsWithAnswer = isForOneRequest;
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
