// Remembers the results for which each caller has recently been given a map (an outline of the result), so
// that a similar result can get a shorter one. A note never names the earlier result: several conversations
// may share a connection, and an id would let one conversation read another's result.
import type { RequestContext } from "@toolpipe/core";
import { RecentMap } from "@toolpipe/core/internal";
import type { SeenResult } from "../map/similarity.js";
import type { BudgetSettings } from "../options.js";

/**
 * A result is forgotten after this long. By then the model may be in another conversation, or may have lost
 * the map from its history.
 */
const MAX_AGE_MS = 5 * 60_000;
/** How many results are remembered for each caller. */
const MAX_RESULTS = 4;
const MAX_CALLERS = 500;

type TimedSeenResult = SeenResult & { at: number };

/**
 * The records of each `budget` instance, by caller. A caller's key is a string, or an object that identifies
 * its connection.
 */
const budgets = new WeakMap<
  BudgetSettings,
  { named: RecentMap<string, TimedSeenResult[]>; connected: WeakMap<object, TimedSeenResult[]> }
>();

/** Returns the caller's unexpired records. If `latest` is given, it replaces them first. */
function recentResults(
  settings: BudgetSettings,
  { callerKey, sessionId }: RequestContext,
  latest?: TimedSeenResult[],
): TimedSeenResult[] {
  const callers = budgets.get(settings) ?? { named: new RecentMap(MAX_CALLERS), connected: new WeakMap() };
  budgets.set(settings, callers);
  const [map, key] = (
    typeof callerKey === "object"
      ? [callers.connected, callerKey]
      : [callers.named, JSON.stringify([callerKey, sessionId])]
  ) as [Map<unknown, TimedSeenResult[]>, unknown];
  if (latest) map.set(key, latest);
  return (map.get(key) ?? []).filter(({ at }) => Date.now() - at < MAX_AGE_MS);
}

/** The results that this caller has recently been given a map of, the latest first. */
export function seenBy(settings: BudgetSettings, context: RequestContext): SeenResult[] {
  return recentResults(settings, context);
}

/** Records a result as seen. `replaced` is the earlier result that it resembles, whose record is dropped. */
export function recordSeen(
  settings: BudgetSettings,
  context: RequestContext,
  seen: SeenResult,
  replaced: SeenResult | undefined,
): void {
  const others = recentResults(settings, context).filter((entry) => entry !== replaced);
  recentResults(settings, context, [{ ...seen, at: Date.now() }, ...others].slice(0, MAX_RESULTS));
}
