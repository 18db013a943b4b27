// A stage that has a `conceal` function, such as `redact`, removes secrets from results. A secret could
// bypass it in two ways: an inner stage could store the result first, or the secret could be in data that no
// hook sees. This file prevents both.

import type { Middleware } from "../contract/middleware.js";
import { keyOfStep, pointerStep } from "../json/pointer.js";
import type { Change } from "./changes.js";
import { forward } from "./forward.js";
import { Stage } from "./stage.js";

/**
 * Returns the stages as they are run. Each redacting stage is repeated just inside every storing stage that
 * would otherwise see a result before it. The repeat runs the stage's hooks, because `conceal` alone knows
 * neither the tool's schema nor a `when` condition.
 */
export function withConcealingBeforeStores(stages: readonly Stage[]): Stage[] {
  const running: Stage[] = [];
  const repeats: Stage[] = [];
  for (const stage of stages) {
    const { middleware, listeners } = stage;
    const index = running.push(stage) - 1;
    for (const repeat of middleware.stores ? repeats : []) {
      running.push(repeat);
      (running[repeat.repeats as number] as Stage).isRepeated = true;
    }
    if (middleware.conceal) repeats.push(new Stage(hooksOnResults(middleware), listeners, index));
  }
  return running;
}

/**
 * Like `withConcealingBeforeStores`, for a pipeline that runs inside other pipelines, whose stages are
 * `outer`. Their redacting stages are treated as if they came first in this pipeline.
 */
export function withConcealingOf(outer: readonly Stage[], stages: readonly Stage[]): Stage[] {
  const copies = outer.flatMap(({ middleware, listeners }) =>
    middleware.conceal
      ? new Stage({ ...hooksOnResults(middleware), conceal: middleware.conceal.bind(middleware) }, listeners)
      : [],
  );
  return withConcealingBeforeStores([...copies, ...stages]);
}

/** A copy of a middleware with only the hooks that see results and resources. */
function hooksOnResults(middleware: Middleware): Middleware {
  const { name, result, callTool, readResource } = forward([middleware]);
  return { name, result, callTool, readResource, servesResources: false };
}

/**
 * Throws if a stage is about to store a result that has not been redacted yet, because the stage doesn't
 * declare `stores: true`.
 */
export function checkMayStore(stages: readonly Stage[], stage: Stage): void {
  if (stage.middleware.stores) return;
  const [all, index] = [stages.map(({ middleware }) => middleware), stages.indexOf(stage)];
  // A redacting stage further out is too late, unless the pipeline also lists it further in.
  const late = all.slice(0, index).find((outer) => outer.conceal && !all.includes(outer, index));
  if (late)
    throw new TypeError(
      `"${stage.middleware.name}" stores a result before "${late.name}" has seen it; give it stores: true`,
    );
}

/** Passes a value through the `conceal` function of each of these stages, innermost first. */
export function concealIn<T>(stages: readonly Stage[], value: T): T {
  return stages.reduceRight(
    (rest, { middleware }) => (middleware.conceal ? (middleware.conceal(rest) as T) : rest),
    value,
  );
}

/**
 * Removes secrets from the paths of changes. A change holds no value, but its path is made of keys, and a key
 * may be a secret.
 */
export function concealPaths(stages: readonly Stage[], changes: Change[]): Change[] {
  if (changes.length === 0 || !stages.some(({ middleware }) => middleware.conceal)) return changes;
  const concealStep = (step: string): string => pointerStep(concealIn(stages, keyOfStep(step)));
  return changes.map((change) => ({ ...change, path: change.path.replace(/[^/]+/g, concealStep) }));
}
