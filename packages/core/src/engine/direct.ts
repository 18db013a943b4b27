import type { Outcome, Tool, ToolCall, ToolResult } from "../contract/mcp.js";
import type { Caller } from "../contract/middleware.js";
import { byName, type ToolsByName } from "../protocol/listing.js";
import { Catalog } from "./catalog.js";
import type { CallerChannel } from "./channel.js";
import { type Handler, runCall, runResult } from "./compose.js";
import { type Definitions, RequestState } from "./request-state.js";
import type { Stage } from "./stage.js";

/** What a transport would tell the stages, for calls that come by none. */
export interface RunOptions extends Caller {
  signal?: AbortSignal;
  /** What `context.tool()` and `context.listTools()` draw on. */
  tools?: Tool[];
}

export interface DirectOptions extends RunOptions {
  /** Set where an SDK has checked the arguments, and may have transformed them, so that no schema holds for them. */
  areParsed?: boolean;
  channel?: CallerChannel | undefined;
}

/** Runs calls and results through the stages with no transport. */
export class Direct {
  readonly stages: readonly Stage[];
  /** The index of the innermost stage that changes the listing. */
  readonly #lastListing: number;
  readonly #noTools: Definitions;

  constructor(stages: readonly Stage[]) {
    this.stages = stages;
    this.#lastListing = stages.findLastIndex(({ middleware }) => middleware.listTools);
    this.#noTools = this.#definitions({});
  }

  run(call: ToolCall, handler: Handler, options?: DirectOptions): Promise<Outcome> {
    const state = this.#state(options);
    state.channel = options?.channel;
    state.endsWithAnswer = !!options?.areParsed;
    const signal = options?.signal;
    const untilAborted: Handler = (inner, attempt) => {
      const answer = handler(inner, attempt);
      return attempt || signal ? (attempt ?? state).race(answer) : answer;
    };
    if (!signal) return runCall(state, call, untilAborted);
    return abortable(state, signal, () => runCall(state, call, untilAborted));
  }

  transform(result: ToolResult, options?: RunOptions & { call?: ToolCall }): Promise<Outcome> {
    const state = this.#state(options);
    const run = (): Promise<Outcome> => runResult({ state }, result, options?.call);
    return options?.signal ? abortable(state, options.signal, run) : run();
  }

  #state(options: RunOptions | undefined): RequestState {
    return new RequestState(this.stages, options ?? {}, options ? this.#definitions(options) : this.#noTools);
  }

  #definitions(options: DirectOptions): Definitions {
    const { tools = [] } = options;
    const open = (): Definitions => new Catalog(this.stages).definitions(options, async () => ({ tools }));
    let given: Promise<ToolsByName> | undefined;
    const listingFor: Definitions["listingFor"] = (first, name) => {
      if (first <= this.#lastListing) return open().listingFor(first, name);
      given ??= Promise.resolve(byName(tools));
      return given;
    };
    const known = options.areParsed ? async () => new Map() : listingFor;
    return { all: (first) => open().all(first), listingFor, known, scopes: () => [] };
  }
}

/** Ties the request to a signal for as long as `work` runs. */
async function abortable<T>(state: RequestState, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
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
