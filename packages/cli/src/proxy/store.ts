import type { Store } from "@toolpipe/core";
import { fileStore, memoryStore } from "@toolpipe/store";
import { UsageError } from "../usage-error.js";
import type { Settings } from "./settings.js";

/** Gives the function that makes the store of one connection. A folder or a bucket is there to outlive the session. */
export async function storesFor({ store = {} }: Settings): Promise<(sessionId?: string) => Store> {
  const { directory, s3, ...bounds } = store;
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
  const shared = directory ? fileStore({ directory, ...bounds }) : memoryStore(bounds);
  return (sessionId) => (sessionId && !directory ? keptFor(sessionId, shared) : shared);
}

function keptFor(owner: string, store: Store): Store {
  const has = store.has?.bind(store);
  return {
    put: (entry) => store.put(entry, owner),
    get: (id) => store.get(id, owner),
    has: has && ((id) => has(id, owner)),
  };
}
