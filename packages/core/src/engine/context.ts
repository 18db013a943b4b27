import { STAGE, STATE } from "../contract/marks.js";
import type { Tool, ToolCall, ToolResult } from "../contract/mcp.js";
import type { Context, RequestContext } from "../contract/middleware.js";
import type { OwnMiddleware } from "../contract/reader.js";
import { byName, type ToolsByName } from "../protocol/listing.js";
import type { ErrorFields } from "../protocol/rpc-error.js";
import { type WidgetUse, widgetUseIn } from "../protocol/widgets.js";
import { callerKeyOf } from "./caller.js";
import type { ExplainedChange } from "./changes.js";
import { concealIn } from "./conceal.js";
import { elicit } from "./elicit.js";
import { sendProgress } from "./progress.js";
import type { RequestState, Run } from "./request-state.js";
import type { Stage } from "./stage.js";

/** Stands in where there is no call, or where it is no longer known. */
export const UNKNOWN_CALL: ToolCall = Object.freeze({ name: "" });

/**
 * The request as one stage sees it. Its members are getters, so that they cost nothing until they are read
 * and the functions still work when they are destructured.
 */
export class StageContext implements Context {
  readonly call: ToolCall;
  readonly #run: Run;
  readonly #index: number;

  constructor(run: Run, index: number, call: ToolCall) {
    const repeats = run.state.stages[index]?.repeats;
    // The second run of a stage has that stage's call and listing, whatever the stages between have made of them.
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
    const { state, inner } = placeOf(this) as Required<Place>;
    return () =>
      state.definitions.all(inner).catch((cause: unknown) => {
        // Once the tool has run, a protocol error would look as if it never had.
        if (state.toolRan !== "no") throw new Error("The tools could not be listed", { cause });
        throw state.fromInside(cause);
      });
  }
}

/** Where a context belongs. One that no pipeline has made, as in a test of a hook, has no state and no stage. */
interface Place {
  state?: RequestState;
  stage?: Stage;
  /** The index of the first stage whose listing this stage sees. */
  inner: number;
}

export function placeOf(context: RequestContext | undefined): Place {
  const { [STATE]: state, [STAGE]: stage } = (context ?? {}) as Partial<StageContext>;
  return { state, stage, inner: (stage?.repeats ?? state?.stages.indexOf(stage as Stage) ?? 0) + 1 };
}

/** The tools by name, as the stages inside this one list them. It asks only if the called tool was never looked up. */
export function listedTools(context: Context): Promise<ToolsByName | undefined> {
  return listingFor(context, context.call.name).catch(() => undefined);
}

/** A definition only informs a stage, so callers don't let a failure here cost a result. */
function listingFor(context: Context, name: string): Promise<ToolsByName | undefined> {
  if (!name) return Promise.resolve(undefined);
  const { state, inner } = placeOf(context);
  return (
    state?.definitions.listingFor(inner, name, state.toolRan === "yes") ?? context.listTools().then(byName)
  );
}

// What a stage can ask of its request, or tell it, beyond the members of its context.

/** The tools that the inner side has listed since its last change, by name. The inner side is not waited for. */
export function knownTools(context: Context): Promise<ReadonlyMap<string, Tool> | undefined> {
  const { state, inner } = placeOf(context);
  return state?.definitions.known(inner, context.call.name).catch(() => undefined) ?? listedTools(context);
}

/** An object that stands for this stage and this caller on this connection, as the key for what was listed before. */
export function listingScope(context: RequestContext): object {
  const { state, inner } = placeOf(context);
  const scopes = state?.definitions.scopes() ?? [];
  scopes[inner] ??= {};
  return scopes[inner];
}

/** Who would read the called tool's result on a host that renders widgets. */
export async function widgetUse(context: Context): Promise<WidgetUse> {
  const tools = await listedTools(context);
  return tools && widgetUseIn(tools, context.call.name);
}

/**
 * Whether a stage has to list a tool under the server's own name, because the server asks for the tool's OAuth scopes
 * only when it is called by that name. The server's author is told of it once.
 */
export function mustKeepName(context: RequestContext, name: string): boolean {
  return !!placeOf(context).state?.mustKeepName?.(name);
}

/** The middleware of this request's pipeline, for a stage that looks among them for one of toolpipe's own hooks. */
export function middlewareAround(context: RequestContext): OwnMiddleware[] {
  return placeOf(context).state?.stages.map(({ middleware }) => middleware) ?? [];
}

/** Starts to note what the stages do to this call's result. The function that it gives tells what they have done so far. */
export function watchChanges(context: Context): () => ExplainedChange[] {
  const { state } = placeOf(context);
  const changes = state?.changes ?? [];
  if (state) state.changes = changes;
  return () => [...changes];
}

/** Says why this stage is changing the result, for logs. A reason is about the result, and holds nothing of it. */
export function explain(context: RequestContext, reason: string): void {
  const { state, stage } = placeOf(context);
  state?.explain(stage, reason);
}

/** A value without what the pipeline's stages take for secrets, for a stage that logs it or brings it in from elsewhere. */
export function concealed<T>(context: RequestContext, value: T): T {
  return concealIn(placeOf(context).state?.stages ?? [], value);
}

/** Whether any stage of the pipeline takes secrets out. */
export function concealsSecrets(context: RequestContext): boolean {
  return !!placeOf(context).state?.stages.some(({ middleware }) => middleware.conceal);
}

/** Sets `context.original` for the stages further out, so that none puts back what this one has taken out. */
export function replaceOriginal(context: Context, original: ToolResult): void {
  const { state } = placeOf(context);
  if (!state || original === state.original) return;
  state.original = original;
  state.isOriginalChanged = true;
}

/** The tool's own result, if it is known and no stage has taken anything out of it. */
export function resultAsSent(context: RequestContext): ToolResult | undefined {
  const { state } = placeOf(context);
  return state?.isOriginalChanged ? undefined : state?.original;
}

/** What is known of the tool's run, for a stage that has no result of it. */
export function toolRunOf(context: RequestContext): { wasCalled: boolean; error: ErrorFields | undefined } {
  const { state } = placeOf(context);
  return { wasCalled: state?.toolRan !== "no", error: state?.originalError };
}

/** Set once a caller on a connection has given up, so that no answer will reach it. Unlike `signal`, this costs nothing. */
export function abandonment(context: RequestContext): { reason: unknown } | undefined {
  const { state } = placeOf(context);
  return state?.connection && state.aborted;
}
