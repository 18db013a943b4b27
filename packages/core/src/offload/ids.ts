// The ids that notes give: that of an entry in a store, and after it what is asked of the entry.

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
