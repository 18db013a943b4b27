// How a note names a call of `read_result`.

import { storeUri } from "@toolpipe/core/internal";

export const READ_RESULT = "read_result";

export function readerCall(tool: string, id: string, args: Record<string, string | number>): string {
  return `${tool} ${JSON.stringify({ id, ...args })}`;
}

/** The address that asks a stored result a query of `read_result`. A model is to copy it, so it has few escapes. */
export function queryUri(id: string, query: Record<string, string | number>): string {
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
export function wayToAsk(
  { tool = "", id = "", resource }: Asking,
  query: Record<string, string | number>,
): string {
  return resource === "only" ? queryUri(id, query) : readerCall(tool, id, query);
}

export const PAGE_LENGTH = /~~([1-9]\d{0,9})$/;

/** An id that asks for shorter pages. A model passes an id on as it is, so this needs no argument of its own. */
export function withPageLength(id: string, pageLength: number): string {
  return `${storeIdOf(id)}~~${pageLength}`;
}

/** The id in the store, for one that a note has given. */
export function storeIdOf(id: string): string {
  return id.replace(PAGE_LENGTH, "");
}
