import { parseJson, RecentMap } from "@toolpipe/core/internal";

/** Goes before the JSON of a cursor that is no string, so that the server gets it back as it gave it. */
const JSON_CURSOR = "toolpipe-json:";
/** A server that ignores cursors may still make a new one each time. */
const MAX_PAGES_OF_REPEATS = 3;
/** How many cursors of one caller are remembered. */
const MAX_CURSORS = 1000;

/** One caller's way through the pages, with the number of the page on which each cursor and tool was first met. */
interface Walk {
  cursors: Map<string, number>;
  names: Map<string, number>;
}

interface Place {
  walk: Walk;
  page: number;
  pagesOfRepeats: number;
}

/** For each caller, where each cursor that it was given leads. */
const places = new WeakMap<object, Map<unknown, Place>>();

/** One page on a caller's way through a listing. */
export class Step {
  /** Stands for the caller. */
  readonly scope: object;
  /** Whether the pages before this one are known. They are not where each request has a connection of its own. */
  readonly knowsEarlierPages: boolean;
  readonly #places: Map<unknown, Place>;
  readonly #place: Place;

  constructor(scope: object, cursor: string | undefined) {
    this.scope = scope;
    this.#places = places.get(scope) ?? new RecentMap(MAX_CURSORS);
    places.set(scope, this.#places);
    const known = this.#places.get(cursor);
    this.knowsEarlierPages = cursor === undefined || known !== undefined;
    const cursors = new Map(cursor === undefined ? [] : [[cursor, 0]]);
    this.#place = known ?? {
      walk: { cursors, names: new Map() },
      page: 0,
      pagesOfRepeats: 0,
    };
  }

  /** Notes a tool, and tells whether no earlier page had it. */
  isNew(name: string): boolean {
    return this.#firstPage(this.#place.walk.names, name, this.#place.page) >= this.#place.page;
  }

  /** The cursor to give the caller for the server's; `undefined` if that leads nowhere new. */
  cursorAfter(given: unknown, hadOnlyRepeats: boolean): string | undefined {
    if (given === undefined || given === null || given === false) return undefined;
    const cursor = callersCursor(given);
    const { walk, page } = this.#place;
    const pagesOfRepeats = hadOnlyRepeats ? this.#place.pagesOfRepeats + 1 : 0;
    if (this.#firstPage(walk.cursors, cursor, page + 1) <= page || pagesOfRepeats >= MAX_PAGES_OF_REPEATS)
      return undefined;
    this.#places.set(cursor, { walk, page: page + 1, pagesOfRepeats });
    return cursor;
  }

  #firstPage(pages: Map<string, number>, key: string, page: number): number {
    if (!pages.has(key)) pages.set(key, page);
    return pages.get(key) as number;
  }
}

export function callersCursor(cursor: unknown): string {
  return typeof cursor === "string" ? cursor : JSON_CURSOR + JSON.stringify(cursor);
}

export function serversCursor(cursor: unknown): unknown {
  const isWrapped = typeof cursor === "string" && cursor.startsWith(JSON_CURSOR);
  return (isWrapped ? parseJson(cursor.slice(JSON_CURSOR.length)) : undefined) ?? cursor;
}
