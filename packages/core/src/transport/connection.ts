import type { CallerDetails } from "../contract/middleware.js";
import { Catalog, type FetchPage } from "../engine/catalog.js";
import { servesResources } from "../engine/forward.js";
import { RequestState } from "../engine/request-state.js";
import type { Stage } from "../engine/stage.js";
import { type Fields, type Message, SERVER_INFO_KEY } from "../protocol/jsonrpc.js";
import { asPeerInfo, callerFrom, type Deliver, describeCaller, type SdkMessageExtra } from "./extra.js";
import { PendingRequests } from "./pending-requests.js";
import { isBoundToName, type ScopeCheck, scopeCheckOf } from "./scopes.js";
import { TaskCalls } from "./tasks.js";

/** How long a finished result waits for a `tools/list` request that the pipeline itself has sent. */
const LISTING_GRACE_MS = 250;

const noRequestOpen: FetchPage = () => Promise.reject(new Error("No request is open"));

/** The members of a transport that the pipeline uses. */
export interface UsedTransportMembers {
  readonly sessionId?: string;
  readonly protocolVersion?: string;
  send(message: Message, options?: SdkMessageExtra): Promise<void>;
  close(): Promise<void>;
  onmessage?: (message: Message, extra?: SdkMessageExtra) => void;
  onclose?: () => void;
  onerror?(error: unknown): void;
}

/** The state that all connections of one pipeline share. */
export interface SharedPipelineState {
  stages: readonly Stage[];
  /** The tasks of a stateless HTTP server, whose connections last for only one request. */
  sessionlessTasks: TaskCalls;
  /** The redacting stages of this pipeline and of the pipelines outside it on the same transport. */
  concealing?: readonly Stage[];
  /**
   * Asks the client that the pipeline is attached to for its server's name and version, which it may have
   * learnt over another connection.
   */
  serverInfo?(): unknown;
}

/**
 * The state of one connection that a pipeline is on. The "caller" is the end that sends tool calls, and the
 * "callee" is the end that has the tools. On a server the caller is behind the transport, and on a client it
 * is the SDK.
 */
export class PipelineConnection {
  readonly side: "client" | "server";
  readonly stages: readonly Stage[];
  readonly concealing: readonly Stage[];
  readonly catalog: Catalog;
  /** The requests that were sent to the callee and have no response yet. */
  readonly pendingAtCallee = new PendingRequests();
  /** The requests that stages have sent to the caller and that have no response yet. */
  readonly pendingAtCaller = new PendingRequests();
  readonly toCaller: Deliver;
  readonly toCallee: Deliver;
  readonly hasNotifyHook: boolean;
  readonly servesResources: boolean;
  readonly #transport: UsedTransportMembers;
  readonly #tasks = new TaskCalls();
  readonly #sessionlessTasks: TaskCalls;
  readonly #askSdk: SharedPipelineState["serverInfo"];
  #handshake: CallerDetails = {};
  #serverInfo: CallerDetails["serverInfo"];

  constructor(
    shared: SharedPipelineState,
    side: PipelineConnection["side"],
    transport: UsedTransportMembers,
    toSdk: Deliver,
  ) {
    const toWire: Deliver = (message, options) => transport.send(message, options);
    [this.toCaller, this.toCallee] = side === "client" ? [toSdk, toWire] : [toWire, toSdk];
    this.side = side;
    this.stages = shared.stages;
    this.concealing = shared.concealing ?? [];
    this.catalog = new Catalog(shared.stages);
    this.hasNotifyHook = this.hasHook("notify");
    this.servesResources = shared.stages.some(({ middleware }) => servesResources(middleware));
    this.#transport = transport;
    this.#askSdk = shared.serverInfo;
    this.#sessionlessTasks = shared.sessionlessTasks;
  }

  /** Reports a failure that belongs to no request, through the transport's `onerror`. */
  readonly onError = (error: unknown): void => this.#transport.onerror?.(error);

  hasHook(hook: "result" | "readResource" | "notify"): boolean {
    return this.stages.some(({ middleware }) => middleware[hook]);
  }

  /**
   * Records the protocol version and the details of client and server from an `initialize` request and its
   * result.
   */
  recordHandshake(params: Fields | undefined, { protocolVersion, serverInfo }: Fields): void {
    if (this.side === "client") this.#serverInfo = asPeerInfo(serverInfo);
    this.#handshake = callerFrom(protocolVersion, params?.clientInfo, params?.capabilities);
  }

  /** Records the server's name and version, which from protocol version 2026-07-28 are in every result. */
  recordServerInfo({ result }: Message): void {
    const meta = result?._meta as Fields | undefined;
    if (this.side === "client") this.#serverInfo ??= asPeerInfo(meta?.[SERVER_INFO_KEY]);
  }

  /**
   * Gathers what is known of a request's sender, from the request itself, the handshake and the transport.
   */
  callerDetailsOf(request: Message, extra: SdkMessageExtra | undefined): CallerDetails {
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

  /**
   * The record of which call started each task. If each request has its own connection, the pipeline keeps
   * that record.
   */
  tasksFor(extra: SdkMessageExtra | undefined): TaskCalls {
    return this.#isForOneRequest(extra) ? this.#sessionlessTasks : this.#tasks;
  }

  /**
   * Creates the state for one request's stages. On a connection that serves only that request, a lookup of
   * tools waits for the whole listing. Such a connection never saw the caller's listing, and its server has
   * no other work that could delay one. Without `fetchPage`, only the tools that have already been listed are
   * known.
   */
  stateFor(
    caller: CallerDetails,
    extra: SdkMessageExtra | undefined,
    fetchPage: FetchPage = noRequestOpen,
  ): RequestState {
    const isForOneRequest = this.#isForOneRequest(extra);
    const graceMs = isForOneRequest ? Infinity : LISTING_GRACE_MS;
    const state = new RequestState(this.stages, caller, this.catalog.definitions(caller, fetchPage, graceMs));
    state.connection = this;
    state.endsWithAnswer = isForOneRequest;
    const check = this.scopeCheckFor(extra);
    // An authenticated request of SDK v2 may be subject to a scope check that the pipeline can't see.
    if (check || (extra?.request && extra.authInfo))
      state.mustKeepName = (name) => isBoundToName(name, check);
    return state;
  }

  /** The server's check of a request's OAuth scopes, if any. Only SDK v2 has one, and only over HTTP. */
  scopeCheckFor(extra: SdkMessageExtra | undefined): ScopeCheck | undefined {
    return extra?.request && scopeCheckOf(this.#transport);
  }

  /** Whether this connection serves a single request, as on a stateless HTTP server. */
  #isForOneRequest(extra: SdkMessageExtra | undefined): boolean {
    const overHttp = extra?.request !== undefined || extra?.requestInfo !== undefined;
    return overHttp && this.#transport.sessionId === undefined;
  }
}
