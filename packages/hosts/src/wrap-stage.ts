// Two helpers that build a stage (a middleware in a pipeline) from other stages.

import type { Middleware, ToolResult } from "@toolpipe/core";
import { forward, type ResultHook, resultHookOf } from "@toolpipe/core/internal";

/**
 * Makes a stage from two variants, for a host whose limits differ for error results. The error variant runs
 * only as the `result` hook, and only for error results. Everything else, such as listing tools and serving
 * resources, goes to the usual one.
 */
export function byErrorFlag(make: (isError: boolean) => Middleware): Middleware {
  const [usual, forErrors] = [make(false), make(true)];
  return forward([usual], (_, hook, input) =>
    hook === "result" && (input as ToolResult)?.isError ? forErrors : usual,
  );
}

/** Makes a stage that is like `stage`, except that its `result` hook is wrapped. */
export function wrapResultHook(stage: Middleware, wrap: (inner: ResultHook) => ResultHook): Middleware {
  return { ...forward([stage]), result: wrap(resultHookOf(stage)) };
}
