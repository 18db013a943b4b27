import { leave, settleFailure } from "./compose-result.js";
import { StageContext } from "./context.js";
import type { Exchange } from "./exchange.js";
import { badReturn } from "./failure.js";
import { Hop } from "./hop.js";
import type { Awaitable } from "./middleware.js";
import { isComplete } from "./outcome.js";
import type { Outcome, ToolCall, ToolResult } from "./protocol.js";
import type { Stage } from "./stage.js";

export type Handler = (call: ToolCall) => Awaitable<Outcome>;

/** What a stage that answers by itself is compared with. */
const NOTHING: ToolResult = { content: [] };

/** Runs a call through the onion of stages to the handler, and its outcome back. */
export function runCall(exchange: Exchange, call: ToolCall, handler: Handler): Promise<Outcome> {
  const hop = new Hop<ToolCall, Outcome>(call);
  return enter({ exchange, hop, handler }, 0, hop.params);
}

interface Run {
  exchange: Exchange;
  hop: Hop<ToolCall, Outcome>;
  handler: Handler;
}

/**
 * Runs the stages from `first` inward. A layer of the onion is one `callTool` hook, or the handler, with the
 * `result` hooks just outside it, and costs one promise.
 */
function enter(run: Run, first: number, call: ToolCall): Promise<Outcome> {
  const { exchange } = run;
  if (exchange.ended) return exchange.refuse();
  const { stages } = exchange;
  let index = first;
  while (index < stages.length && !stages[index]?.middleware.callTool) index++;
  return exchange.track(
    index < stages.length ? callHook(run, first, index, call) : callHandler(run, first, call),
  );
}

function callHook(run: Run, first: number, index: number, call: ToolCall): Promise<Outcome> {
  const { exchange } = run;
  const stage = exchange.stages[index] as Stage;
  let before: Outcome = NOTHING;
  let pending: Promise<Outcome> | undefined;

  const next = (inner: ToolCall): Promise<Outcome> => {
    if (typeof inner !== "object") throw new TypeError("next takes the call to pass on: next(call)");
    pending = enter(run, index + 1, inner);
    if (!stage.watched) return pending;
    return exchange.track(
      pending.then((outcome) => {
        before = stage.snapshot(outcome);
        return outcome;
      }),
    );
  };
  const failed = (error: unknown): Awaitable<Outcome> =>
    exit(run, index - 1, first, call, settleFailure(exchange, stage, call, before, error));

  let outcome: Awaitable<Outcome>;
  try {
    outcome = stage.middleware.callTool?.(call, next, new StageContext(exchange, index, call)) as Outcome;
  } catch (error) {
    outcome = Promise.reject(error);
  }
  // The stage has only handed on what `next` gave it, and the layer has nothing else to do.
  if (pending && outcome === pending && first > 0 && first === index && !stage.middleware.result)
    return pending;

  return Promise.resolve(outcome).then((returned) => {
    const fault = badReturn("callTool", returned, exchange.toolRan === "yes" ? exchange.original : NOTHING);
    if (fault) return failed(fault);
    stage.reportChanges(before, returned, call.name);
    return exit(run, index, first, call, returned);
  }, failed);
}

function callHandler(run: Run, first: number, call: ToolCall): Promise<Outcome> {
  const { exchange, hop, handler } = run;
  if (exchange.toolRan === "no") exchange.toolRan = "maybe";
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
      if (complete) exchange.toolRan = "yes";
      exchange.original = complete ? outcome : undefined;
      return exit(run, exchange.stages.length - 1, first, call, outcome);
    },
    (error: unknown) => Promise.reject(exchange.fromInside(error)),
  );
}

/** Takes an outcome out of its layer, and after the outermost one to the caller. */
function exit(run: Run, last: number, first: number, call: ToolCall, outcome: Outcome): Awaitable<Outcome> {
  const left = leave(run.exchange, last, first, call, outcome);
  if (first > 0) return left;
  return left instanceof Promise ? left.then((settled) => finish(run, settled)) : finish(run, left);
}

function finish({ exchange, hop }: Run, outcome: Outcome): Outcome {
  exchange.ended = true;
  return hop.outward(outcome);
}
