import { StageContext } from "./context.js";
import type { Exchange } from "./exchange.js";
import { badReturn, failureResult } from "./failure.js";
import { Hop } from "./hop.js";
import { isPromise } from "./kit/async.js";
import type { Awaitable } from "./middleware.js";
import { isComplete } from "./outcome.js";
import type { Outcome, ToolCall, ToolResult } from "./protocol.js";
import type { Stage } from "./stage.js";

/** Runs a result that already exists through the `result` hooks. `callAt` gives each stage's call. */
export async function runResult(
  exchange: Exchange,
  result: ToolResult,
  callAt: (index: number) => ToolCall,
): Promise<Outcome> {
  if (!isComplete(result)) return result;
  const hop = new Hop<ToolCall, Outcome>(callAt(0));
  let outcome = hop.receive(result);
  exchange.toolRan = "yes";
  exchange.original = outcome as ToolResult;
  for (let index = exchange.stages.length - 1; index >= 0; index--) {
    outcome = await leave(exchange, index, index, callAt(index), outcome);
  }
  return hop.outward(outcome);
}

/**
 * Takes an outcome outward through the `result` hooks of the stages from `last` to `first`. They run in a
 * loop, and only one that is async costs a promise.
 */
export function leave(
  exchange: Exchange,
  last: number,
  first: number,
  call: ToolCall,
  start: Outcome,
): Awaitable<Outcome> {
  let outcome = start;
  for (let index = last; index >= first; index--) {
    const stage = exchange.stages[index] as Stage;
    if (!stage.middleware.result) continue;
    if (!isComplete(outcome)) {
      exchange.deferredCalls ??= [];
      exchange.deferredCalls[index] = call;
      continue;
    }
    const before = stage.snapshot(outcome);
    let returned: Awaitable<ToolResult>;
    try {
      returned = stage.middleware.result(outcome, new StageContext(exchange, index, call));
    } catch (error) {
      returned = Promise.reject(error);
    }
    if (isPromise(returned))
      return resume(exchange, { index, first, call, before, input: outcome }, returned);
    outcome = accept(exchange, stage, call, before, outcome, returned);
  }
  return outcome;
}

/** Goes on from the stage at `index` when its promise settles. */
async function resume(
  exchange: Exchange,
  {
    index,
    first,
    call,
    before,
    input,
  }: { index: number; first: number; call: ToolCall; before: Outcome; input: Outcome },
  returned: Promise<ToolResult>,
): Promise<Outcome> {
  const stage = exchange.stages[index] as Stage;
  let result: ToolResult;
  try {
    result = accept(exchange, stage, call, before, input, await returned);
  } catch (error) {
    result = settleFailure(exchange, stage, call, before, error);
  }
  return leave(exchange, index - 1, first, call, result);
}

function accept(
  exchange: Exchange,
  stage: Stage,
  call: ToolCall,
  before: Outcome,
  input: Outcome,
  result: ToolResult,
): ToolResult {
  const fault = badReturn("result", result, input);
  if (fault) return settleFailure(exchange, stage, call, before, fault);
  stage.reportChanges(before, result, call.name);
  return result;
}

/** Fails closed at the stage that threw: the stages outside it get an error result. */
export function settleFailure(
  exchange: Exchange,
  stage: Stage,
  call: ToolCall,
  before: Outcome,
  error: unknown,
): ToolResult {
  if (exchange.letsThrough(error)) throw error;
  stage.reportError(error, call.name);
  const result = failureResult(stage.middleware.name, exchange.toolRan);
  stage.reportChanges(before, result, call.name);
  return result;
}
