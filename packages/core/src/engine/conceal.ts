// A stage that has `conceal` takes secrets out. A secret could get past it in two ways: into the store of a stage further
// in, and through something that no hook sees. Both are closed here.

import type { Middleware } from "../contract/middleware.js";
import { keyOfStep, pointerStep } from "../json/pointer.js";
import type { Change } from "./changes.js";
import { forward } from "./forward.js";
import { Stage } from "./stage.js";

/**
 * The stages as they run. Each stage that takes secrets out runs once more just inside every stage that stores and that
 * would otherwise be given a result first. `conceal` alone would not do there, as it knows no schema and no `when`.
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

/** The stages as they run inside other pipelines, whose stages are `outer`: as if those that conceal came first in this one. */
export function withConcealingOf(outer: readonly Stage[], stages: readonly Stage[]): Stage[] {
  const copies = outer.flatMap(({ middleware, listeners }) =>
    middleware.conceal
      ? new Stage({ ...hooksOnResults(middleware), conceal: middleware.conceal.bind(middleware) }, listeners)
      : [],
  );
  return withConcealingBeforeStores([...copies, ...stages]);
}

function hooksOnResults(middleware: Middleware): Middleware {
  const { name, result, callTool, readResource } = forward([middleware]);
  return { name, result, callTool, readResource, servesResources: false };
}

/** Throws if a stage is about to store secrets, because it has not said that it stores and so is given them. */
export function checkMayStore(stages: readonly Stage[], stage: Stage): void {
  if (stage.middleware.stores) return;
  const [all, index] = [stages.map(({ middleware }) => middleware), stages.indexOf(stage)];
  const late = all.slice(0, index).find((outer) => outer.conceal && !all.includes(outer, index));
  if (late)
    throw new TypeError(
      `"${stage.middleware.name}" stores a result before "${late.name}" has seen it; give it stores: true`,
    );
}

/** A value as the `conceal` functions of these stages leave it. */
export function concealIn<T>(stages: readonly Stage[], value: T): T {
  return stages.reduceRight(
    (rest, { middleware }) => (middleware.conceal ? (middleware.conceal(rest) as T) : rest),
    value,
  );
}

/** A change holds no value, but its path is made of keys, and a key may be a secret. */
export function concealPaths(stages: readonly Stage[], changes: Change[]): Change[] {
  if (changes.length === 0 || !stages.some(({ middleware }) => middleware.conceal)) return changes;
  const concealStep = (step: string): string => pointerStep(concealIn(stages, keyOfStep(step)));
  return changes.map((change) => ({ ...change, path: change.path.replace(/[^/]+/g, concealStep) }));
}
