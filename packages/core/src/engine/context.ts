// The `context` that hooks receive, and the helper functions that reach the request's state through it.

import { STAGE, STATE } from "../contract/marks.js";
import type { Tool, ToolCall, ToolResult } from "../contract/mcp.js";
import type { Context, RequestContext } from "../contract/middleware.js";
import type { MiddlewareWithInternalHooks } from "../contract/reader.js";
import { byName, type ToolsByName } from "../protocol/listing.js";
import type { ErrorFields } from "../protocol/rpc-error.js";
import { type WidgetUse, widgetUseIn } from "../protocol/widgets.js";
import { callerKeyOf } from "./caller.js";
import type { ExplainedChange } from "./changes.js";
import { concealIn } from "./conceal.js";
import { elicit } from "./elicit.js";
import { sendProgress } from "./progress.js";
import type { PipelinePass, RequestState } from "./request-state.js";
import type { Stage } from "./stage.js";

/** The call in a context where there is no call, or where the call is no longer known. */
export const UNKNOWN_CALL: ToolCall = Object.freeze({ name: "" });

/**
 * The request as one stage sees it. Its members are getters, so that they cost nothing until they are read,
 * and so that its functions still work when they are destructured.
 */
export class StageContext implements Context {
  readonly call: ToolCall;
  readonly #run: PipelinePass;
  readonly #index: number;

  constructor(run: PipelinePass, index: number, call: ToolCall) {
    const repeats = run.state.stages[index]?.repeats;
    // A redacting stage that is repeated further in gets the call and the listing of its first position,
    // whatever the stages in between have changed.
    this.call = repeats === undefined ? call : (run.calls?.[repeats] ?? call);
    this.#run = run;
    this.#index = index;
  }

  get [STATE](): RequestState {
    return this.#run.state;
  }

