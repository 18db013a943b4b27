// `read_result` is `budget`'s tool, but only `mediaGate` can make a tile of an image. They meet at the store that they share.
import type { Context } from "../middleware.js";
import type { ToolResult } from "../protocol/types.js";
import type { Store, StoreEntry } from "./store.js";

/** A tool that reads on in a store, and can give images. */
export interface Reader {
  tool: string;
  store: Store;
  /** The most bytes of one of its answers. */
  maxBytes: number;
}

/** Answers `read_result` with `page`, for an entry that is no result. */
export type PageServer = (
  request: { entry: StoreEntry; id: string; page: number; tool: string },
  context: Context,
) => Promise<ToolResult>;

const servers = new WeakMap<Store, Map<string, PageServer>>();

/**
 * Takes on the pages of a store's entries of one MIME type, or with `"*"` of any other. The latest server of a type
 * is asked, so entries say all that it needs.
 */
export function servePages(store: Store, mimeType: string, server: PageServer): void {
  servers.set(store, (servers.get(store) ?? new Map<string, PageServer>()).set(mimeType, server));
}

export function pageServerOf(store: Store, mimeType: string): PageServer | undefined {
  return servers.get(store)?.get(mimeType) ?? servers.get(store)?.get("*");
}
