import type { Middleware, ToolResult } from "@toolpipe/core";
import { forward, type ResultHook, resultHookOf } from "@toolpipe/core/internal";

/** A stage for a host whose limits may be others for an error. It is the usual variant that lists and serves. */
export function byErrorFlag(make: (isError: boolean) => Middleware): Middleware {
  const [usual, forErrors] = [make(false), make(true)];
  return forward([usual], (_, hook, input) =>
    hook === "result" && (input as ToolResult)?.isError ? forErrors : usual,
  );
}

/** A stage whose `result` hook is made from that of another stage. Its other hooks are that stage's. */
export function aroundResult(stage: Middleware, wrap: (inner: ResultHook) => ResultHook): Middleware {
  return { ...forward([stage]), result: wrap(resultHookOf(stage)) };
}
