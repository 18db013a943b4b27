// The one place that knows every hook of a middleware, so that a stage which stands for others can't forget one.

import { PAGE_HOOK, READER_HOOK } from "../contract/marks.js";
import type { Middleware, RequestContext } from "../contract/middleware.js";
import type { OwnMiddleware } from "../contract/reader.js";

export const HOOKS = ["result", "callTool", "listTools", "readResource", "notify"] as const;

export type ResultHook = NonNullable<Middleware["result"]>;

/** Picks the stage that is to run a hook, given that hook's first argument. With `undefined`, the input passes. */
type Choose = (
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
  const has = (key: keyof OwnMiddleware): boolean => candidates.some((stage) => stage[key]);
  const stage: OwnMiddleware = {
    name: candidates[0].name,
    phase: candidates[0].phase,
    stores: has("stores"),
    servesResources: candidates.some(servesResources),
  };
  for (const name of HOOKS.filter(has)) {
    stage[name] = (input: unknown, second: unknown, third?: unknown) => {
      const context = (typeof second === "function" ? third : second) as RequestContext;
      return runHook(choose(context, name, input), name, input, second, third);
    };
  }
  const concealing = candidates.filter(({ conceal }) => conceal);
  if (has("conceal")) stage.conceal = (value) => concealing.reduce((rest, one) => one.conceal?.(rest), value);
  if (has(READER_HOOK)) stage[READER_HOOK] = (context) => choose(context, "reader")?.[READER_HOOK]?.(context);
  if (has(PAGE_HOOK))
    stage[PAGE_HOOK] = (request, context) => choose(context, "reader")?.[PAGE_HOOK]?.(request, context);
  return stage;
}

/** Whether a stage has resources of its own, which the server then has to declare. */
export function servesResources(stage: Middleware): boolean {
  return !!stage.readResource && stage.servesResources !== false;
}

/** A stage's `result` hook, as a function that may be called from another hook. */
export function resultHookOf(stage: Middleware): ResultHook {
  return (result, context) => runHook(stage, "result", result, context);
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
