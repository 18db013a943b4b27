import { RecentMap } from "../basics/recent-map.js";
import type { ListToolsParams, Tool } from "../contract/mcp.js";
import type { Caller } from "../contract/middleware.js";
import type { Fields } from "../protocol/jsonrpc.js";
import { allPages, byName, type ToolsByName, toolsOn } from "../protocol/listing.js";
import { audienceOf, MAX_AUDIENCES } from "./caller.js";
import { runRequest } from "./compose-others.js";
import { type Definitions, RequestState } from "./request-state.js";
import type { Stage } from "./stage.js";

export type FetchPage = (params: ListToolsParams) => Promise<Fields>;

/** The tools on all pages of a listing, as they leave one stage. */
interface View {
  tools: Promise<Tool[]>;
  /** Set once they are there. */
  byName?: ToolsByName;
}

/** One listing, as made for one audience. */
interface Listing {
  /** The inner side's own pages that were asked for, by cursor. */
  pages: Map<unknown, Promise<Fields>>;
  /** By the index of the outermost stage that they have passed. */
  views: Map<number, View>;
  /** The names whose absence made us ask; asking again for them would be no use. */
  askedFor: Set<string>;
  /** The pages that the inner side has answered with, by cursor. */
  arrived: Map<unknown, Fields>;
  /** Whether the inner side has said since that its tools have changed. */
  isOutdated: boolean;
  /** Those of the latest listing before this one that had any. */
  arrivedBefore?: Map<unknown, Fields>;
  /** Whether the inner side has said that its tools have changed since those. */
  followsChange?: boolean;
  /** What the stages make of the pages that there are, until another comes. */
  offline?: Listing;
}

/** What is kept for the callers who are listed the same tools. */
interface Audience {
  /** The latest listing. */
  listing?: Listing;
  scopes: object[];
}

const MAX_ASKED_FOR = 1000;

/** Remembers the tools of one connection, so that most lookups cost no request. */
export class Catalog {
  readonly #stages: readonly Stage[];
  readonly #audiences = new RecentMap<string, Audience>(MAX_AUDIENCES);
  /** When each page was asked for that has yet to come. */
  readonly #askedAt = new Set<{ time: number }>();

  constructor(stages: readonly Stage[]) {
    this.#stages = stages;
  }

