import { ignore } from "../basics/async.js";
import type { Notification, Outcome, Tool, ToolCall, ToolResult } from "../contract/mcp.js";
import type { CallerDetails } from "../contract/middleware.js";
import type { ToolsByName } from "../protocol/listing.js";
import { type ErrorFields, RpcError } from "../protocol/rpc-error.js";
import { Abortable } from "./abortable.js";
import { type Change, diff, type ExplainedChange } from "./changes.js";
import type { CallerChannel } from "./channel.js";
import { concealIn, concealPaths } from "./conceal.js";
import type { Round } from "./rounds.js";
import type { ChangeListener, Stage } from "./stage.js";

/** Looks up tool definitions, as the stages from index `first` inward list them. */
export interface ToolDefinitionLookup {
  /** Fetches a new listing, and returns all of its tools. */
  all(first: number): Promise<Tool[]>;
  /**
   * Returns the cached tools, and fetches them again only if the named tool is not among them.
   * `isAnswerReady` means that the call's result is only waiting for this lookup, so that a slow listing is
   * not waited for.
   */
  listingFor(first: number, name: string, isAnswerReady?: boolean): Promise<ToolsByName>;
  /** The tools as far as they are known without waiting for the server. */
  known(first: number, name: string): Promise<ToolsByName>;
  /**
   * An array that all requests of one group of callers on one connection share. `listingScope` keeps an
   * object for each stage in it.
   */
  scopes(): object[];
}

/** The result that a stage's output is compared with if the stage has responded without calling `next`. */
export const NO_RESULT: ToolResult = { content: [] };

/**
 * The most reasons that are reported with a change. A stage may give a different one for each of a thousand
 * blocks.
 */
const MAX_REASONS = 3;

/** One pass of a request through the stages. A request has several if a stage calls `next` more than once. */
export interface PipelinePass {
  state: RequestState;
  /** Set for the stages inside a stage that has passed a signal to `next`. */
  attempt?: Abortable;
  /**
   * The calls that outer stages have received in this pass, by stage index. Only those that are needed later
   * are kept.
   */
  calls?: Readonly<Record<number, ToolCall>>;
}

/**
 * The state of one request on its way through the stages (the pipeline's middleware) and back. Helpers in a
 * plugin's own copy of core read it too, through the context.
 */
export class RequestState extends Abortable {
  readonly stages: readonly Stage[];
  readonly caller: CallerDetails;
  readonly definitions: ToolDefinitionLookup;
  /** The tool's latest result, as `context.original` shows it. */
  original: ToolResult | undefined;
  /** Whether a stage has removed a secret from `original`. */
  isOriginalChanged = false;
  /** The error that the tool's latest run ended with, if it had no result. */
  originalError: ErrorFields | undefined;
  /** The latest outcome to come out of the inner stages, which is what `next` has given the current stage. */
  latestOutcome: Outcome = NO_RESULT;
  /** The latest error to come out of the inner stages. A later outcome clears it. */
  latestError: ErrorFields | undefined;
  /** `"maybe"` once the call has been sent to the tool, and `"yes"` once a complete result has come back. */
  toolRan: "no" | "maybe" | "yes" = "no";
  /**
   * How many runs of the tool for this call have had no response. An aborted run counts, since a tool may
   * ignore the abort.
   */
  unansweredRuns = 0;
  /**
   * The call as each stage received it. It is recorded only on a connection, for the call's notifications and
   * its task's result.
   */
  calls: ToolCall[] | undefined;
  /** The changes that stages have made to the result. They are recorded only after `watchChanges`. */
  changes: ExplainedChange[] | undefined;
  /** Set once the response has left the outermost stage. */
  isAnswered = false;
  /**
   * Set while the inner stages keep running after an early response (see `background.ts`). It resolves when
   * they finish.
   */
  background: Promise<void> | undefined;
  /** Whether all work has to end with the response, as on a stateless HTTP server and under `wrapHandler`. */
  endsWithAnswer = false;
  /** Set once a stage has read who the caller is. The response may then be specific to that caller. */
  dependsOnCaller = false;
  /**
   * The `batch` of the entries that this request stores. It is an empty object, so that a store which holds
   * on to it keeps nothing else in memory.
   */
  readonly batch = {};
  /** Set if notifications and requests can be sent to the caller during the call. */
  channel: CallerChannel | undefined;
  /** Sends a stage's notification outward from the stage at `index`. Set where the caller has asked for progress. */
  notifyFrom: ((index: number, notification: Notification) => void) | undefined;
  /** Set if questions to the user are asked with `input_required` (see `rounds.ts`). */
  round: Round | undefined;
  /** The connection that the request came by, if any. Only its identity is used. */
  connection: object | undefined;
  /** Set if the server may check a tool's OAuth scopes by the tool's name. */
  mustKeepName: ((name: string) => boolean) | undefined;

