// To "offload" is to move data out of a result into a store, and leave a link to it. This folder does that
// for all middleware. It ties each entry to its caller, so that nobody else can read it. And it turns a
// store's errors into failures that can be put in a note, so that a broken store doesn't cost the rest of the
// result.

import type { RequestContext } from "../contract/middleware.js";
import type { Store, StoreEntry, StoreFailure } from "../contract/store.js";
import { identityOf, ownerOf } from "../engine/caller.js";
import { checkMayStore } from "../engine/conceal.js";
import { internalsOf } from "../engine/context.js";
import { isRecord } from "../json/values.js";
import type { Rule } from "../options/rules.js";

/** The `checkOptions` rule for an option that takes a store. */
export const storeRule: Rule = {
  takes: "a store, such as memoryStore() of @toolpipe/store",
  test: (value) => isRecord(value) && typeof value.put === "function" && typeof value.get === "function",
};

export const DAMAGED: StoreFailure = { failure: "its stored copy is damaged", isDamaged: true };

/** Builds a sentence with no full stop, such as "The link can't be read now: the store is unavailable". */
export function whyUnreadable(subject: string, { failure, isDamaged }: StoreFailure): string {
  return `${subject} can't be read${isDamaged ? "" : " now"}: ${failure}`;
}

/**
 * Stores an entry that only this caller can read. Throws if the stage would store a result before it is
 * redacted.
 */
export async function offload(
  store: Store,
  entry: StoreEntry,
  context: RequestContext,
): Promise<{ id: string } | StoreFailure> {
  const { state, stage } = internalsOf(context);
  if (state && stage) checkMayStore(state.stages, stage);
  // Any object that is unique to the request will do. A context that no pipeline has made has no state.
  const batch = state?.batch ?? context.signal;
  return useStore(context, async (owner) => {
    // A whole team may send one Authorization header. So without a verified identity, each session gets its
    // own share of the store's space.
    const account = identityOf(context) === undefined ? (context.sessionId ?? owner) : owner;
    return { id: await store.put({ ...entry, batch, account }, owner) };
  });
}

/** Fetches an entry that was stored for this caller; `undefined` if it is unknown or has expired. */
export function fetchOffloaded(
  store: Store,
  id: string,
  context: RequestContext,
): Promise<StoreEntry | StoreFailure | undefined> {
  return useStore(context, (owner) => store.get(id, owner));
}

/** The failure's description, by the `code` of the error that the store threw. */
const FAILURES = new Map<unknown, string>([
  ["ENOSPC", "the store's disk is full"],
  ["EDQUOT", "the store's disk is full"],
  ["EFBIG", "it is too large for the store"],
  ["EBATCH", "this result has filled the store"],
]);

/**
 * Runs a store operation with the caller's owner id. An error goes to `onError`, and is returned as a
 * `StoreFailure` that is safe to show.
 */
export async function useStore<T>(
  context: RequestContext,
  use: (owner: string | undefined) => Promise<T>,
): Promise<T | StoreFailure> {
  try {
    return await use(await ownerOf(context));
  } catch (error) {
    context.reportError(error);
    const code = isRecord(error) && error.code;
    return code === "EDAMAGED" ? DAMAGED : { failure: FAILURES.get(code) ?? "the store is unavailable" };
  }
}
