// How a note names a call of `read_result`.

import { READ_RESULT, readerCall, storeUri } from "@toolpipe/core/internal";

export { READ_RESULT, readerCall };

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

export const PAGE_LENGTH = /~~([1-9]\d{0,9})$/;

/** An id that asks for shorter pages. A model passes an id on as it is, so this needs no argument of its own. */
export function withPageLength(id: string, pageLength: number): string {
  return `${id.replace(PAGE_LENGTH, "")}~~${pageLength}`;
}

/** JSON may wrap a page, which has a visible text. */
export const MAX_INNER_DEPTH = 2;
const INNER = "~text";
const SUFFIXES = new RegExp(`((?:${INNER}){0,${MAX_INNER_DEPTH + 1}})(?:~~[1-9]\\d{0,9})?$`);

/** The id of a text inside a stored one. That text is made when it is asked for, so it takes no room and never expires first. */
export function innerId(id: string, depth: number): string {
  return id.replace(PAGE_LENGTH, "") + INNER.repeat(depth);
}

/** How many texts the one with this id is inside. */
export function innerDepthOf(id: string): number {
  return (SUFFIXES.exec(id)?.[1]?.length ?? 0) / INNER.length;
}

/** The id in the store, for one that a note has given. */
export function storeIdOf(id: string): string {
  return id.replace(SUFFIXES, "");
}
