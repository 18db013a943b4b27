import type { Tool } from "../contract/mcp.js";
import { isRecord, jsonEqual } from "../json/values.js";

type Page = Record<string, unknown>;

/** A listing that has a new cursor on each of this many pages is taken to have no end. */
const MAX_PAGES = 10_000;

/**
 * All pages of a listing. It ends where a page has no cursor or one that was followed before, where the same items
 * have come three times in a row, and where `fetchPage` gives `undefined`.
 */
export async function allPages(
  fetchPage: (params: { cursor?: string }) => Promise<Page | undefined>,
): Promise<Page[]> {
  const pages: Page[] = [];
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

/** A server that ignores cursors may still make a new one each time. */
function repeatsItself(pages: Page[]): boolean {
  const [first, ...others] = pages.slice(-3).map((page) => Object.values(page).find(Array.isArray));
  return !!first?.length && others.length === 2 && others.every((items) => jsonEqual(items, first));
}

/** The tools on these pages, less what is too malformed to have a name. Of two with one name, the first counts. */
export function toolsOn(pages: Page[]): Tool[] {
  const named = pages
    .flatMap(({ tools }) => tools)
    .filter((tool): tool is Tool => isRecord(tool) && typeof tool.name === "string");
  const seen = new Set<string>();
  return named.filter(({ name }) => !seen.has(name) && seen.add(name));
}

/** An alias ends in a hash, so that no listing has to be asked for to know that another name is none. */
export function mayBeAlias(name: string): boolean {
  return /_[0-9a-f]{8}$/.test(name);
}

/** Whether a tool answers only calls that are made as tasks. */
export function requiresTask({ execution }: Tool): boolean {
  return isRecord(execution) && execution.taskSupport === "required";
}

export type ToolsByName = ReadonlyMap<string, Tool>;

/** Of two tools with one name, the first counts. */
export function byName(tools: Tool[]): ToolsByName {
  return new Map(tools.toReversed().map((tool) => [tool.name, tool]));
}
