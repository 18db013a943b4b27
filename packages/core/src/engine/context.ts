import { STAGE, STATE } from "../contract/marks.js";
import type { ToolCall } from "../contract/mcp.js";
import type { Context, RequestContext } from "../contract/middleware.js";
import { byName, type ToolsByName } from "../protocol/listing.js";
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

  get side(): Context["side"] {
    return this[STATE].caller.side;
  }

  get protocolVersion(): Context["protocolVersion"] {
    return this[STATE].caller.protocolVersion;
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

  get signal(): Context["signal"] {
    return (this.#run.attempt ?? this[STATE]).signal;
  }

  get reportError(): Context["reportError"] {
    return (error) => this[STAGE].reportError(error, this.call.name);
  }

  get tool(): Context["tool"] {
    return (name = this.call.name) => listedTools(this, name).then((tools) => tools?.get(name));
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

/** The tools by name, as the stages inside this one list them. It asks only if the named tool was never looked up. */
export function listedTools(context: Context, name = context.call.name): Promise<ToolsByName | undefined> {
  if (!name) return Promise.resolve(undefined);
  const { state, inner } = placeOf(context);
  const listing = state?.definitions.listingFor(inner, name, state.toolRan === "yes");
  // A definition only informs a stage; failing to get one must not cost the caller a result.
  return (listing ?? context.listTools().then(byName)).catch(() => undefined);
}
