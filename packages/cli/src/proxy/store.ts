import type { Store } from "@toolpipe/core";
import { cacheStore, fileStore, memoryStore } from "@toolpipe/store";
import { UsageError } from "../usage-error.js";
import type { Settings } from "./settings.js";

/**
 * Gives the function that makes the store of one connection. A folder or a bucket is there to outlive the session.
 * `filters` describes the stages that may keep something from the model: `redact`, and those of a module.
 */
export async function storesFor(
  { store = {}, http }: Settings,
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
    return (sessionId) => (sessionId ? keptFor(sessionId, shared) : shared);
  }
  const folder = directory
    ? fileStore({ directory, ...bounds })
    : cacheStore({ ...bounds, scope: await scopeOf(filters) });
  return () => folder;
}

/**
 * A stored result is read without passing the stages again. So a proxy that filters must not serve what another has
 * stored unfiltered, as the proxy behind it may have. The options are hashed, since they may name secrets.
 */
async function scopeOf(filters: unknown[]): Promise<string | undefined> {
  if (filters.length === 0) return undefined;
  const { createHash } = await import("node:crypto");
  return createHash("sha256").update(JSON.stringify(filters)).digest("base64url");
}

function keptFor(owner: string, store: Store): Store {
  const has = store.has?.bind(store);
  return {
    put: (entry) => store.put(entry, owner),
    get: (id) => store.get(id, owner),
    has: has && ((id) => has(id, owner)),
  };
}
