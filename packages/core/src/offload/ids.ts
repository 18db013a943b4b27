// The ids that a model passes to `read_result`, the tool that reads stored results. Each is the id of a store
// entry, with optional suffixes: `~text` selects a text inside the stored one, and `~~N` asks for pages of
// length N.

export const PAGE_LENGTH = /~~([1-9]\d{0,9})$/;

/**
 * Makes an id ask for shorter pages. A model copies an id unchanged, so the tool needs no argument for this.
 */
export function withPageLength(id: string, pageLength: number): string {
  return `${id.replace(PAGE_LENGTH, "")}~~${pageLength}`;
}

/** How deep inner texts can be nested: JSON may wrap an HTML page, which in turn has a visible text. */
export const MAX_INNER_DEPTH = 2;
const INNER = "~text";
const SUFFIXES = new RegExp(`((?:${INNER}){0,${MAX_INNER_DEPTH + 1}})(?:~~[1-9]\\d{0,9})?$`);

/**
 * The id of a text inside a stored one. That text is derived on demand, so it takes no space and can't expire
 * before its source.
 */
export function innerId(id: string, depth: number): string {
  return id.replace(PAGE_LENGTH, "") + INNER.repeat(depth);
}

/** How many levels deep the text with this id is; 0 for the stored text itself. */
export function innerDepthOf(id: string): number {
  return (SUFFIXES.exec(id)?.[1]?.length ?? 0) / INNER.length;
}

/** Removes the suffixes from an id, which leaves the id in the store. */
export function storeIdOf(id: string): string {
  return id.replace(SUFFIXES, "");
}
