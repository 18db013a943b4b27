// The results that each caller has just been given a map of. A note never names one of them: several conversations may
// share a connection, and an id would let one read another's result.
import type { RequestContext } from "@toolpipe/core";
import { RecentMap } from "@toolpipe/core/internal";
import type { Seen } from "../map/likeness.js";
import type { Settings } from "../options.js";

/** After a longer pause, the model may be in another conversation, or may have lost the map from its history. */
const MAX_PAUSE_MS = 5 * 60_000;
const MAX_SHAPES = 4;
const MAX_CALLERS = 500;

type Entry = Seen & { at: number };

/** A caller's key is a string, or an object that stands for its connection. */
const budgets = new WeakMap<
  Settings,
  { named: RecentMap<string, Entry[]>; connected: WeakMap<object, Entry[]> }
>();

function entriesOf(settings: Settings, { callerKey, sessionId }: RequestContext, latest?: Entry[]): Entry[] {
  const callers = budgets.get(settings) ?? { named: new RecentMap(MAX_CALLERS), connected: new WeakMap() };
  budgets.set(settings, callers);
  const [map, key] = (
    typeof callerKey === "object"
      ? [callers.connected, callerKey]
      : [callers.named, JSON.stringify([callerKey, sessionId])]
  ) as [Map<unknown, Entry[]>, unknown];
  if (latest) map.set(key, latest);
  return (map.get(key) ?? []).filter(({ at }) => Date.now() - at < MAX_PAUSE_MS);
}

/** The latest first. */
export function seenBy(settings: Settings, context: RequestContext): Seen[] {
  return entriesOf(settings, context);
}

/** `replaced` is the earlier result that this one was found to be like. */
export function noteAsSeen(
  settings: Settings,
  context: RequestContext,
  seen: Seen,
  replaced: Seen | undefined,
): void {
  const others = entriesOf(settings, context).filter((entry) => entry !== replaced);
  entriesOf(settings, context, [{ ...seen, at: Date.now() }, ...others].slice(0, MAX_SHAPES));
}
