// The one place that knows every hook of a middleware, so that a stage which stands for others can't forget one.

import {
  IMAGE_LIMITS_HOOK,
  PAGE_HOOK,
  READER_HOOK,
  REFERENCES_HOOK,
  SLICER_HOOK,
} from "../contract/marks.js";
import type { Middleware, RequestContext } from "../contract/middleware.js";
import type { OwnMiddleware } from "../contract/reader.js";

export const HOOKS = ["result", "callTool", "listTools", "readResource", "notify"] as const;

export type ResultHook = NonNullable<Middleware["result"]>;

/** Picks the stage that is to run a hook, given that hook's first argument. With `undefined`, the input passes. */
export type Choose = (
  context: RequestContext,
  hook: (typeof HOOKS)[number] | "reader",
  input?: unknown,
) => OwnMiddleware | undefined;

/**
 * Makes a stage that hands each hook to the stage that `choose` picks. The engine reads which hooks a stage has before
 * any request, so this one has those of its `candidates`, and the name and phase of the first.
 */
export function forward(
  candidates: [OwnMiddleware, ...OwnMiddleware[]],
  choose: Choose = () => candidates[0],
): OwnMiddleware {
  const hooks: Middleware = {
    name: candidates[0].name,
    // Every call passes this hook in each of `forHost`'s stages, so it is not looked up by its name.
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
    // The engine doesn't read these, so a stage that is chosen may have them though no candidate has.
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

/** A stage's `result` hook, as a function that may be called from another hook. */
export function resultHookOf(stage: Middleware): ResultHook {
  return stage.result?.bind(stage) ?? ((result) => result);
}

/** Where there is no such hook, the input goes on to `next`, or is given back if the hook has no `next`. */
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
