import type { Awaitable } from "../middleware.js";
import { isComplete } from "../protocol/outcome.js";
import type { Outcome, ToolCall, ToolResult } from "../protocol/types.js";
import { andThen } from "./async.js";
import { diff, snapshotOf } from "./changes.js";
import { runResultHooks } from "./compose-result.js";
import { StageContext } from "./context.js";
import { badReturn, failClosed } from "./failure.js";
import { Hop } from "./hop.js";
import type { RequestState } from "./request-state.js";
import type { Stage } from "./stage.js";

export type Handler = (call: ToolCall) => Awaitable<Outcome>;

/** What a stage that answers by itself is compared with. */
const EMPTY_RESULT: ToolResult = { content: [] };

interface CallRun {
  state: RequestState;
  hop: Hop<ToolCall, Outcome>;
  handler: Handler;
}

/** Runs a call through the onion of stages to the handler, and its outcome back. */
export function runCall(state: RequestState, call: ToolCall, handler: Handler): Promise<Outcome> {
  const hop = new Hop<ToolCall, Outcome>(call);
  return dispatch({ state, hop, handler }, 0, hop.params);
}

/**
 * Runs the stages from `first` inward. A layer of the onion is one `callTool` hook, or the handler, with the
 * `result` hooks just outside it, and costs one promise.
 */
function dispatch(run: CallRun, first: number, call: ToolCall): Promise<Outcome> {
  const { state } = run;
  if (state.ended) return state.refuse();
  const { stages } = state;
  let index = first;
  while (index < stages.length && !stages[index]?.middleware.callTool) index++;
  return state.track(
    index < stages.length ? runCallHook(run, first, index, call) : runHandler(run, first, call),
  );
}

function runCallHook(run: CallRun, first: number, index: number, call: ToolCall): Promise<Outcome> {
  const { state } = run;
  const stage = state.stages[index] as Stage;
  let before: Outcome = EMPTY_RESULT;
  const received = stage.watchesCalls ? snapshotOf(call) : undefined;
  let fromNext: Promise<Outcome> | undefined;

  const next = (inner: ToolCall): Promise<Outcome> => {
    if (typeof inner !== "object") throw new TypeError("next takes the call to pass on: next(call)");
    if (received) stage.report("onCallChange", diff(received, inner), received.name);
    fromNext = dispatch(run, index + 1, inner);
    if (!stage.watchesResults) return fromNext;
    return state.track(
      fromNext.then((outcome) => {
        before = stage.snapshot(outcome);
        return outcome;
      }),
    );
  };
  const onFailure = (error: unknown): Awaitable<Outcome> =>
    closeLayer(run, index - 1, first, call, failClosed(state, stage, call, before, error));

  let outcome: Awaitable<Outcome>;
  try {
    outcome = stage.middleware.callTool?.(call, next, new StageContext(state, index, call)) as Outcome;
  } catch (error) {
    outcome = Promise.reject(error);
  }
  // The stage has only handed on what `next` gave it, and the layer has nothing else to do.
  if (fromNext && outcome === fromNext && first > 0 && first === index && !stage.middleware.result)
    return fromNext;

  return Promise.resolve(outcome).then((returned) => {
    const fault = badReturn("callTool", returned, state.toolRan === "yes" ? state.original : EMPTY_RESULT);
    if (fault) return onFailure(fault);
    stage.reportChanges(before, returned, call.name);
    return closeLayer(run, index, first, call, returned);
  }, onFailure);
}

function runHandler(run: CallRun, first: number, call: ToolCall): Promise<Outcome> {
  const { state, hop, handler } = run;
  if (state.toolRan === "no") state.toolRan = "maybe";
  let answer: Awaitable<Outcome>;
  try {
    answer = handler(hop.inward(call));
  } catch (error) {
    answer = Promise.reject(error);
  }
  return Promise.resolve(answer).then(
    (received) => {
      const outcome = hop.receive(received);
      const complete = isComplete(outcome);
      if (complete) state.toolRan = "yes";
      state.original = complete ? outcome : undefined;
      return closeLayer(run, state.stages.length - 1, first, call, outcome);
    },
    (error: unknown) => Promise.reject(state.fromInside(error)),
  );
}

/** Runs a layer's `result` hooks. After the outermost layer's, the request is over. */
function closeLayer(
  run: CallRun,
  last: number,
  first: number,
  call: ToolCall,
  outcome: Outcome,
): Awaitable<Outcome> {
  const changed = runResultHooks(run.state, last, first, call, outcome);
  if (first > 0) return changed;
  return andThen(changed, (final) => {
    run.state.ended = true;
    return run.hop.outward(final);
  });
}