  forget(): void {
    for (const { listing } of this.#audiences.values()) if (listing) listing.isOutdated = true;
  }

  /** Keeps a page that the caller asked for. A first page starts a new listing. */
  note(caller: Caller, cursor: unknown, page: Fields): void {
    const listing = (cursor !== undefined && this.#current(caller)) || this.#start(caller);
    listing.pages.set(cursor, Promise.resolve(page));
    addPage(listing, cursor, page);
  }

  /** `graceMs` is how long a listing may take before an answer that is ready goes on without it. */
  definitions(caller: Caller, fetchPage: FetchPage, graceMs = Infinity): Definitions {
    const lookUp = async (first: number, name: string): Promise<ToolsByName> => {
      const known = this.#current(caller);
      const tools = known && (await this.#byName(known, first, caller, fetchPage));
      if (tools?.has(name)) return tools;
      const latest = this.#current(caller);
      const listing = latest?.askedFor.has(name) ? latest : this.#start(caller, name);
      return this.#byName(listing, first, caller, fetchPage);
    };
    return {
      all: async (first) => [...(await this.#view(this.#start(caller), first, caller, fetchPage).tools)],
      listingFor: (first, name, isAnswerReady) => {
        const listing = this.#current(caller);
        const tools = listing?.views.get(first)?.byName;
        if (tools && (tools.has(name) || listing?.askedFor.has(name))) return Promise.resolve(tools);
        if (!isAnswerReady || graceMs === Infinity) return lookUp(first, name);
        return this.#withinGrace(lookUp(first, name), graceMs, () => this.#offline(first, caller));
      },
      known: (first, name) => {
        const listing = this.#audience(caller).listing;
        const tools = listing?.isOutdated ? undefined : listing?.views.get(first)?.byName;
        if (tools) return Promise.resolve(tools);
        // This inner side is in the same process, and answers before any timer unless it has to wait itself.
        if (graceMs === Infinity) return this.#withinGrace(lookUp(first, name), 0, async () => new Map());
        return isStale(listing) ? Promise.resolve(new Map()) : this.#offline(first, caller);
      },
      scopes: () => this.#audience(caller).scopes,
    };
  }

  /** All answers share one grace, which starts when the inner side is first asked. */
  #withinGrace<T>(lookup: Promise<T>, graceMs: number, fallback: () => Promise<T>): Promise<T> {
    const [oldest] = this.#askedAt;
    const left = oldest ? Math.max(oldest.time + graceMs - Date.now(), 0) : graceMs;
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => resolve(fallback()), left);
      lookup.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }

  /** Goes by the pages that there are, of this listing or else of the one before, which the caller may still have. */
  #offline(first: number, caller: Caller): Promise<ToolsByName> {
    const latest = this.#audience(caller).listing ?? newListing();
    const pages = latest.arrived.size ? latest.arrived : latest.arrivedBefore;
    latest.offline ??= newListing();
    return this.#byName(latest.offline, first, caller, async ({ cursor }) => pages?.get(cursor) ?? {});
  }

  async #byName(listing: Listing, first: number, caller: Caller, fetchPage: FetchPage): Promise<ToolsByName> {
    const view = this.#view(listing, first, caller, fetchPage);
    await view.tools;
    return view.byName as ToolsByName;
  }

  /** Shares one attempt among all who ask, and forgets it if it fails. */
  #view(listing: Listing, first: number, caller: Caller, fetchPage: FetchPage): View {
    const known = listing.views.get(first);
    if (known) return known;
    const scopes: object[] = [];
    // A stage that asks for the tools while it lists them gets this very listing.
    const definitions: Definitions = {
      all: async (inner) => [...(await this.#view(listing, inner, caller, fetchPage).tools)],
      listingFor: (inner) => this.#byName(listing, inner, caller, fetchPage),
      known: (inner) => this.#byName(listing, inner, caller, fetchPage),
      scopes: () => scopes,
    };
    // Other requests may wait for this listing, so no cancellation ends it.
    const state = new RequestState(this.#stages, caller, definitions);
    const fetchOnce: FetchPage = (params) => this.#page(listing, params, fetchPage);
    const view: View = {
      tools: allPages((params) => runRequest(state, "listTools", params, fetchOnce, first)).then((pages) => {
        const tools = toolsOn(pages);
        view.byName = byName(tools);
        return tools;
      }),
    };
    listing.views.set(first, view);
    view.tools.catch(() => listing.views.delete(first));
    return view;
  }

  #page(listing: Listing, params: ListToolsParams, fetchPage: FetchPage): Promise<Fields> {
    const known = listing.pages.get(params.cursor);
    if (known) return known;
    const asked = { time: Date.now() };
    const page = fetchPage(params);
    this.#askedAt.add(asked);
    listing.pages.set(params.cursor, page);
    page
      .then(
        (answer) => addPage(listing, params.cursor, answer),
        () => listing.pages.delete(params.cursor),
      )
      .then(() => this.#askedAt.delete(asked));
    return page;
  }

  #audience(caller: Caller): Audience {
    const key = audienceOf(caller);
    const audience = this.#audiences.get(key) ?? { scopes: [] };
    // Setting it again makes it the last to be forgotten, which matters only where there are several.
    if (this.#audiences.size > 1 || !this.#audiences.has(key)) this.#audiences.set(key, audience);
    return audience;
  }

  #current(caller: Caller): Listing | undefined {
    const listing = this.#audience(caller).listing;
    return listing?.isOutdated ? undefined : listing;
  }

  #start(caller: Caller, missingName?: string): Listing {
    const latest = this.#audience(caller).listing;
    const askedBefore =
      latest && !latest.isOutdated && latest.askedFor.size < MAX_ASKED_FOR ? latest.askedFor : [];
    const listing: Listing = {
      ...newListing(),
      askedFor: new Set(missingName === undefined ? [] : [...askedBefore, missingName]),
      arrivedBefore: latest?.arrived.size ? latest.arrived : latest?.arrivedBefore,
      followsChange: isStale(latest),
    };
    this.#audience(caller).listing = listing;
    return listing;
  }
}

/** Whether the latest pages that have come are from before a change of the tools. */
function isStale(listing: Listing | undefined): boolean {
  return !!listing && (listing.isOutdated || (!!listing.followsChange && listing.arrived.size === 0));
}

function addPage(listing: Listing, cursor: unknown, page: Fields): void {
  listing.arrived.set(cursor, page);
  listing.offline = undefined;
}

function newListing(): Listing {
  return { pages: new Map(), arrived: new Map(), views: new Map(), askedFor: new Set(), isOutdated: false };
}
