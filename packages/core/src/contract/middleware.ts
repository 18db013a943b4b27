// This folder has the types and keys that all middleware agree on, so that no middleware package has to
// import another. This file defines a middleware, its hooks and the context that they receive.
// A stage is a middleware in a pipeline. Stages nest: a call passes inward, from the first stage to the tool,
// and its result passes back outward. The "inner side" is whatever lies past the last stage: a handler or a
// server.

import type {
  AuthInfo,
  ElicitParams,
  ElicitResult,
  Incomplete,
  ListToolsParams,
  ListToolsResult,
  Notification,
  Outcome,
  Progress,
  ReadResourceParams,
  ReadResourceResult,
  Tool,
  ToolCall,
  ToolResult,
} from "./mcp.js";

export type Awaitable<T> = T | Promise<T>;

/**
 * The phases, outermost first. A phase says where in a pipeline a middleware belongs, and `inOrder` sorts by
 * it.
 */
export const PHASES = [
  // Logs and telemetry, which record what the inner stages do and the size that is finally sent.
  "observe",
  // Stages that put back the `_meta` or annotations that inner stages lose.
  "restore",
  // Limits on size and time, which have to count all that inner stages add and all the time that they take.
  "fit",
  // `metaTools`, which hides tools behind `call_tool`. Inner stages see the hidden tool's name and result.
  "gateway",
  // `toolFilter`. Here it sees the server's own names, and a gateway can't find the tools that it hides.
  "filter",
  // Rate limits, which here count a call once, and count neither its retries nor `read_result`.
  "limit",
  // `structuredMerger`, which should merge only what the inner stages have left.
  "merge",
  // The default: stages that withhold or change blocks or arguments.
  "shape",
  // `documentText`, which has to see a file before `mediaGate` withholds it.
  "read",
  // `unwrapEnvelope`, so that outer stages see the result and not a gateway's JSON text of it.
  "unwrap",
  // `redact`, so that no outer stage sees a secret.
  "conceal",
  // `retry` and `timeout`, so that no other stage sees a failed attempt.
  "attempt",
  // `repair`, so that all other stages get a valid result.
  "repair",
] as const;

export type Phase = (typeof PHASES)[number];

export interface NextOptions {
  /**
   * Aborts this attempt, but not the whole call. `next` then rejects with the signal's reason, the inner
   * stages see their `context.signal` abort, and the request is cancelled at the server.
   */
  signal?: AbortSignal;
}

/**
 * Passes a call on to the inner stages and the tool. The outcome may be `input_required`, a task handle or
 * malformed, so test it with `isComplete`. Rejects with an `RpcError` if the server responds with an error,
 * and with the signal's reason if the call is aborted.
 */
export type Next = (call: ToolCall, options?: NextOptions) => Promise<Outcome>;

/**
 * A name and any of five hooks. A hook never mutates its input, returns that same object when it has nothing
 * to do, and passes on the fields and block types that it doesn't know.
 *
 * If a hook throws an `RpcError`, the caller gets that error. Any other error goes to `onError`. The caller
 * then gets an `isError` result from `result` and `callTool`, or error -32603 from `listTools` and
 * `readResource`.
 */
export interface Middleware {
  /** Names the stage in changes and errors. */
  name: string;
  /** Where `inOrder` and the proxy put the stage. `"shape"` by default. */
  phase?: Phase;
  /**
   * Set it to `true` if the stage keeps results, in a store or a cache. Secrets are then removed before the
   * stage sees a result, wherever `redact` is in the pipeline.
   */
  stores?: boolean;
  /**
   * Changes a complete result on its way out, after this stage's own `callTool`. It also sees a task's final
   * result, each time that is fetched.
   */
  result?(result: ToolResult, context: Context): Awaitable<ToolResult>;
  /**
   * Wraps a call. It may change the call, return a result without running the tool, or call `next` more than
   * once. If it returns while `next` is pending, the inner call is cancelled. Under `wrapHandler`, and from
   * an HTTP client of protocol version 2026-07-28, cancelling it takes `next(call, { signal })`.
   */
  callTool?(call: ToolCall, next: Next, context: Context): Awaitable<Outcome>;
  /** Wraps the request for one page of `tools/list`. */
  listTools?(
    params: ListToolsParams,
    next: (params: ListToolsParams) => Promise<ListToolsResult>,
    context: RequestContext,
  ): Awaitable<ListToolsResult>;
  /** Wraps `resources/read`, also on a server that has no resources. */
  readResource?(
    params: ReadResourceParams,
    next: (params: ReadResourceParams) => Promise<ReadResourceResult | Incomplete>,
    context: RequestContext,
  ): Awaitable<ReadResourceResult | Incomplete>;
  /**
   * Set it to `false` if the `readResource` hook only changes the server's responses. By default, a stage
   * with that hook makes the server declare the `resources` capability.
   */
  servesResources?: boolean;
  /**
   * Sees progress and log messages on their way to the caller. Return the notification to send, `null` to
   * send none, or nothing to send it unchanged. If the hook throws, none is sent.
   */
  // biome-ignore lint/suspicious/noConfusingVoidType: a hook that only listens has no return statement
  notify?(notification: Notification, context: Context): Awaitable<Notification | null | void>;
  /**
   * For a stage that removes secrets: removes them from any JSON value. It is given the data that no hook
   * sees: the paths of changes, a task's status and error, the text of prompts and of requests to the client,
   * and whatever other stages log or add. A log passes a call's arguments and outcome in one array, so that a
   * secret from the arguments can be found in the outcome.
   */
  conceal?(value: unknown): unknown;
}

