// Chooses the store in which the proxy keeps cut results and offloaded payloads: an S3 bucket, a given
// folder, memory (the default over HTTP) or ~/.cache/toolpipe (the default on stdio).

import type { Store } from "@toolpipe/core";
import { cacheStore, fileStore, memoryStore } from "@toolpipe/store";
import { UsageError } from "../usage-error.js";
import type { ProxyCommandSettings } from "./settings.js";

/**
 * Returns a function that gives the store for a session. In memory, each session sees only its own entries. A
 * folder or a bucket is not divided by session, since its entries are meant to outlive one. `filters`
 * describes the stages that may hide something from the model: `redact`, plugins, and those of a config
 * module.
 */
export async function storesFor(
  { store = {}, http }: ProxyCommandSettings,
  filters: unknown[],
): Promise<(sessionId?: string) => Store> {
  const { directory, s3, memory = !!http, ...bounds } = store;
  if (s3) {
    const { s3Store } = await import("@toolpipe/store/s3").catch((cause: unknown) => {
      throw new UsageError(
        '"store.s3" needs the AWS SDK: install it beside toolpipe, with npm install @aws-sdk/client-s3',
        { cause },
      );
    });
    const bucket = s3Store({ ...s3, ttlMs: bounds.ttlMs });
    return () => bucket;
  }
  if (!directory && memory) {
    const shared = memoryStore(bounds);
    return (sessionId) => (sessionId ? ownedBy(sessionId, shared) : shared);
  }
  const folder = directory
    ? fileStore({ directory, ...bounds })
    : cacheStore({ ...bounds, scope: await scopeOf(filters) });
  return () => folder;
}

/**
 * Returns the scope that limits which entries of the shared cache this proxy can read. A stored result is
 * read without passing the stages again, so a proxy that filters must not serve what another proxy, such as
 * one behind it, has stored unfiltered. The filters are hashed, since their options may name secrets.
 */
async function scopeOf(filters: unknown[]): Promise<string | undefined> {
  if (filters.length === 0) return undefined;
  const { createHash } = await import("node:crypto");
  return createHash("sha256").update(JSON.stringify(filters)).digest("base64url");
}

/** Returns a view of `store` in which every entry belongs to `owner`. */
function ownedBy(owner: string, store: Store): Store {
  const has = store.has?.bind(store);
  return {
    put: (entry) => store.put(entry, owner),
    get: (id) => store.get(id, owner),
    has: has && ((id) => has(id, owner)),
  };
}
