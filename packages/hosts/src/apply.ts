import type { Awaitable, Context, Middleware, ToolResult } from "@toolpipe/core";

/** Runs another middleware's `result` hook as a part of the stage that has this context. */
export function apply(stage: Middleware, result: ToolResult, context: Context): Awaitable<ToolResult> {
  return stage.result ? stage.result(result, context) : result;
}

/** `then`, but a value that is there already costs no promise. */
export function whenReady<T, Next>(
  value: Awaitable<T>,
  next: (value: T) => Awaitable<Next>,
): Awaitable<Next> {
  return value instanceof Promise ? value.then(next) : next(value);
}
