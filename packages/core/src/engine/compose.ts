// The engine runs requests through a pipeline's stages (its middleware), whatever transport they came by.
// This file runs a tool call inward through the `callTool` hooks to the handler, and its outcome back out
// through the `result` hooks. A stage that fails yields an error result which says whether the tool ran, so
// that the caller neither gets a half-processed result nor repeats a call by mistake.

import { andThen, ignore, isPromise } from "../basics/async.js";
import type { Outcome, ToolCall, ToolResult } from "../contract/mcp.js";
import type { Awaitable, NextOptions } from "../contract/middleware.js";
import { isPending } from "../protocol/outcome.js";
import { isStateless } from "../protocol/protocol-version.js";
import { errorFields } from "../protocol/rpc-error.js";
import { type Abortable, runAttempt } from "./abortable.js";
import { plainOwnerOf } from "./caller.js";
import { diff, snapshotOf } from "./changes.js";
import { runNotification } from "./compose-others.js";
import { StageContext, UNKNOWN_CALL } from "./context.js";
import { failClosed, invalidReturnError, unsupportedInputRequiredError } from "./failure.js";
import { HopFields } from "./hop-fields.js";
import { NO_RESULT, type PipelinePass, type RequestState } from "./request-state.js";
import { Round } from "./rounds.js";
import type { Stage } from "./stage.js";

/** Sends the call to the tool. If `attempt` is given and is aborted, the handler has to stop and reject. */
export type ToolCallHandler = (call: ToolCall, attempt: Abortable | undefined) => Awaitable<Outcome>;

/**
 * One pass of a call through the stages. `hop` hides the protocol's own fields from them, and restores them.
 */
interface CallPass extends PipelinePass {
  hop: HopFields<ToolCall, Outcome>;
  handler: ToolCallHandler;
}

/** Runs a call through all stages to the handler, and its outcome back. */
export function runCall(state: RequestState, call: ToolCall, handler: ToolCallHandler): Promise<Outcome> {
  const { channel } = state;
  if (channel?.progressToken !== undefined)
    state.notifyFrom = (index, notification) =>
      channel.notify(() => runNotification(state, notification, index - 1));
  // Here a question to the user ends the request, and the client repeats the call with the answer. Each such
  // call is a "round".
  if (isStateless(state.caller.protocolVersion) || channel?.sdk === "v2") {
    state.round = new Round(call, () => plainOwnerOf(new StageContext({ state }, 0, call)));
    if (state.round.hasRunBefore) state.toolRan = "maybe";
  }
  const hop = new HopFields<ToolCall, Outcome>(state.round?.call ?? call);
  return dispatch({ state, attempt: undefined, calls: undefined, hop, handler }, 0, hop.params);
}

/**
 * Runs the stages from `first` inward, one layer at a time. A layer is one `callTool` hook, or the handler,
 * together with the stages just outside it that have no such hook. Each layer costs one promise.
 */
function dispatch(outer: CallPass, first: number, call: ToolCall): Promise<Outcome> {
  const { state, attempt } = outer;
  if (state.ended) return state.refuse();
  if (attempt?.aborted) return attempt.track(Promise.reject(attempt.aborted.reason));
  // A stage has asked the user a question, so the request ends with that and the tool must not run.
  if (state.round?.question) return Promise.resolve(state.round.question);
  let run = outer;
  for (let index = first; index < state.stages.length; index++) {
    const { middleware, isRepeated } = state.stages[index] as Stage;
    if (state.calls) state.calls[index] = call;
    // A redacting stage that runs again further in needs its own call there. That is kept in the run and not
    // in the request's state, since one request may make several inner calls at once.
    if (isRepeated) run = { ...run, calls: { ...run.calls, [index]: call } };
    if (middleware.callTool) return (attempt ?? state).track(runCallHook(run, first, index, call));
  }
  return (attempt ?? state).track(runHandler(run, first, call));
}

