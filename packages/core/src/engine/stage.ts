import { orElse } from "../basics/async.js";
import type { Outcome } from "../contract/mcp.js";
import type { Middleware, Phase, RequestContext } from "../contract/middleware.js";
import type { MiddlewareWithInternalHooks } from "../contract/reader.js";
import { type Change, snapshotOf } from "./changes.js";

/** The middleware that an error came from, and the tool that was being called, if any. */
export interface ErrorSource {
  middleware: string;
  tool?: string;
}

export interface PipelineOptions {
  /** The phase by which `inOrder` sorts this pipeline, as one unit. `"shape"` by default. */
  phase?: Phase;
  /**
   * Returns the name of the user who is calling, or `undefined` if that is not known. Stores, rate limits and
   * `metaForwarder` keep callers apart by this name, and otherwise by `authInfo`. Give it if your server
   * signs users in but sets no `authInfo`. Without it, a user loses their stored results when their token
   * changes. It also applies to an enclosing pipeline that has no `callerOf`.
   */
  callerOf?(context: RequestContext): string | undefined;
  /**
   * Called once for each change that a stage makes to a result or an error. With no listener, nothing is
   * compared.
   */
  onChange?(change: Change): void;
  /** Like `onChange`, for changes to a call on its way in. The paths point into the call's params. */
  onCallChange?(change: Change): void;
  /**
   * Like `onChange`, for changes to a page of tools that the caller has requested. The paths point into that
   * page.
   */
  onListingChange?(change: Change): void;
  /**
   * Receives the errors that stages throw or report, which the other end of the connection never sees. By
   * default they go to stderr.
   */
  onError?(error: unknown, source: ErrorSource): void;
}

export type ChangeListener = "onChange" | "onCallChange" | "onListingChange";

/** A middleware in a pipeline, together with the listeners of all the pipelines that contain it. */
export class Stage {
  readonly middleware: MiddlewareWithInternalHooks;
  /** The options of the pipelines that contain this stage, innermost first. */
  readonly listeners: readonly PipelineOptions[];
  /** Whether any listener wants this stage's changes to results, to calls and to listings. */
  readonly watchesResults: boolean;
  readonly watchesCalls: boolean;
  readonly watchesListings: boolean;
  /** The `callerOf` of the nearest pipeline around this stage that has one. */
  readonly callerOf: PipelineOptions["callerOf"];
  /** If this stage is the repeat of a redacting stage (see `conceal.ts`), the index of the original. */
  readonly repeats: number | undefined;
  /** Whether this stage has such a repeat further in. */
  isRepeated = false;

  constructor(middleware: Middleware, listeners: readonly PipelineOptions[], repeats?: number) {
    this.repeats = repeats;
    this.middleware = middleware;
    this.listeners = listeners;
    this.callerOf = listeners.find(({ callerOf }) => callerOf)?.callerOf;
    this.watchesResults = listeners.some(({ onChange }) => onChange);
    this.watchesCalls = listeners.some(({ onCallChange }) => onCallChange);
    this.watchesListings = listeners.some(({ onListingChange }) => onListingChange);
  }

  /** Copies an outcome for comparison with the stage's output, but only if a listener wants the changes. */
  snapshot(outcome: Outcome): Outcome {
    return this.watchesResults ? snapshotOf(outcome) : outcome;
  }

  /**
   * Passes a change to each listener. A listener's error is only reported, so that it can't cost the caller a
   * result.
   */
  notifyListeners(listener: ChangeListener, change: Change): void {
    const onFailure = (error: unknown): void => this.reportError(error, change.tool);
    for (const { [listener]: hear } of this.listeners) if (hear) orElse(() => hear({ ...change }), onFailure);
  }

  reportError(error: unknown, tool?: string): void {
    const source: ErrorSource = { middleware: this.middleware.name, ...(tool && { tool }) };
    const log = (cause: unknown): void => console.error("toolpipe: error in %s:", source.middleware, cause);
    const listening = this.listeners.filter(({ onError }) => onError);
    if (listening.length === 0) log(error);
    for (const { onError } of listening) orElse(() => onError?.(error, source), log);
  }
}
