// Runs the stages without a transport, for `pipe.run`, `pipe.transform` and `pipe.wrapHandler`.

import type { Outcome, Tool, ToolCall, ToolResult } from "../contract/mcp.js";
import type { CallerDetails } from "../contract/middleware.js";
import { byName, type ToolsByName } from "../protocol/listing.js";
import { Catalog } from "./catalog.js";
import type { CallerChannel } from "./channel.js";
import { runCall, runResult, type ToolCallHandler } from "./compose.js";
import { RequestState, type ToolDefinitionLookup } from "./request-state.js";
import type { Stage } from "./stage.js";

/**
 * The options of `run` and `transform`. They supply what the stages would otherwise learn from a connection.
 */
export interface RunOptions extends CallerDetails {
  /** Aborts the call. The handler of `run` is not stopped, but is no longer waited for. */
  signal?: AbortSignal;
  /** The tool definitions for `context.tool()` and `context.listTools()`. Empty by default. */
  tools?: Tool[];
}

export interface DirectOptions extends RunOptions {
  /**
   * Under `wrapHandler`, the tool's work ends with its response. The SDK has also validated the arguments and
   * may have transformed them, so the tool's input schema no longer describes them and `known` finds no
   * tools.
   */
  isUnderWrapHandler?: boolean;
  channel?: CallerChannel | undefined;
}

/** Runs calls and results through the stages with no transport. */
export class DirectRunner {
  readonly stages: readonly Stage[];
  /** The index of the innermost stage that has a `listTools` hook, or -1. */
  readonly #lastListingStage: number;
  /** The lookups for calls that have no options, made once. */
  readonly #noTools: ToolDefinitionLookup;

  constructor(stages: readonly Stage[]) {
    this.stages = stages;
    this.#lastListingStage = stages.findLastIndex(({ middleware }) => middleware.listTools);
    this.#noTools = this.#definitions({});
  }

  run(call: ToolCall, handler: ToolCallHandler, options?: DirectOptions): Promise<Outcome> {
    const state = this.#state(options);
    state.channel = options?.channel;
    state.endsWithAnswer = !!options?.isUnderWrapHandler;
    const signal = options?.signal;
    const untilAborted: ToolCallHandler = (inner, attempt) => {
      const answer = handler(inner, attempt);
      return attempt || signal ? (attempt ?? state).race(answer) : answer;
    };
    if (!signal) return runCall(state, call, untilAborted);
    return runWithSignal(state, signal, () => runCall(state, call, untilAborted));
  }

  transform(result: ToolResult, options?: RunOptions & { call?: ToolCall }): Promise<Outcome> {
    const state = this.#state(options);
    const run = (): Promise<Outcome> => runResult({ state }, result, options?.call);
    return options?.signal ? runWithSignal(state, options.signal, run) : run();
  }

  #state(options: RunOptions | undefined): RequestState {
    return new RequestState(this.stages, options ?? {}, options ? this.#definitions(options) : this.#noTools);
  }

  /**
   * Builds the tool lookups from `options.tools`. A `Catalog` is needed only if an inner stage changes the
   * listing.
   */
  #definitions(options: DirectOptions): ToolDefinitionLookup {
    const { tools = [] } = options;
    const newCatalogLookup = (): ToolDefinitionLookup =>
      new Catalog(this.stages).definitions(options, async () => ({ tools }));
    let given: Promise<ToolsByName> | undefined;
    const listingFor: ToolDefinitionLookup["listingFor"] = (first, name) => {
      if (first <= this.#lastListingStage) return newCatalogLookup().listingFor(first, name);
      given ??= Promise.resolve(byName(tools));
      return given;
    };
    const known = options.isUnderWrapHandler ? async () => new Map() : listingFor;
    return { all: (first) => newCatalogLookup().all(first), listingFor, known, scopes: () => [] };
  }
}

/** Runs `work`, and aborts the request if `signal` aborts meanwhile. */
async function runWithSignal<T>(
  state: RequestState,
  signal: AbortSignal,
  work: () => Promise<T>,
): Promise<T> {
  signal.throwIfAborted();
  state.makeAbortable();
  const onAbort = (): void => state.abort(signal.reason);
  signal.addEventListener("abort", onAbort);
  try {
    return await work();
  } finally {
    signal.removeEventListener("abort", onAbort);
  }
}