/** Where the pipeline runs and who is calling, as far as that is known. */
export interface CallerDetails {
  /** Whether the pipeline is on the server's or the client's end of the connection. */
  readonly side?: "server" | "client" | undefined;
  readonly protocolVersion?: string | undefined;
  /**
   * The client's name and version. A stateless server doesn't learn them before protocol version 2026-07-28.
   */
  readonly clientInfo?: { name: string; version: string } | undefined;
  /** On a client: the name and version that the server has reported. */
  readonly serverInfo?: { name: string; version: string } | undefined;
  /** The capabilities that the client has declared. */
  readonly clientCapabilities?: Record<string, unknown> | undefined;
  readonly authInfo?: AuthInfo | undefined;
  /** The id of the HTTP session, where there is one. */
  readonly sessionId?: string | undefined;
  /** The JSON-RPC id of the caller's request. */
  readonly requestId?: string | number | undefined;
  /** On a server: the headers of the HTTP request, with their names in lower case. */
  readonly headers?: Readonly<Record<string, string>> | undefined;
}

/** The context that every hook receives. */
export interface RequestContext extends CallerDetails {
  /** A key for a `Map`, which two requests share only if they come from one caller. It may hold a token, so don't log it. */
  readonly callerKey?: unknown;
  /** Aborts when the request is cancelled, its connection closes, or an outer stage aborts the attempt. */
  readonly signal: AbortSignal;
  /** Fetches all pages of tools anew, and returns the tools as the stages inside this one list them. */
  listTools(): Promise<Tool[]>;
  /**
   * Passes an error to the pipeline's `onError`. Use it for a failure that the stage has handled, and whose
   * cause the other end of the connection should not see.
   */
  reportError(error: unknown): void;
}

/** The context of the `result`, `callTool` and `notify` hooks. */
export interface Context extends RequestContext {
  /**
   * The call as this stage received it. Its name is empty if the call is unknown, as for a notification that
   * can't be tied to a call, or the result of a task that another process has started.
   */
  readonly call: ToolCall;
  /** The tool's latest result, before any stage has changed it, except that secrets are removed. */
  readonly original?: ToolResult | undefined;
  /**
   * Whether the tool has received this call and has not responded, as after a cancellation or an attempt's
   * timeout.
   */
  readonly toolMayBeRunning?: boolean;
  /**
   * Returns the definition of the called tool, or of the named one, as the stages inside this one list it. If
   * the tool has not been listed yet, it sends `tools/list`, and returns `undefined` if that fails or takes
   * over 15 seconds. Once the tool has responded, it waits at most a quarter of a second, and then uses the
   * previous listing. A stateless HTTP server has no previous listing, and always waits.
   */
  tool(name?: string): Promise<Tool | undefined>;
  /**
   * Asks the user a question, on any protocol version. It rejects if nobody can be asked: the client has not
   * declared `elicitation`, or a server before 2026-07-28 has no sessions or responds in plain JSON. Unless
   * the stage catches that, the call ends in an error result.
   *
   * From 2026-07-28 a question ends the request, and the client repeats the call with the answer. The hook
   * then runs again from its start, and this time gets the answer. Keep times and random values out of the
   * question, or it is asked again and again. A client can make up an answer, so this is not authentication.
   */
  elicit(question: ElicitParams): Promise<ElicitResult>;
  /**
   * Sends the caller a progress notification, if it has asked for them. If the tool reports progress too, a
   * value is raised just enough to keep the sequence increasing.
   */
  progress(progress: Progress): void;
}
