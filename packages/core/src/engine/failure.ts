// Turns a stage's failure into an error result that says whether the tool ran, so that a model doesn't repeat
// a call that has had effects.

import { FAILURE_KEY } from "../contract/marks.js";
import type { Outcome, ToolCall, ToolResult } from "../contract/mcp.js";
import type { Context } from "../contract/middleware.js";
import { isRecord } from "../json/values.js";
import { errorResult } from "../protocol/blocks.js";
import { MAY_HAVE_RUN } from "../protocol/causes.js";
import { asksForInput } from "../protocol/outcome.js";
import { errorFields } from "../protocol/rpc-error.js";
import { explain, internalsOf } from "./context.js";
import { CannotAsk } from "./elicit.js";
import type { PipelinePass, RequestState } from "./request-state.js";
import type { Stage } from "./stage.js";

const TOOL_RAN_SENTENCES = {
  no: "The tool did not run.",
  maybe: MAY_HAVE_RUN,
  yes: "The tool ran and its effects stand, but its result was withheld. Do not repeat the call to retry it.",
};

/**
 * Handles an error that a stage has thrown. The outer stages get an error result in place of the tool's
 * result, and the cause goes only to `onError`. An abort, an `RpcError` and an error of the handler or
 * transport are rethrown. `before` is the outcome that the stage was given, for reporting the change.
 */
export function failClosed(
  { state, attempt }: PipelinePass,
  stage: Stage,
  call: ToolCall,
  before: Outcome,
  error: unknown,
): Outcome {
  // `context.elicit` throws to stop a hook whose question is to be the response. That is not a failure.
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
 * Makes the error result with which a stage ends a call. Its text is `statement`, and then a sentence on
 * whether the tool ran. Its `_meta["toolpipe/failure"]` has `facts` and `toolRan`, which is `"yes"`, `"no"`
 * or `"maybe"`.
 */
export function callFailure(
  context: Context,
  statement: string,
  facts: { middleware: string; [fact: string]: unknown },
): ToolResult {
  explain(context, statement);
  return failureResult(statement, facts, internalsOf(context).state?.toolRan ?? "maybe");
}

function failureResult(statement: string, facts: object, toolRan: RequestState["toolRan"]): ToolResult {
  return {
    ...errorResult(`${statement} ${TOOL_RAN_SENTENCES[toolRan]}`),
    _meta: { [FAILURE_KEY]: { ...facts, toolRan } },
  };
}

/**
 * Returns an error if a hook has returned something other than an object. A malformed value that the hook
 * only passed on is accepted.
 */
export function invalidReturnError(
  hook: string,
  returned: unknown,
  received: unknown,
): TypeError | undefined {
  if (returned === received || isRecord(returned)) return undefined;
  return new TypeError(`The ${hook} hook must return an object, but returned ${kindOf(returned)}`);
}

/**
 * Returns an error if a stage has itself returned `input_required` to a client from before 2026-07-28, which
 * would read that as an empty success.
 */
export function unsupportedInputRequiredError(state: RequestState, returned: Outcome): TypeError | undefined {
  if (state.round || !state.channel || !asksForInput(returned) || asksForInput(state.latestOutcome))
    return undefined;
  return new TypeError(
    'This client\'s protocol version has no "input_required"; ask with context.elicit instead',
  );
}

function kindOf(value: unknown): string {
  if (value === undefined || value === null) return String(value);
  return Array.isArray(value) ? "an array" : `a ${typeof value}`;
}