  #innerErrors: unknown[] | undefined;
  /** The reasons that each stage has given to `explain`. */
  #reasons: Map<Stage, Set<string>> | undefined;

  constructor(stages: readonly Stage[], caller: CallerDetails, definitions: ToolDefinitionLookup) {
    super();
    this.stages = stages;
    this.caller = caller;
    this.definitions = definitions;
  }

  /** Returns the caller, and records that the response may now depend on who that is. */
  get callerForAnswer(): CallerDetails {
    this.dependsOnCaller = true;
    return this.caller;
  }

  /** Whether the request is over; `next` rejects from then on. */
  get ended(): boolean {
    return (this.isAnswered && !this.background) || this.aborted !== undefined;
  }

  /** The rejected promise that `next` returns once the request has ended. */
  refuse(): Promise<never> {
    const reason = this.aborted ? this.aborted.reason : new Error("The request has already been answered");
    const refusal = Promise.reject(this.markAsInnerError(reason));
    refusal.catch(ignore);
    return refusal;
  }

  /**
   * Records that an error came from the handler or the transport, so that a stage which rethrows it is not
   * blamed. Returns the error.
   */
  markAsInnerError(error: unknown): unknown {
    this.#innerErrors ??= [];
    this.#innerErrors.push(error);
    return error;
  }

  /**
   * Whether an error that a stage has thrown goes to the caller unchanged, and doesn't count as the stage's
   * failure.
   */
  letsThrough(error: unknown): boolean {
    return error instanceof RpcError || this.aborted !== undefined || !!this.#innerErrors?.includes(error);
  }

  explain(stage: Stage | undefined, reason: string): void {
    if (!this.changes || !stage) return;
    this.#reasons ??= new Map();
    this.#reasons.set(stage, (this.#reasons.get(stage) ?? new Set<string>()).add(reason));
  }

  /** Reports how a stage has changed a result, if anyone is listening. */
  reportChanges(stage: Stage, before: Outcome, after: Outcome, tool: string): void {
    if (stage.watchesResults || (this.changes && before !== after))
      this.report(stage, "onChange", diff(before, after), tool);
  }

  /**
   * Reports that a stage has changed an error, thrown one of its own, or returned a result in place of one.
   */
  reportErrorChanges(stage: Stage, error: ErrorFields | undefined, tool: string): void {
    const before = this.latestError;
    if (before === error) return;
    this.latestError = error;
    if (stage.watchesResults || this.changes)
      this.report(stage, "onChange", diff({ error: before }, { error }), tool);
  }

  /**
   * Passes changes to the stage's listeners and to `watchChanges`, with secrets removed from their paths and
   * reasons.
   */
  report(stage: Stage, listener: ChangeListener, changes: Change[], tool?: string): void {
    const { requestId, sessionId } = this.caller;
    const reasons = this.#reasons?.get(stage);
    const why = reasons && { reason: concealIn(this.stages, [...reasons].slice(0, MAX_REASONS).join("; ")) };
    for (const found of concealPaths(this.stages, changes)) {
      const change = { ...found, middleware: stage.middleware.name };
      if (listener === "onChange") this.changes?.push(why ? { ...change, ...why } : change);
      stage.notifyListeners(listener, {
        ...change,
        ...(tool && { tool }),
        ...(requestId !== undefined && { requestId }),
        ...(sessionId !== undefined && { sessionId }),
      });
    }
  }
}
