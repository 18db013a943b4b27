// Builds a stage that delegates to other stages, as `when` and `forHost` need. Only this file lists every
// hook of a middleware, so that no such wrapper can forget to forward one.

import {
  IMAGE_LIMITS_HOOK,
  PAGE_HOOK,
  READER_HOOK,
  REFERENCES_HOOK,
  SLICER_HOOK,
} from "../contract/marks.js";
import type { Middleware, RequestContext } from "../contract/middleware.js";
import type { MiddlewareWithInternalHooks } from "../contract/reader.js";

export const HOOKS = ["result", "callTool", "listTools", "readResource", "notify"] as const;

export type ResultHook = NonNullable<Middleware["result"]>;

/**
 * Picks the stage that runs a hook. `input` is the hook's first argument, and `"reader"` means toolpipe's own
 * hooks for `read_result`. Returning `undefined` lets the input pass unchanged.
 */
export type ChooseStage = (
  context: RequestContext,
  hook: (typeof HOOKS)[number] | "reader",
  input?: unknown,
) => MiddlewareWithInternalHooks | undefined;

/**
 * Makes a stage that delegates each hook to the stage that `choose` picks. The engine reads which hooks a
 * stage has before any request. So the new stage has every hook that one of the `candidates` has, and the
 * name and phase of the first.
 */
export function forward(
  candidates: [MiddlewareWithInternalHooks, ...MiddlewareWithInternalHooks[]],
  choose: ChooseStage = () => candidates[0],
): MiddlewareWithInternalHooks {
  const hooks: Middleware = {
    name: candidates[0].name,
    // Every call passes this hook in each stage of `forHost`, so it avoids the slower lookup by name in
    // `runHook`.
    result(result, context) {
      const stage = choose(context, "result", result);
      return stage?.result ? stage.result(result, context) : result;
    },
    callTool: (call, next, context) =>
      runHook(choose(context, "callTool", call), "callTool", call, next, context),
    listTools: (params, next, context) =>
      runHook(choose(context, "listTools", params), "listTools", params, next, context),
    readResource: (params, next, context) =>
      runHook(choose(context, "readResource", params), "readResource", params, next, context),
    notify: (message, context) => runHook(choose(context, "notify", message), "notify", message, context),
    conceal: (value) =>
      candidates.reduce((rest, stage) => (stage.conceal ? stage.conceal(rest) : rest), value),
  };
  const used = Object.entries(hooks).filter(([key]) => candidates.some((stage) => Reflect.get(stage, key)));
  return {
    ...(Object.fromEntries(used) as unknown as Middleware),
    // These hooks are always forwarded. The engine doesn't read them in advance, and a chosen stage may have
    // one that no candidate has.
    [READER_HOOK]: (context) => choose(context, "reader")?.[READER_HOOK]?.(context),
    [PAGE_HOOK]: (request, context) => choose(context, "reader")?.[PAGE_HOOK]?.(request, context),
    [IMAGE_LIMITS_HOOK]: (context) => choose(context, "reader")?.[IMAGE_LIMITS_HOOK]?.(context),
    [SLICER_HOOK]: (context) => choose(context, "reader")?.[SLICER_HOOK]?.(context),
    [REFERENCES_HOOK]: (context) => choose(context, "callTool", context.call)?.[REFERENCES_HOOK]?.(context),
    phase: candidates[0].phase,
    stores: candidates.some(({ stores }) => stores),
    servesResources: candidates.some(servesResources),
  };
}

/** Whether a stage has resources of its own, which the server then has to declare. */
export function servesResources(stage: Middleware): boolean {
  return !!stage.readResource && stage.servesResources !== false;
}

/**
 * A stage's `result` hook, bound so that another hook can call it. A stage without one gets the identity
 * function.
 */
export function resultHookOf(stage: Middleware): ResultHook {
  return stage.result?.bind(stage) ?? ((result) => result);
}

/**
 * Runs a stage's hook by name. If it is missing, the input goes to `next`, or is returned for a hook that has
 * no `next`.
 */
function runHook(
  stage: Middleware | undefined,
  name: (typeof HOOKS)[number],
  input: unknown,
  second: unknown,
  third?: unknown,
): never {
  const hook = stage?.[name] as ((...params: unknown[]) => never) | undefined;
  if (hook) return hook.call(stage, input, second, third);
  return (typeof second === "function" ? second(input) : input) as never;
}