/** Runs the stages from `first` inward as a separate attempt, which `signal` aborts. */
function dispatchAttempt(
  run: CallPass,
  first: number,
  call: ToolCall,
  signal: AbortSignal,
): Promise<Outcome> {
  if (typeof signal?.throwIfAborted !== "function")
    throw new TypeError("next takes an AbortSignal: next(call, { signal })");
  return runAttempt(run.attempt ?? run.state, signal, (attempt) =>
    dispatch({ ...run, attempt }, first, call),
  );
}

/**
 * Runs the `callTool` hook of the stage at `index`, and then the `result` hooks of its layer, which starts at
 * `first`.
 */
function runCallHook(run: CallPass, first: number, index: number, call: ToolCall): Promise<Outcome> {
  const { state } = run;
  const stage = state.stages[index] as Stage;
  let snapshot: Outcome | undefined;
  const received = stage.watchesCalls ? snapshotOf(call) : undefined;
  let fromNext: Promise<Outcome> | undefined;
  let hasAttempts = false;

  const next = (inner: ToolCall, options?: NextOptions): Promise<Outcome> => {
    if (typeof inner !== "object") throw new TypeError("next takes the call to pass on: next(call)");
    if (received) state.report(stage, "onCallChange", diff(received, inner), received.name);
    const signal = options?.signal;
    hasAttempts ||= signal !== undefined;
    fromNext =
      signal === undefined ? dispatch(run, index + 1, inner) : dispatchAttempt(run, index + 1, inner, signal);
    if (stage.watchesResults) {
      // This callback is registered first, so the snapshot is taken before the stage can mutate the outcome.
      fromNext.then((outcome) => {
        snapshot = stage.snapshot(outcome);
      }, ignore);
    }
    return fromNext;
  };
  const onFailure = (error: unknown): Awaitable<Outcome> =>
    closeLayer(
      run,
      index - 1,
      first,
      call,
      failClosed(run, stage, call, snapshot ?? state.latestOutcome, error),
    );

  let outcome: Awaitable<Outcome>;
  try {
    outcome = stage.middleware.callTool?.(call, next, new StageContext(run, index, call)) as Outcome;
  } catch (error) {
    outcome = Promise.reject(error);
  }
  // A fast path: the stage has returned the promise from `next`, and `closeLayer` would have nothing to do.
  // The layer has no `result` hook and is not the outermost, and no aborted attempt can need handling.
  if (
    fromNext &&
    outcome === fromNext &&
    first > 0 &&
    first === index &&
    !stage.middleware.result &&
    !hasAttempts
  )
    return fromNext;

  return Promise.resolve(outcome).then((returned) => {
    // If the tool's own result is malformed, a stage that passes it on is not at fault.
    const fault =
      invalidReturnError("callTool", returned, state.toolRan === "yes" ? state.original : NO_RESULT) ??
      unsupportedInputRequiredError(state, returned);
    if (fault) return onFailure(fault);
    state.reportErrorChanges(stage, undefined, call.name);
    state.reportChanges(stage, snapshot ?? state.latestOutcome, returned, call.name);
    return closeLayer(run, index, first, call, returned);
  }, onFailure);
}

/**
 * Runs the innermost layer: calls the handler, and records in the request's state whether the tool ran and
 * what it returned.
 */
function runHandler(run: CallPass, first: number, call: ToolCall): Promise<Outcome> {
  const { state, attempt, hop, handler } = run;
  if (state.toolRan === "no") state.toolRan = "maybe";
  state.unansweredRuns++;
  let answer: Awaitable<Outcome>;
  try {
    const run = (): Awaitable<Outcome> => handler(hop.inward(call), attempt);
    answer = state.round ? state.round.runTool(call, run) : run();
  } catch (error) {
    answer = Promise.reject(error);
  }
  return Promise.resolve(answer).then(
    (received) => {
      state.unansweredRuns--;
      const outcome = hop.receive(received);
      state.original = isPending(outcome) ? undefined : outcome;
      state.originalError = undefined;
      state.latestError = undefined;
      if (!isPending(outcome)) state.toolRan = "yes";
      return closeLayer(run, state.stages.length - 1, first, call, outcome);
    },
    (error: unknown) => {
      // After an abort the tool may still be running, so the run keeps counting as unanswered.
      if (!(attempt ?? state).aborted) {
        state.unansweredRuns--;
        state.originalError = errorFields(error);
        state.latestError = state.originalError;
      }
      return Promise.reject(attempt?.aborted ? error : state.markAsInnerError(error));
    },
  );
}