  get [STAGE](): Stage {
    return this[STATE].stages[this.#index] as Stage;
  }

  get original(): Context["original"] {
    return this[STATE].original;
  }

  get toolMayBeRunning(): boolean {
    return this[STATE].unansweredRuns > 0;
  }

  get side(): Context["side"] {
    return this[STATE].caller.side;
  }

  get protocolVersion(): Context["protocolVersion"] {
    return this[STATE].caller.protocolVersion;
  }

  get serverInfo(): Context["serverInfo"] {
    return this[STATE].caller.serverInfo;
  }

  get sessionId(): Context["sessionId"] {
    return this[STATE].caller.sessionId;
  }

  get requestId(): Context["requestId"] {
    return this[STATE].caller.requestId;
  }

  get clientInfo(): Context["clientInfo"] {
    return this[STATE].callerForAnswer.clientInfo;
  }

  get clientCapabilities(): Context["clientCapabilities"] {
    return this[STATE].callerForAnswer.clientCapabilities;
  }

  get authInfo(): Context["authInfo"] {
    return this[STATE].callerForAnswer.authInfo;
  }

  get headers(): Context["headers"] {
    return this[STATE].callerForAnswer.headers;
  }

  get callerKey(): unknown {
    return callerKeyOf(this, this[STATE]);
  }

  get signal(): Context["signal"] {
    return (this.#run.attempt ?? this[STATE]).signal;
  }

  get reportError(): Context["reportError"] {
    return (error) => this[STAGE].reportError(error, this.call.name);
  }

  get tool(): Context["tool"] {
    return (name = this.call.name) =>
      listingFor(this, name).then(
        (tools) => tools?.get(name),
        () => undefined,
      );
  }

  get elicit(): Context["elicit"] {
    return (question) => elicit(this[STATE], this[STAGE].middleware.name, this, question);
  }

  get progress(): Context["progress"] {
    return (progress) => sendProgress(this[STATE], this.#index, progress);
  }

  get listTools(): Context["listTools"] {
    const { state, inner } = internalsOf(this) as Required<ContextInternals>;
    return () =>
      state.definitions.all(inner).catch((cause: unknown) => {
        // Once the tool may have run, passing on the JSON-RPC error would suggest that it had not. A plain
        // error makes the stage fail, with a result that says whether the tool ran.
        if (state.toolRan !== "no") throw new Error("The tools could not be listed", { cause });
        throw state.markAsInnerError(cause);
      });
  }
}

/**
 * The engine's objects behind a context. A context that no pipeline has made, as in a unit test of a hook,
 * has no state and no stage.
 */
interface ContextInternals {
  state?: RequestState;
  stage?: Stage;
  /** The index of the first stage whose listing this stage sees. */
  inner: number;
}

export function internalsOf(context: RequestContext | undefined): ContextInternals {
  const { [STATE]: state, [STAGE]: stage } = (context ?? {}) as Partial<StageContext>;
  return { state, stage, inner: (stage?.repeats ?? state?.stages.indexOf(stage as Stage) ?? 0) + 1 };
}

/**
 * The tools by name, as the stages inside this one list them; `undefined` if the listing fails. It sends
 * `tools/list` only if the called tool is not in the cache and has not been looked for before.
 */
export function listedTools(context: Context): Promise<ToolsByName | undefined> {
  return listingFor(context, context.call.name).catch(() => undefined);
}

/**
 * Looks up the listing that should have the named tool. Callers catch a failure, since a missing definition
 * must not cost the result.
 */
function listingFor(context: Context, name: string): Promise<ToolsByName | undefined> {
  if (!name) return Promise.resolve(undefined);
  const { state, inner } = internalsOf(context);
  return (
    state?.definitions.listingFor(inner, name, state.toolRan === "yes") ?? context.listTools().then(byName)
  );
}

// The functions below let a stage read or update its request's state, beyond the members of its context.

/**
 * The tools by name, as far as they have been listed since the server last changed them. Use it in a call
 * that must not wait for `tools/list`.
 */
export function knownTools(context: Context): Promise<ReadonlyMap<string, Tool> | undefined> {
  const { state, inner } = internalsOf(context);
  return state?.definitions.known(inner, context.call.name).catch(() => undefined) ?? listedTools(context);
}

/**
 * An object that is unique to this stage, this group of callers and this connection. A stage uses it as a
 * key, to remember what it has listed on earlier pages.
 */
export function listingScope(context: RequestContext): object {
  const { state, inner } = internalsOf(context);
  const scopes = state?.definitions.scopes() ?? [];
  scopes[inner] ??= {};
  return scopes[inner];
}

/**
 * Who would read the called tool's result on a host that renders widgets (MCP Apps UIs): the `"app"` alone,
 * or the model and the tool's own `"widget"` or a `"sibling"` tool's. `undefined` means the model alone.
 */
export async function widgetUse(context: Context): Promise<WidgetUse> {
  const tools = await listedTools(context);
  return tools && widgetUseIn(tools, context.call.name);
}

/**
 * Whether a stage that renames tools has to leave this one alone, because the server checks the tool's OAuth
 * scopes only when it is called by that name. If so, a warning is printed once.
 */
export function mustKeepName(context: RequestContext, name: string): boolean {
  return !!internalsOf(context).state?.mustKeepName?.(name);
}

/**
 * All middleware of this request's pipeline, for a stage that searches them for one of toolpipe's own hooks.
 */
export function middlewareOfPipeline(context: RequestContext): MiddlewareWithInternalHooks[] {
  return internalsOf(context).state?.stages.map(({ middleware }) => middleware) ?? [];
}

/**
 * Starts recording the changes that stages make to this call's result. The returned function gives the
 * changes so far, each with its `reason`.
 */
export function watchChanges(context: Context): () => ExplainedChange[] {
  const { state } = internalsOf(context);
  const changes = state?.changes ?? [];
  if (state) state.changes = changes;
  return () => [...changes];
}

/**
 * Records why this stage is changing the result, for logs and recordings. The reason must not contain any of
 * the result's data.
 */
export function explain(context: RequestContext, reason: string): void {
  const { state, stage } = internalsOf(context);
  state?.explain(stage, reason);
}

/**
 * Returns a value without the secrets that the pipeline's `redact` finds in it. Use it on a value that a
 * stage logs, or adds from outside the result.
 */
export function concealed<T>(context: RequestContext, value: T): T {
  return concealIn(internalsOf(context).state?.stages ?? [], value);
}

/** Whether any stage of the pipeline removes secrets. */
export function concealsSecrets(context: RequestContext): boolean {
  return !!internalsOf(context).state?.stages.some(({ middleware }) => middleware.conceal);
}

/**
 * Replaces `context.original` for the outer stages, so that none of them restores a secret that this stage
 * has removed.
 */
export function replaceOriginal(context: Context, original: ToolResult): void {
  const { state } = internalsOf(context);
  if (!state || original === state.original) return;
  state.original = original;
  state.isOriginalChanged = true;
}

/** The tool's own result; `undefined` if it is not known, or if a stage has removed a secret from it. */
export function resultAsSent(context: RequestContext): ToolResult | undefined {
  const { state } = internalsOf(context);
  return state?.isOriginalChanged ? undefined : state?.original;
}

/**
 * Whether the tool was called, and the error that it ended with, if any. This is for a stage that has no
 * result to look at.
 */
export function toolRunOf(context: RequestContext): { wasCalled: boolean; error: ErrorFields | undefined } {
  const { state } = internalsOf(context);
  return { wasCalled: state?.toolRan !== "no", error: state?.originalError };
}

/**
 * The abort's reason, once a caller on a connection has cancelled or disconnected, so that no response will
 * reach it. Unlike reading `signal`, this creates no `AbortController`.
 */
export function callerAbortOf(context: RequestContext): { reason: unknown } | undefined {
  const { state } = internalsOf(context);
  return state?.connection && state.aborted;
}
