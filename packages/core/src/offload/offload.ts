import { StageContext } from "../engine/context.js";
import { ownerOf } from "../engine/owner.js";
import { isRecord } from "../json/values.js";
import type { RequestContext } from "../middleware.js";
import type { Rule } from "../options/rules.js";
import type { Store, StoreEntry } from "./store.js";
import { storeUri } from "./uri.js";

export const storeRule: Rule = {
  takes: "a store, such as memoryStore() of @toolpipe/store",
  test: (value) => isRecord(value) && typeof value.put === "function" && typeof value.get === "function",
};

/** Why a store could not be used, in words that are safe for a peer. The cause has gone to `onError`. */
export interface StoreFailure {
  failure: string;
  /** The entry's bytes are no longer those that were stored, so that trying again won't help. */
  isDamaged?: true;
}

export const DAMAGED: StoreFailure = { failure: "its stored copy is damaged", isDamaged: true };

/** A sentence with no full stop, such as "The link can't be read now: the store is unavailable". */
export function whyUnreadable(subject: string, { failure, isDamaged }: StoreFailure): string {
  return `${subject} can't be read${isDamaged ? "" : " now"}: ${failure}`;
}

/** Puts a payload in a store, for this caller alone. A store that fails must not cost the rest of the result. */
export async function offload(
  store: Store,
  entry: StoreEntry,
  context: RequestContext,
): Promise<{ id: string; uri: string } | StoreFailure> {
  try {
    const owner = await ownerOf(context);
    const account = owner ?? context.sessionId;
    const id = await store.put({ ...entry, batch: batchOf(context), account }, owner);
    rememberId(store, id);
    return { id, uri: storeUri(id) };
  } catch (error) {
    return failed(error, context);
  }
}

/** Gets back what was offloaded for this caller; `undefined` if there is no such thing any more. */
export async function fetchOffloaded(
  store: Store,
  id: string,
  context: RequestContext,
): Promise<StoreEntry | StoreFailure | undefined> {
  try {
    return await store.get(id, await ownerOf(context));
  } catch (error) {
    return failed(error, context);
  }
}

/** Whether an entry is still there for this caller, at the least cost that the store allows. */
export async function isOffloaded(
  store: Store,
  id: string,
  context: RequestContext,
): Promise<boolean | StoreFailure> {
  try {
    const owner = await ownerOf(context);
    return store.has ? await store.has(id, owner) : (await store.get(id, owner)) !== undefined;
  } catch (error) {
    return failed(error, context);
  }
}

/** A store forgets an entry whole, so only this tells an id that has expired from one of another server's. */
const givenIds = new WeakMap<Store, Set<string>>();
const MAX_REMEMBERED = 10_000;

function rememberId(store: Store, id: string): void {
  const ids = givenIds.get(store) ?? new Set();
  givenIds.set(store, ids.add(id));
  if (ids.size > MAX_REMEMBERED) ids.delete(ids.values().next().value as string);
}

/** Whether an id is among the last 10,000 that this process has had from a store. */
export function wasOffloaded(store: Store, id: string): boolean {
  return givenIds.get(store)?.has(id) ?? false;
}

/** An empty object for each request, so that a store which keeps it doesn't keep the request. */
const batches = new WeakMap<object, object>();

function batchOf(context: RequestContext): object {
  const request = StageContext.stateOf(context) ?? context.signal;
  const batch = batches.get(request) ?? {};
  batches.set(request, batch);
  return batch;
}

/** By the `code` of what a store threw. */
const FAILURES = new Map<unknown, string>([
  ["ENOSPC", "the store's disk is full"],
  ["EDQUOT", "the store's disk is full"],
  ["EFBIG", "it is too large for the store"],
  ["EBATCH", "this result has filled the store"],
]);

function failed(error: unknown, context: RequestContext): StoreFailure {
  context.reportError(error);
  const code = isRecord(error) && error.code;
  return code === "EDAMAGED" ? DAMAGED : { failure: FAILURES.get(code) ?? "the store is unavailable" };
}