/**
 * Runs a layer's `result` hooks, from the stage at `last` outward to `first`. After the outermost layer's,
 * the request is over.
 */
function closeLayer(
  run: CallPass,
  last: number,
  first: number,
  call: ToolCall,
  outcome: Outcome,
): Awaitable<Outcome> {
  const changed = runResultHooks(run, last, first, call, outcome);
  if (first > 0) return changed;
  return andThen(changed, (final) => {
    run.state.isAnswered = true;
    const { round } = run.state;
    return round ? round.end(run.hop.outward(final)) : run.hop.outward(final);
  });
}

/**
 * Runs an existing result through the `result` hooks alone. A stage gets its call from `run.calls`, or else
 * gets `call`.
 */
export async function runResult(
  run: PipelinePass,
  result: ToolResult,
  call = UNKNOWN_CALL,
): Promise<Outcome> {
  const { state, calls } = run;
  if (isPending(result)) return result;
  const hop = new HopFields<ToolCall, Outcome>(call);
  let outcome = hop.receive(result);
  state.toolRan = "yes";
  state.original = outcome as ToolResult;
  for (let index = state.stages.length - 1; index >= 0; index--) {
    outcome = await runResultHooks(run, index, index, calls?.[index] ?? call, outcome);
  }
  return hop.outward(outcome);
}

/**
 * Takes an outcome outward through the `result` hooks of the stages from `last` to `first`. They run in a
 * loop, so that only an async hook costs a promise.
 */
function runResultHooks(
  run: PipelinePass,
  last: number,
  first: number,
  call: ToolCall,
  start: Outcome,
): Awaitable<Outcome> {
  const { state } = run;
  let outcome = start;
  for (let index = last; index >= first; index--) {
    if (!state.stages[index]?.middleware.result || isPending(outcome)) continue;
    const result = runResultHook(run, index, call, outcome);
    if (isPromise(result)) return runRemainingHooks(result, run, index - 1, first, call);
    outcome = result;
  }
  state.latestOutcome = outcome;
  return outcome;
}

function runRemainingHooks(
  result: Promise<Outcome>,
  run: PipelinePass,
  last: number,
  first: number,
  call: ToolCall,
): Promise<Outcome> {
  return result.then((settled) => runResultHooks(run, last, first, call, settled));
}

function runResultHook(
  run: PipelinePass,
  index: number,
  call: ToolCall,
  input: ToolResult,
): Awaitable<Outcome> {
  const stage = run.state.stages[index] as Stage;
  const before = stage.snapshot(input);
  let returned: Awaitable<ToolResult>;
  try {
    returned = stage.middleware.result?.(input, new StageContext(run, index, call)) as ToolResult;
  } catch (error) {
    returned = Promise.reject(error);
  }
  if (returned === input && !stage.watchesResults) return input;
  return checkReturned(returned, run, stage, call, { input, before });
}

/**
 * Reports what a `result` hook has changed. If it threw or returned something invalid, an error result takes
 * its place.
 */
function checkReturned(
  returned: Awaitable<ToolResult>,
  run: PipelinePass,
  stage: Stage,
  call: ToolCall,
  { input, before }: { input: ToolResult; before: Outcome },
): Awaitable<Outcome> {
  const onFailure = (error: unknown): Outcome => failClosed(run, stage, call, before, error);
  const onResult = (result: ToolResult): Outcome => {
    const fault =
      invalidReturnError("result", result, input) ?? unsupportedInputRequiredError(run.state, result);
    if (fault) return onFailure(fault);
    run.state.reportChanges(stage, before, result, call.name);
    return result;
  };
  return isPromise(returned) ? Promise.resolve(returned).then(onResult, onFailure) : onResult(returned);
}
