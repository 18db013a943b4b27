// How a note names a call of `read_result`.

import { readerCall, storeUri } from "@toolpipe/core/internal";

/** The arguments of a call beside its id. */
export type QueryArguments = Record<string, string | number | string[]>;

/** The address that asks a stored result a query of `read_result`. A model is to copy it, so it has few escapes. */
export function queryUri(id: string, query: QueryArguments): string {
  const pairs = Object.entries(query).map(
    ([name, value]) => `${name}=${String(value).replace(/[%&+]/g, encodeURIComponent)}`,
  );
  return `${storeUri(id)}?${pairs.join("&")}`;
}

/** The tool and the id that a note names. */
export interface Asking {
  tool?: string;
  id?: string;
  /** Whether the note names the resource that takes the tool's queries: beside the tool, or in its place. */
  resource?: "too" | "only";
}

/** How a note names a query on its result. */
export function wayToAsk({ tool = "", id = "", resource }: Asking, query: QueryArguments): string {
  return resource === "only" ? queryUri(id, query) : readerCall(tool, id, query);
}
