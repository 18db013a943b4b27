import { FAILURE_KEY } from "../contract/marks.js";
import type { Outcome, ToolCall, ToolResult } from "../contract/mcp.js";
import type { Context } from "../contract/middleware.js";
import { isRecord } from "../json/values.js";
import { errorResult } from "../protocol/blocks.js";
import { MAY_HAVE_RUN } from "../protocol/causes.js";
import { asksForInput } from "../protocol/outcome.js";
import { errorFields } from "../protocol/rpc-error.js";
import { explain, placeOf } from "./context.js";
import { CannotAsk } from "./elicit.js";
import type { RequestState, Run } from "./request-state.js";
import type { Stage } from "./stage.js";

const VERDICTS = {
  no: "The tool did not run.",
  maybe: MAY_HAVE_RUN,
  yes: "The tool ran and its effects stand, but its result was withheld. Do not repeat the call to retry it.",
};

/** Fails closed at the stage that threw: the stages outside it get an error result, without the cause. */
export function failClosed(
  { state, attempt }: Run,
  stage: Stage,
  call: ToolCall,
  before: Outcome,
  error: unknown,
): Outcome {
  if (state.round?.question && !state.aborted) return state.round.question;
  if (state.aborted || attempt?.aborted) throw error;
  if (state.letsThrough(error)) {
    state.reportErrorChanges(stage, errorFields(error), call.name);
    throw error;
  }
  const middleware = stage.middleware.name;
  const cannotAsk = error instanceof CannotAsk;
  if (!cannotAsk) stage.reportError(error, call.name);
  const statement = cannotAsk
    ? `The middleware "${middleware}" has to ask the user, but ${error.message}.`
    : `The middleware "${middleware}" failed.`;
  const result = failureResult(
    statement,
    { middleware, ...(cannotAsk && { cause: "cannot-ask" }) },
    state.toolRan,
  );
  state.explain(stage, cannotAsk ? "the user could not be asked" : "the stage failed");
  state.reportErrorChanges(stage, undefined, call.name);
  state.reportChanges(stage, before, result, call.name);
  return result;
}

/**
 * The error with which a stage ends a call. It goes on to say whether the tool ran, and has that with the `facts`
 * in its `_meta`.
 */
export function callFailure(
  context: Context,
  statement: string,
  facts: { middleware: string; [fact: string]: unknown },
): ToolResult {
  explain(context, statement);
  return failureResult(statement, facts, placeOf(context).state?.toolRan ?? "maybe");
}

function failureResult(statement: string, facts: object, toolRan: RequestState["toolRan"]): ToolResult {
  return {
    ...errorResult(`${statement} ${VERDICTS[toolRan]}`),
    _meta: { [FAILURE_KEY]: { ...facts, toolRan } },
  };
}

/** The fault in what a hook returned, if any. A malformed answer that it only passed on is not its fault. */
export function badReturn(hook: string, returned: unknown, received: unknown): TypeError | undefined {
  if (returned === received || isRecord(returned)) return undefined;
  return new TypeError(`The ${hook} hook must return an object, but returned ${kindOf(returned)}`);
}

/** The fault in a stage that answers `input_required` itself to a client of the earlier era, which sees an empty success. */
export function unheardQuestion(state: RequestState, returned: Outcome): TypeError | undefined {
  if (state.round || !state.channel || !asksForInput(returned) || asksForInput(state.latest))
    return undefined;
  return new TypeError(
    'This client\'s protocol version has no "input_required"; ask with context.elicit instead',
  );
}

function kindOf(value: unknown): string {
  if (value === undefined || value === null) return String(value);
  return Array.isArray(value) ? "an array" : `a ${typeof value}`;
}
