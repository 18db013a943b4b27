// An agent has one `read_result`, but its tools may come from several calls of `mcpTools`, and `compactHistory` is given
// none of them. This file has all that they share through the process. It holds nothing alive but the default stores.

import type { Store, StoreEntry, ToolResult } from "@toolpipe/core";
import { READ_RESULT, RecentMap, storeIdOf } from "@toolpipe/core/internal";
import type { BoundTool } from "../bound-tool.js";

/** Calls a server's own `read_result`. */
export type AskServer = (
  args: Record<string, unknown>,
  id?: string,
  signal?: AbortSignal,
) => Promise<ToolResult>;

/** Makes an entry anew from a conversation's history. */
export type Original = () => StoreEntry;

/** How many ids of notes are remembered. */
export const MAX_IDS = 100_000;

/** Where the ids in the latest notes lead, for as long as something else holds that. */
class ById<Target extends object> {
  readonly #targets = new RecentMap<string, WeakRef<Target>>(MAX_IDS);

  set(id: string, target: Target): void {
    this.#targets.set(storeIdOf(id), new WeakRef(target));
  }

  get(id: string): Target | undefined {
    return this.#targets.get(storeIdOf(id))?.deref();
  }
}

/** The server whose note has given an id, so that the others need not be shown it. */
export const servers = new ById<AskServer>();
/** The part of a history that an id stands for, which can be read even if its store has forgotten it. */
export const originals = new ById<Original>();

const defaultStores: Partial<Record<"results" | "history", Promise<Store>>> = {};
let stores: WeakRef<Store>[] = [];

/** The store that was given, or this process's for the purpose. With two, a history's images push out no tool's data. */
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

/** Every store that `storeFor` has given. */
export function storesInUse(): Store[] {
  return stores.flatMap((each) => each.deref() ?? []);
}

/** The frameworks' tools that stand for a `read_result`; `undefined` until there is one. */
let readers: WeakSet<object> | undefined;

/** Notes which of a framework's tools stands for this one, and gives it back. */
export function madeOf<FrameworkTool extends object>(bound: BoundTool, tool: FrameworkTool): FrameworkTool {
  if (bound.isReader) readers = (readers ?? new WeakSet()).add(tool);
  return tool;
}

export const isAddedReader = (tool: object): boolean => !!readers?.has(tool);

/** Whether a model can call `read_result`. Where its tools are not known, it may if this process has made one. */
export function offersReader(tools?: readonly object[]): boolean {
  return !!readers && (tools?.some((tool) => "name" in tool && tool.name === READ_RESULT) ?? true);
}
