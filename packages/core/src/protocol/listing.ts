// Helpers for listings: the paginated responses to `tools/list` and similar methods.
// https://modelcontextprotocol.io/specification/2025-11-25/server/utilities/pagination

import type { Tool } from "../contract/mcp.js";
import { isRecord, jsonEqual } from "../json/values.js";

type RawListingPage = Record<string, unknown>;

/** A listing that still has a new cursor after this many pages is treated as endless. */
const MAX_PAGES = 10_000;

/**
 * Fetches all pages of a listing. It stops when a page has no cursor or repeats an earlier cursor, when the
 * same items have come three times in a row, or when `fetchPage` returns `undefined`. It throws after 10,000
 * pages.
 */
export async function allPages(
  fetchPage: (params: { cursor?: string }) => Promise<RawListingPage | undefined>,
): Promise<RawListingPage[]> {
  const pages: RawListingPage[] = [];
  const followed = new Set<unknown>();
  for (let params = {}; pages.length < MAX_PAGES; ) {
    const page = await fetchPage(params);
    if (!page) return pages;
    pages.push(page);
    const cursor = page.nextCursor;
    if (cursor === undefined || cursor === null || followed.has(cursor) || repeatsItself(pages)) return pages;
    followed.add(cursor);
    params = { cursor };
  }
  throw new Error(`The listing did not end after ${MAX_PAGES} pages`);
}

/**
 * Whether the last three pages have the same items. A server that ignores cursors may still send a new one
 * each time.
 */
function repeatsItself(pages: RawListingPage[]): boolean {
  const [first, ...others] = pages.slice(-3).map((page) => Object.values(page).find(Array.isArray));
  return !!first?.length && others.length === 2 && others.every((items) => jsonEqual(items, first));
}

/**
 * The tools on these pages, without any that are too malformed to have a name. If two have the same name, the
 * first is kept.
 */
export function toolsOn(pages: RawListingPage[]): Tool[] {
  const named = pages
    .flatMap(({ tools }) => tools)
    .filter((tool): tool is Tool => isRecord(tool) && typeof tool.name === "string");
  const seen = new Set<string>();
  return named.filter(({ name }) => !seen.has(name) && seen.add(name));
}

/**
 * Whether a name could be an alias that `plainListing` has made. Every alias ends in a hash, so other names
 * can be ruled out without fetching the listing.
 */
export function mayBeAlias(name: string): boolean {
  return /_[0-9a-f]{8}$/.test(name);
}

/** Whether a tool accepts only calls that are made as tasks. */
export function requiresTask({ execution }: Tool): boolean {
  return isRecord(execution) && execution.taskSupport === "required";
}

export type ToolsByName = ReadonlyMap<string, Tool>;

/** Indexes tools by name. If two have the same name, the first is kept. */
export function byName(tools: Tool[]): ToolsByName {
  return new Map(tools.toReversed().map((tool) => [tool.name, tool]));
}
