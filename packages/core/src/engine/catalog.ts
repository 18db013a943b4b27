// Caches a connection's `tools/list` responses for `context.tool()` and `context.listTools()`. Each stage (a
// middleware in the pipeline) has to see the tools as the stages inside it list them. So the server's own
// pages are cached, and are run through the inner stages on demand. Throughout, `first` is the index of the
// outermost stage that a listing is run through.

import { RecentMap } from "../basics/recent-map.js";
import type { ListToolsParams, Tool } from "../contract/mcp.js";
import type { CallerDetails } from "../contract/middleware.js";
import type { Fields } from "../protocol/jsonrpc.js";
import { allPages, byName, type ToolsByName, toolsOn } from "../protocol/listing.js";
import { listingGroupOf, MAX_LISTING_GROUPS } from "./caller.js";
import { runRequest } from "./compose-others.js";
import { RequestState, type ToolDefinitionLookup } from "./request-state.js";
import type { Stage } from "./stage.js";

export type FetchPage = (params: ListToolsParams) => Promise<Fields>;

/** The tools on all pages of a listing, as they come out of one stage. */
interface StageToolList {
  tools: Promise<Tool[]>;
  /** Set once `tools` has resolved. */
  byName?: ToolsByName;
}

/** One listing of the server's tools, cached for one group of callers. */
interface CachedToolListing {
  /** The server's own pages that have been requested, by cursor. Some may still be pending. */
  pages: Map<unknown, Promise<Fields>>;
  /** The listing as it comes out of each stage, by that stage's index. */
  byStage: Map<number, StageToolList>;
  /** The tool names that caused a new listing because they were missing. They don't cause another. */
  missingNames: Set<string>;
  /** The pages that the server has returned so far, by cursor. */
  receivedPages: Map<unknown, Fields>;
  /** Whether the server has sent `notifications/tools/list_changed` since this listing began. */
  isOutdated: boolean;
  /** The received pages of the latest earlier listing that had any. */
  previousPages?: Map<unknown, Fields>;
  /** Whether the server's tools have changed since `previousPages` were received. */
  followsChange?: boolean;
  /**
   * A listing made from the received pages alone, for lookups that can't wait. It is dropped when another
   * page arrives.
   */
  fallback?: CachedToolListing;
}

/** The cache for one group of callers, who all get the same tools. */
interface ListingGroupCache {
  /** The latest listing. */
  listing?: CachedToolListing;
  /** An object for each stage, which `listingScope` hands out as a key. */
  scopes: object[];
}

const MAX_MISSING_NAMES = 1000;

/** Caches the tools of one connection, so that most lookups need no request. */
export class Catalog {
  readonly #stages: readonly Stage[];
  readonly #groups = new RecentMap<string, ListingGroupCache>(MAX_LISTING_GROUPS);
  /** When each pending page was requested, oldest first. */
  readonly #pendingPages = new Set<{ time: number }>();

  constructor(stages: readonly Stage[]) {
    this.#stages = stages;
  }

  /** Marks every cached listing as outdated, after the server has said that its tools have changed. */
  invalidate(): void {
    for (const { listing } of this.#groups.values()) if (listing) listing.isOutdated = true;
  }

  /** Caches a page that the caller itself has requested. A first page starts a new listing. */
  cachePage(caller: CallerDetails, cursor: unknown, page: Fields): void {
    const listing = (cursor !== undefined && this.#current(caller)) || this.#startListing(caller);
    listing.pages.set(cursor, Promise.resolve(page));
    addPage(listing, cursor, page);
  }

  /**
   * Returns the tool lookups for one request. `graceMs` is how long a finished result may be held up by a
   * listing. It is `Infinity` on a stateless HTTP server, and where there is no transport.
   */
  definitions(caller: CallerDetails, fetchPage: FetchPage, graceMs = Infinity): ToolDefinitionLookup {
    // An unknown name causes one new listing, since the server may have added the tool without saying so.
    const lookUp = async (first: number, name: string): Promise<ToolsByName> => {
      const known = this.#current(caller);
      const tools = known && (await this.#byName(known, first, caller, fetchPage));
      if (tools?.has(name)) return tools;
      const latest = this.#current(caller);
      const listing = latest?.missingNames.has(name) ? latest : this.#startListing(caller, name);
      return this.#byName(listing, first, caller, fetchPage);
    };
    return {
      all: async (first) => [
        ...(await this.#listThroughStages(this.#startListing(caller), first, caller, fetchPage).tools),
      ],
      listingFor: (first, name, isAnswerReady) => {
        const listing = this.#current(caller);
        const tools = listing?.byStage.get(first)?.byName;
        if (tools && (tools.has(name) || listing?.missingNames.has(name))) return Promise.resolve(tools);
        if (!isAnswerReady || graceMs === Infinity) return lookUp(first, name);
        return this.#withinGrace(lookUp(first, name), graceMs, () => this.#fromReceivedPages(first, caller));
      },
      known: (first, name) => {
        const listing = this.#groupOf(caller).listing;
        const tools = listing?.isOutdated ? undefined : listing?.byStage.get(first)?.byName;
        if (tools) return Promise.resolve(tools);
        // Here the server is in the same process. It responds before any timer fires, unless it has to wait
        // for something itself.
        if (graceMs === Infinity) return this.#withinGrace(lookUp(first, name), 0, async () => new Map());
        return isStale(listing) ? Promise.resolve(new Map()) : this.#fromReceivedPages(first, caller);
      },
      scopes: () => this.#groupOf(caller).scopes,
    };
  }

  /**
   * Waits for `lookup` until the grace period ends, and then uses `fallback`. The period starts with the
   * oldest pending page request, so that all results share one wait.
   */
  #withinGrace<T>(lookup: Promise<T>, graceMs: number, fallback: () => Promise<T>): Promise<T> {
    const [oldest] = this.#pendingPages;
    const left = oldest ? Math.max(oldest.time + graceMs - Date.now(), 0) : graceMs;
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => resolve(fallback()), left);
      lookup.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }

  /**
   * Lists the tools with no request. It uses the pages received so far, or else those of the previous
   * listing, which the caller may still be using.
   */
  #fromReceivedPages(first: number, caller: CallerDetails): Promise<ToolsByName> {
    const latest = this.#groupOf(caller).listing ?? newListing();
    const pages = latest.receivedPages.size ? latest.receivedPages : latest.previousPages;
    latest.fallback ??= newListing();
    return this.#byName(latest.fallback, first, caller, async ({ cursor }) => pages?.get(cursor) ?? {});
  }

  async #byName(
    listing: CachedToolListing,
    first: number,
    caller: CallerDetails,
    fetchPage: FetchPage,
  ): Promise<ToolsByName> {
    const view = this.#listThroughStages(listing, first, caller, fetchPage);
    await view.tools;
    return view.byName as ToolsByName;
  }

