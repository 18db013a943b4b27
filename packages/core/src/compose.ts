import { StageContext } from "./context.js";
import type { Exchange } from "./exchange.js";
import { badReturn, failureResult } from "./failure.js";
import { Hop } from "./hop.js";
import { isPromise } from "./kit/async.js";
import type { Awaitable } from "./middleware.js";
import { isComplete } from "./outcome.js";
import type { Outcome, ToolCall, ToolResult } from "./protocol.js";
import type { Stage } from "./stage.js";

export type Handler = (call: ToolCall) => Awaitable<Outcome>;

/** What a stage that answers by itself is compared with. */
const NOTHING: ToolResult = { content: [] };

/**
 * Runs a call through the onion of stages. Only a `callTool` hook costs a promise: the `result` hooks between
 * two of them run in a loop.
 */
export function runCall(exchange: Exchange, call: ToolCall, handler: Handler): Promise<Outcome> {
  const { stages } = exchange;
  const hop = new Hop<ToolCall, Outcome>(call);

  function enter(first: number, call: ToolCall): Promise<Outcome> {
    if (exchange.ended) return exchange.refuse();
    for (let index = first; index < stages.length; index++) {
      if (stages[index]?.middleware.callTool) return exchange.track(callHook(first, index, call));
    }
    return exchange.track(callHandler(first, call));
  }

  function callHook(first: number, index: number, call: ToolCall): Promise<Outcome> {
    const stage = stages[index] as Stage;
    let before: Outcome = NOTHING;
    const next = (inner: ToolCall): Promise<Outcome> => {
      if (typeof inner !== "object") throw new TypeError("next takes the call to pass on: next(call)");
      const pending = enter(index + 1, inner);
      if (!stage.watched) return pending;
      return exchange.track(
        pending.then((outcome) => {
          before = stage.snapshot(outcome);
          return outcome;
        }),
      );
    };
    const failed = (error: unknown): Awaitable<Outcome> =>
      leave(exchange, index - 1, first, call, fail(exchange, stage, call, before, error));
    const returned = (outcome: Outcome): Awaitable<Outcome> => {
      const fault = badReturn("callTool", outcome, exchange.toolRan === "yes" ? exchange.original : NOTHING);
      if (fault) return failed(fault);
      stage.reportChanges(before, outcome, call.name);
      return leave(exchange, index, first, call, outcome);
    };
    try {
      const outcome = stage.middleware.callTool?.(call, next, new StageContext(exchange, index, call));
      return Promise.resolve(outcome as Awaitable<Outcome>).then(returned, failed);
    } catch (error) {
      return Promise.reject(error).catch(failed);
    }
  }

  async function callHandler(first: number, call: ToolCall): Promise<Outcome> {
    if (exchange.toolRan === "no") exchange.toolRan = "maybe";
    let outcome: Outcome;
    try {
      outcome = hop.receive(await handler(hop.inward(call)));
    } catch (error) {
      throw exchange.fromInside(error);
    }
    if (isComplete(outcome)) exchange.toolRan = "yes";
    exchange.original = isComplete(outcome) ? outcome : undefined;
    return leave(exchange, stages.length - 1, first, call, outcome);
  }

  return enter(0, hop.params).then((outcome) => {
    exchange.ended = true;
    return hop.outward(outcome);
  });
}

/** Runs a result that already exists through the `result` hooks. `callAt` gives each stage's call. */
export async function runResult(
  exchange: Exchange,
  result: ToolResult,
  callAt: (index: number) => ToolCall,
): Promise<Outcome> {
  if (!isComplete(result)) return result;
  const hop = new Hop<ToolCall, Outcome>(callAt(0));
  exchange.toolRan = "yes";
  exchange.original = hop.receive(result) as ToolResult;
  let outcome: Outcome = exchange.original;
  for (let index = exchange.stages.length - 1; index >= 0; index--) {
    outcome = await leave(exchange, index, index, callAt(index), outcome);
  }
  return hop.outward(outcome);
}

/** Takes an outcome outward through the `result` hooks of the stages from `last` to `first`. */
function leave(
  exchange: Exchange,
  last: number,
  first: number,
  call: ToolCall,
  start: Outcome,
): Awaitable<Outcome> {
  let outcome = start;
  for (let index = last; index >= first; index--) {
    if (!exchange.stages[index]?.middleware.result) continue;
    if (!isComplete(outcome)) {
      exchange.deferredCalls ??= [];
      exchange.deferredCalls[index] = call;
      continue;
    }
    const step = resultHook(exchange, index, call, outcome);
    if (isPromise(step)) return step.then((result) => leave(exchange, index - 1, first, call, result));
    outcome = step;
  }
  return outcome;
}

function resultHook(
  exchange: Exchange,
  index: number,
  call: ToolCall,
  input: ToolResult,
): Awaitable<Outcome> {
  const stage = exchange.stages[index] as Stage;
  const before = stage.snapshot(input);
  const failed = (error: unknown): Outcome => fail(exchange, stage, call, before, error);
  const returned = (result: ToolResult): Outcome => {
    const fault = badReturn("result", result, input);
    if (fault) return failed(fault);
    stage.reportChanges(before, result, call.name);
    return result;
  };
  let result: Awaitable<ToolResult>;
  try {
    result = stage.middleware.result?.(input, new StageContext(exchange, index, call)) as typeof result;
  } catch (error) {
    return failed(error);
  }
  return isPromise(result) ? result.then(returned, failed) : returned(result);
}

/** Fails closed at the stage that threw: the stages outside it get an error result. */
function fail(exchange: Exchange, stage: Stage, call: ToolCall, before: Outcome, error: unknown): ToolResult {
  if (exchange.letsThrough(error)) throw error;
  stage.reportError(error, call.name);
  const result = failureResult(stage.middleware.name, exchange.toolRan);
  stage.reportChanges(before, result, call.name);
  return result;
}
