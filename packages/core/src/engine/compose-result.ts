import { isPromise } from "../basics/async.js";
import type { Outcome, ToolCall, ToolResult } from "../contract/mcp.js";
import type { Awaitable } from "../contract/middleware.js";
import { isPending } from "../protocol/outcome.js";
import { StageContext, UNKNOWN_CALL } from "./context.js";
import { badReturn, failClosed } from "./failure.js";
import { Hop } from "./hop.js";
import type { Run } from "./request-state.js";
import type { Stage } from "./stage.js";

/** Runs a result that already exists through the `result` hooks. `call` is for the stages whose own the run lacks. */
export async function runResult(run: Run, result: ToolResult, call = UNKNOWN_CALL): Promise<Outcome> {
  const { state, calls } = run;
  if (isPending(result)) return result;
  const hop = new Hop<ToolCall, Outcome>(call);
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
 * loop, and only one that is async costs a promise.
 */
export function runResultHooks(
  run: Run,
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
  state.latest = outcome;
  return outcome;
}

function runRemainingHooks(
  result: Promise<ToolResult>,
  run: Run,
  last: number,
  first: number,
  call: ToolCall,
): Promise<Outcome> {
  return result.then((settled) => runResultHooks(run, last, first, call, settled));
}

function runResultHook(run: Run, index: number, call: ToolCall, input: ToolResult): Awaitable<ToolResult> {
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

/** Reports what a hook has changed, or fails closed if it threw or returned no result. */
function checkReturned(
  returned: Awaitable<ToolResult>,
  run: Run,
  stage: Stage,
  call: ToolCall,
  { input, before }: { input: ToolResult; before: Outcome },
): Awaitable<ToolResult> {
  const onFailure = (error: unknown): ToolResult => failClosed(run, stage, call, before, error);
  const onResult = (result: ToolResult): ToolResult => {
    const fault = badReturn("result", result, input);
    if (fault) return onFailure(fault);
    run.state.reportChanges(stage, before, result, call.name);
    return result;
  };
  return isPromise(returned) ? Promise.resolve(returned).then(onResult, onFailure) : onResult(returned);
}
