// Tracks each caller's progress through the pages of `tools/list`, so that no tool is listed twice and the
// listing ends even if the server's cursors form a loop.
// https://modelcontextprotocol.io/specification/2025-11-25/server/utilities/pagination

import { parseJson, RecentMap } from "@toolpipe/core/internal";

/**
 * MCP requires a cursor to be a string. Any other cursor is sent to the caller as this prefix and its JSON,
 * so that the server can be given its original value back.
 */
const JSON_CURSOR = "toolpipe-json:";
/**
 * The listing ends after this many pages in a row with no new tool. A server that ignores cursors may still
 * make a new one each time.
 */
const MAX_PAGES_OF_REPEATS = 3;
/** How many cursors are remembered for one caller. */
const MAX_CURSORS = 1000;

/**
 * One pass of a caller through the listing: the number of the page on which each cursor and each tool name
 * first appeared.
 */
interface PaginationHistory {
  cursors: Map<string, number>;
  names: Map<string, number>;
}

/** The page that a cursor leads to, within one pass through the listing. */
interface CursorPosition {
  history: PaginationHistory;
  page: number;
  /** How many pages in a row, just before this one, had only tools that were already listed. */
  pagesOfRepeats: number;
}

/** For each caller, the position of each cursor that the caller was given. */
const positions = new WeakMap<object, Map<unknown, CursorPosition>>();

/** Tracks one requested page against the pages that the same caller has already received. */
export class ToolPageTracker {
  /** An object whose identity represents the caller, for use as a key. */
  readonly scope: object;
  /**
   * Whether the pages before this one are known. They are unknown on a stateless HTTP server, where each
   * request has its own connection. There, a loop is detected only when a page returns its own cursor.
   */
  readonly knowsEarlierPages: boolean;
  readonly #positions: Map<unknown, CursorPosition>;
  readonly #position: CursorPosition;

  constructor(scope: object, cursor: string | undefined) {
    this.scope = scope;
    this.#positions = positions.get(scope) ?? new RecentMap(MAX_CURSORS);
    positions.set(scope, this.#positions);
    const known = this.#positions.get(cursor);
    this.knowsEarlierPages = cursor === undefined || known !== undefined;
    const cursors = new Map(cursor === undefined ? [] : [[cursor, 0]]);
    this.#position = known ?? {
      history: { cursors, names: new Map() },
      page: 0,
      pagesOfRepeats: 0,
    };
  }

  /** Records a tool's name, and returns whether no earlier page had it. */
  isNew(name: string): boolean {
    return this.#firstPage(this.#position.history.names, name, this.#position.page) >= this.#position.page;
  }

  /**
   * Converts the server's `nextCursor` to the one for the caller. Returns `undefined`, which ends the
   * listing, if the cursor was given before or too many pages had nothing new.
   */
  cursorAfter(given: unknown, hadOnlyRepeats: boolean): string | undefined {
    if (given === undefined || given === null || given === false) return undefined;
    const cursor = toCallerCursor(given);
    const { history, page } = this.#position;
    const pagesOfRepeats = hadOnlyRepeats ? this.#position.pagesOfRepeats + 1 : 0;
    if (this.#firstPage(history.cursors, cursor, page + 1) <= page || pagesOfRepeats >= MAX_PAGES_OF_REPEATS)
      return undefined;
    this.#positions.set(cursor, { history, page: page + 1, pagesOfRepeats });
    return cursor;
  }

  /** Returns the page on which a key first appeared, and records `page` as that page if the key is new. */
  #firstPage(pages: Map<string, number>, key: string, page: number): number {
    if (!pages.has(key)) pages.set(key, page);
    return pages.get(key) as number;
  }
}

/** Encodes a server's cursor as the string that the caller gets. */
export function toCallerCursor(cursor: unknown): string {
  return typeof cursor === "string" ? cursor : JSON_CURSOR + JSON.stringify(cursor);
}

/** Decodes a caller's cursor to the value that the server gave. */
export function toServerCursor(cursor: unknown): unknown {
  const isWrapped = typeof cursor === "string" && cursor.startsWith(JSON_CURSOR);
  return (isWrapped ? parseJson(cursor.slice(JSON_CURSOR.length)) : undefined) ?? cursor;
}
