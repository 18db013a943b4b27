// Writes the example calls of `read_result` that appear in the note and the map of a cut result.

import { readerCall, storeUri } from "@toolpipe/core/internal";

/** The arguments of a `read_result` call, other than `id`. */
export type QueryArguments = Record<string, string | number | string[]>;

/**
 * Returns the resource URI that runs a `read_result` query on a stored result. A model has to copy it, so
 * only `%`, `&` and `+` are escaped.
 */
export function queryUri(id: string, query: QueryArguments): string {
  const pairs = Object.entries(query).map(
    ([name, value]) => `${name}=${String(value).replace(/[%&+]/g, encodeURIComponent)}`,
  );
  return `${storeUri(id)}?${pairs.join("&")}`;
}

/** The tool and the id that a note names. */
export interface QueryTarget {
  tool?: string;
  id?: string;
  /**
   * Whether the note also names the resource that takes the tool's queries (`"too"`), or names only that
   * resource (`"only"`).
   */
  resource?: "too" | "only";
}

/** Writes a query as a call of the tool, or as a resource URI if the note names only the resource. */
export function formatQueryCall(
  { tool = "", id = "", resource }: QueryTarget,
  query: QueryArguments,
): string {
  return resource === "only" ? queryUri(id, query) : readerCall(tool, id, query);
}
