import { createHash, randomBytes } from "node:crypto";
import type { Store } from "@toolpipe/core";
import { atLeast } from "@toolpipe/core/kit";
import { decode, encode } from "./format.js";

export const HOUR = 60 * 60 * 1000;

export const positive = atLeast(1);

/** Somewhere to keep bytes. A key is 64 hexadecimal digits. */
export interface Backend {
  write(key: string, bytes: Uint8Array): Promise<void>;
  read(key: string): Promise<Uint8Array | undefined>;
  remove(key: string): Promise<void>;
}

/** What all stores share: ids, owners, expiry and the format. */
export function createStore(
  backend: Backend,
  { ttlMs, maxBytes }: { ttlMs: number; maxBytes: number },
): Store {
  return {
    async put({ data, mimeType }, owner) {
      const bytes = encode({
        data,
        mimeType,
        owner,
        expires: ttlMs === Infinity ? undefined : Date.now() + ttlMs,
      });
      if (bytes.length > maxBytes) {
        const message = `An entry of ${bytes.length} bytes is over the store's maxBytes of ${maxBytes}`;
        throw Object.assign(new Error(message), { code: "EFBIG" });
      }
      const id = randomBytes(16).toString("base64url");
      await backend.write(keyOf(id), bytes);
      return id;
    },

    async get(id, owner) {
      const bytes = await backend.read(keyOf(id));
      if (!bytes) return undefined;
      const entry = decode(bytes);
      if (entry.expires !== undefined && entry.expires <= Date.now()) {
        await backend.remove(keyOf(id)).catch(() => {}); // A reader may have no right to delete.
        return undefined;
      }
      if (entry.owner !== undefined && entry.owner !== owner) return undefined;
      return { data: entry.data, mimeType: entry.mimeType };
    },
  };
}

/** A hash: no text of a caller's becomes a path, and a listing of the folder or bucket gives no id away. */
function keyOf(id: string): string {
  return createHash("sha256").update(id).digest("hex");
}
