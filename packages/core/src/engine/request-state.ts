import { ignore } from "../basics/async.js";
import type { Notification, Outcome, Tool, ToolCall, ToolResult } from "../contract/mcp.js";
import type { Caller } from "../contract/middleware.js";
import type { ToolsByName } from "../protocol/listing.js";
import { type ErrorFields, RpcError } from "../protocol/rpc-error.js";
import { Abortable } from "./abortable.js";
import { type Change, diff, type ExplainedChange } from "./changes.js";
import type { CallerChannel } from "./channel.js";
import { concealIn, concealPaths } from "./conceal.js";
import type { Round } from "./rounds.js";
import type { ChangeListener, Stage } from "./stage.js";

/** Tool definitions as the stages from index `first` inward list them. */
export interface Definitions {
  all(first: number): Promise<Tool[]>;
  /**
   * The tools, which are asked for again only if the named one is not among them. With `isAnswerReady`, the caller is
   * waiting for nothing else, and a slow listing is not waited for.
   */
  listingFor(first: number, name: string, isAnswerReady?: boolean): Promise<ToolsByName>;
  /** The tools as far as they are known without waiting for the inner side. */
  known(first: number, name: string): Promise<ToolsByName>;
  /** The same array for all requests of one caller on one connection, with room for an object for each stage. */
  scopes(): object[];
}

/** What a stage that answers by itself is compared with. */
export const NO_RESULT: ToolResult = { content: [] };

/** A stage may have another reason for each of a thousand blocks. */
const MAX_REASONS = 3;

/** A request as the stages of one attempt run it. */
export interface Run {
  state: RequestState;
  /** Set inside a stage that has given `next` a signal. */
  attempt?: Abortable;
  /** The calls that stages further out have received on this way to the tool, by their index, where those are needed. */
  calls?: Readonly<Record<number, ToolCall>>;
}

/** The state of one request on its way through the stages and back. */
export class RequestState extends Abortable {
  readonly stages: readonly Stage[];
  readonly caller: Caller;
  readonly definitions: Definitions;
  original: ToolResult | undefined;
  /** Whether a stage has taken something out of `original`. */
  isOriginalChanged = false;
  /** The error with which the tool's latest run has ended, in place of a result. */
  originalError: ErrorFields | undefined;
  /** The outcome that has last left a layer, which is what `next` has given the stage outside it. */
  latest: Outcome = NO_RESULT;
  /** The error that has last left a layer, unless an outcome has since. */
  latestError: ErrorFields | undefined;
  toolRan: "no" | "maybe" | "yes" = "no";
  /** How often the tool has been given this call and has not answered. An aborted run counts, since a tool may ignore that. */
  unansweredRuns = 0;
  /** The call as each stage received it, kept on a connection for its notifications and its task's result. */
  calls: ToolCall[] | undefined;
  /** The changes that stages have made to the result, kept once a stage has asked for them. */
  changes: ExplainedChange[] | undefined;
  /** Set once the caller has its answer. */
  isAnswered = false;
  /** The work that goes on inside a stage that has answered already. The promise resolves when that work is done. */
  background: Promise<void> | undefined;
  /** Whether all work has to end with the answer, as on a connection for one request, and in one tool's callback. */
  endsWithAnswer = false;
  /** Set once a stage has asked who the caller is, after which its answer may be for that caller alone. */
  dependsOnCaller = false;
  /** Stands for the entries that this request stores. It is empty, so that a store which keeps it keeps nothing else. */
  readonly batch = {};
  /** Set for a call whose caller can be reached before it is answered. */
  channel: CallerChannel | undefined;
  /** Sends a stage's notification outward from the stage at `index`. Set where the caller has asked for progress. */
  notifyFrom: ((index: number, notification: Notification) => void) | undefined;
  /** Set for a call whose questions are asked in rounds. */
  round: Round | undefined;
  /** Stands for the connection that the request came by, where there is one. */
  connection: object | undefined;
  /** Set where the server may check a tool's scopes by its name. */
  mustKeepName: ((name: string) => boolean) | undefined;

  #innerErrors: unknown[] | undefined;
  /** What each stage has said of the changes that it is making. */
  #reasons: Map<Stage, Set<string>> | undefined;

  constructor(stages: readonly Stage[], caller: Caller, definitions: Definitions) {
    super();
    this.stages = stages;
    this.caller = caller;
    this.definitions = definitions;
  }

  /** The caller, for a stage that asks who it is. The answer may then be for that caller alone. */
  get callerForAnswer(): Caller {
    this.dependsOnCaller = true;
    return this.caller;
  }

  /** Whether the request is over; `next` rejects from then on. */
  get ended(): boolean {
    return (this.isAnswered && !this.background) || this.aborted !== undefined;
  }

  /** What `next` gives once the request has ended. */
  refuse(): Promise<never> {
    const reason = this.aborted ? this.aborted.reason : new Error("The request has already been answered");
    const refusal = Promise.reject(this.fromInside(reason));
    refusal.catch(ignore);
    return refusal;
  }

  /** Marks an error as the handler's or the transport's, so that no stage is blamed for it. */
  fromInside(error: unknown): unknown {
    this.#innerErrors ??= [];
    this.#innerErrors.push(error);
    return error;
  }

  /** Whether an error that a stage threw goes to the caller as it is. */
  letsThrough(error: unknown): boolean {
    return error instanceof RpcError || this.aborted !== undefined || !!this.#innerErrors?.includes(error);
  }

  explain(stage: Stage | undefined, reason: string): void {
    if (!this.changes || !stage) return;
    this.#reasons ??= new Map();
    this.#reasons.set(stage, (this.#reasons.get(stage) ?? new Set<string>()).add(reason));
  }

  /** Tells those who want to know what a stage has made of a result. */
  reportChanges(stage: Stage, before: Outcome, after: Outcome, tool: string): void {
    if (stage.watchesResults || (this.changes && before !== after))
      this.report(stage, "onChange", diff(before, after), tool);
  }

  /** Tells those who want to know that a stage has changed an error, given one of its own, or answered in place of one. */
  reportErrorChanges(stage: Stage, error: ErrorFields | undefined, tool: string): void {
    const before = this.latestError;
    if (before === error) return;
    this.latestError = error;
    if (stage.watchesResults || this.changes)
      this.report(stage, "onChange", diff({ error: before }, { error }), tool);
  }

  report(stage: Stage, listener: ChangeListener, changes: Change[], tool?: string): void {
    const { requestId, sessionId } = this.caller;
    const reasons = this.#reasons?.get(stage);
    const why = reasons && { reason: concealIn(this.stages, [...reasons].slice(0, MAX_REASONS).join("; ")) };
    for (const found of concealPaths(this.stages, changes)) {
      const change = { ...found, middleware: stage.middleware.name };
      if (listener === "onChange") this.changes?.push(why ? { ...change, ...why } : change);
      stage.tell(listener, {
        ...change,
        ...(tool && { tool }),
        ...(requestId !== undefined && { requestId }),
        ...(sessionId !== undefined && { sessionId }),
      });
    }
  }
}
