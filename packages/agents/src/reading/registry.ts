// The process-wide state behind `read_result`. An agent has one such tool, but its tools may come from
// several calls of `mcpTools`, and `compactHistory` has no reference to any of them. They find each other's
// ids and stores here. All references are weak, except those to the default stores.

import type { Store, StoreEntry, ToolResult } from "@toolpipe/core";
import { READ_RESULT, RecentMap, storeIdOf } from "@toolpipe/core/internal";
import type { BoundTool } from "../bound-tool.js";

/** Calls a server's own `read_result`. */
export type ServerReaderCall = (
  args: Record<string, unknown>,
  callId?: string,
  signal?: AbortSignal,
) => Promise<ToolResult>;

/** Rebuilds a store entry from the message in a conversation's history that it came from. */
export type HistoryEntryFactory = () => StoreEntry;

/** The most ids that a table remembers. */
export const MAX_IDS = 100_000;

/** A map from the most recently used store ids to weakly held values. */
class WeakIdMap<Value extends object> {
  readonly #targets = new RecentMap<string, WeakRef<Value>>(MAX_IDS);

  set(id: string, target: Value): void {
    this.#targets.set(storeIdOf(id), new WeakRef(target));
  }

  get(id: string): Value | undefined {
    return this.#targets.get(storeIdOf(id))?.deref();
  }
}

/**
 * For each id in a server's note, the call to that server's `read_result`, so that no other server is sent
 * the id.
 */
export const serverReaders = new WeakIdMap<ServerReaderCall>();
/**
 * For each id in a note of `compactHistory`, the content in the history. It stays readable if the store has
 * lost it.
 */
export const historyEntries = new WeakIdMap<HistoryEntryFactory>();

const defaultStores: Partial<Record<"results" | "history", Promise<Store>>> = {};
let stores: WeakRef<Store>[] = [];

/**
 * Returns the given store, or else the process's default store for this purpose, and registers it for
 * `storesInUse`. There are two default stores so that a history's images can't evict the rest of a cut
 * result.
 */
export async function storeFor(
  purpose: keyof typeof defaultStores,
  given: Store | undefined,
): Promise<Store> {
  if (!given)
    defaultStores[purpose] ??= import("@toolpipe/store/memory").then(({ memoryStore }) => memoryStore());
  const store = given ?? ((await defaultStores[purpose]) as Store);
  stores = [...stores.filter((each) => ![store, undefined].includes(each.deref())), new WeakRef(store)];
  return store;
}

/** Every store that `storeFor` has returned and that hasn't been garbage-collected. */
export function storesInUse(): Store[] {
  return stores.flatMap((each) => each.deref() ?? []);
}

/**
 * The framework tools that were made from the `read_result` that `mcpTools` adds, as opposed to a server's
 * own. `undefined` until the first is made.
 */
let readers: WeakSet<object> | undefined;

/** Records a framework's tool if it was made from an added `read_result`, and returns it. */
export function trackIfReader<FrameworkTool extends object>(
  bound: BoundTool,
  tool: FrameworkTool,
): FrameworkTool {
  if (bound.isReader) readers = (readers ?? new WeakSet()).add(tool);
  return tool;
}

export const isAddedReader = (tool: object): boolean => !!readers?.has(tool);

/**
 * Whether the model can call `read_result`. If its tools are unknown, it is assumed to if this process has
 * made one.
 */
export function offersReadResult(tools?: readonly object[]): boolean {
  return !!readers && (tools?.some((tool) => "name" in tool && tool.name === READ_RESULT) ?? true);
}
