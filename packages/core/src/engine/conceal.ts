// A stage that takes secrets out of results can't reach what leaves a pipeline by other ways. Core asks it there.
import { keyOfStep, pointerStep } from "../json/pointer.js";
import type { Middleware } from "../middleware.js";
import type { Change } from "./changes.js";
import type { Stage } from "./stage.js";

/** A value as the `conceal` functions of these middleware leave it. */
export function concealWith<T>(middleware: readonly Middleware[], value: T): T {
  return middleware.reduceRight((rest, each) => (each.conceal ? (each.conceal(rest) as T) : rest), value);
}

export function concealIn<T>(stages: readonly Stage[], value: T): T {
  return concealWith(
    stages.map(({ middleware }) => middleware),
    value,
  );
}

/** A change holds no value, but its path is made of keys, and a key may be a secret. */
export function concealPaths(stages: readonly Stage[], changes: Change[]): Change[] {
  if (changes.length === 0 || !stages.some(({ middleware }) => middleware.conceal)) return changes;
  const concealStep = (step: string): string => pointerStep(concealIn(stages, keyOfStep(step)));
  return changes.map((change) => ({ ...change, path: change.path.replace(/[^/]+/g, concealStep) }));
}