  /**
   * Runs the listing through the stages from `first` inward. All lookups share one run, which is not cached
   * if it fails.
   */
  #listThroughStages(
    listing: CachedToolListing,
    first: number,
    caller: CallerDetails,
    fetchPage: FetchPage,
  ): StageToolList {
    const known = listing.byStage.get(first);
    if (known) return known;
    const scopes: object[] = [];
    // A stage that looks up tools from its `listTools` hook gets this same listing, and doesn't start
    // another.
    const definitions: ToolDefinitionLookup = {
      all: async (inner) => [...(await this.#listThroughStages(listing, inner, caller, fetchPage).tools)],
      listingFor: (inner) => this.#byName(listing, inner, caller, fetchPage),
      known: (inner) => this.#byName(listing, inner, caller, fetchPage),
      scopes: () => scopes,
    };
    // Other requests may be waiting for this listing, so it has its own state, which no cancellation aborts.
    const state = new RequestState(this.#stages, caller, definitions);
    const fetchOnce: FetchPage = (params) => this.#page(listing, params, fetchPage);
    const view: StageToolList = {
      tools: allPages((params) => runRequest(state, "listTools", params, fetchOnce, first)).then((pages) => {
        const tools = toolsOn(pages);
        view.byName = byName(tools);
        return tools;
      }),
    };
    listing.byStage.set(first, view);
    view.tools.catch(() => listing.byStage.delete(first));
    return view;
  }

  #page(listing: CachedToolListing, params: ListToolsParams, fetchPage: FetchPage): Promise<Fields> {
    const known = listing.pages.get(params.cursor);
    if (known) return known;
    const asked = { time: Date.now() };
    const page = fetchPage(params);
    this.#pendingPages.add(asked);
    listing.pages.set(params.cursor, page);
    page
      .then(
        (answer) => addPage(listing, params.cursor, answer),
        () => listing.pages.delete(params.cursor),
      )
      .then(() => this.#pendingPages.delete(asked));
    return page;
  }

  #groupOf(caller: CallerDetails): ListingGroupCache {
    const key = listingGroupOf(caller);
    const group = this.#groups.get(key) ?? { scopes: [] };
    // Setting it again makes it the last to be evicted, which matters only if there are several groups.
    if (this.#groups.size > 1 || !this.#groups.has(key)) this.#groups.set(key, group);
    return group;
  }

  #current(caller: CallerDetails): CachedToolListing | undefined {
    const listing = this.#groupOf(caller).listing;
    return listing?.isOutdated ? undefined : listing;
  }

  /**
   * Replaces the group's listing with a new, empty one. `missingName` is the tool whose absence is the
   * reason, if any.
   */
  #startListing(caller: CallerDetails, missingName?: string): CachedToolListing {
    const latest = this.#groupOf(caller).listing;
    const missingBefore =
      latest && !latest.isOutdated && latest.missingNames.size < MAX_MISSING_NAMES ? latest.missingNames : [];
    const listing: CachedToolListing = {
      ...newListing(),
      missingNames: new Set(missingName === undefined ? [] : [...missingBefore, missingName]),
      previousPages: latest?.receivedPages.size ? latest.receivedPages : latest?.previousPages,
      followsChange: isStale(latest),
    };
    this.#groupOf(caller).listing = listing;
    return listing;
  }
}

/** Whether the server's tools have changed since the latest pages were received. */
function isStale(listing: CachedToolListing | undefined): boolean {
  return !!listing && (listing.isOutdated || (!!listing.followsChange && listing.receivedPages.size === 0));
}

function addPage(listing: CachedToolListing, cursor: unknown, page: Fields): void {
  listing.receivedPages.set(cursor, page);
  listing.fallback = undefined;
}

function newListing(): CachedToolListing {
  return {
    pages: new Map(),
    receivedPages: new Map(),
    byStage: new Map(),
    missingNames: new Set(),
    isOutdated: false,
  };
}
