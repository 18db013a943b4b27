// Caches a connection's `tools/list` responses for `context.tool()` and `context.listTools()`. Each stage (a
// middleware in the pipeline) has to see the tools as the stages inside it list them. So the server's own
// pages are cached, and are run through the inner stages on demand.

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

/** The tools on all pages of a listing, as they come out of one stage. */
interface View {
  tools: Promise<Tool[]>;
  /** Set once `tools` has resolved. */
  byName?: ToolsByName;
}

/** One listing of the server's tools, cached for one group of callers. */
interface Listing {
  /** The server's own pages that have been requested, by cursor. Some may still be pending. */
  pages: Map<unknown, Promise<Fields>>;
  /** The listing as it comes out of each stage, by that stage's index. */
  views: Map<number, View>;
  /** The tool names that caused a new listing because they were missing. They don't cause another. */
  askedFor: Set<string>;
  /** The pages that the server has returned so far, by cursor. */
  arrived: Map<unknown, Fields>;
  /** Whether the server has sent `notifications/tools/list_changed` since this listing began. */
  isOutdated: boolean;
  /** The received pages of the latest earlier listing that had any. */
  arrivedBefore?: Map<unknown, Fields>;
  /** Whether the server's tools have changed since `previousPages` were received. */
  followsChange?: boolean;
  /**
   * A listing made from the received pages alone, for lookups that can't wait. It is dropped when another
   * page arrives.
   */
  offline?: Listing;
}

/** The cache for one group of callers, who all get the same tools. */
interface Audience {
  /** The latest listing. */
  listing?: Listing;
  /** An object for each stage, which `listingScope` hands out as a key. */
  scopes: object[];
}

const MAX_ASKED_FOR = 1000;

/** Caches the tools of one connection, so that most lookups need no request. */
export class Catalog {
  readonly #stages: readonly Stage[];
  readonly #audiences = new RecentMap<string, Audience>(MAX_AUDIENCES);
  /** When each pending page was requested, oldest first. */
  readonly #askedAt = new Set<{ time: number }>();

  constructor(stages: readonly Stage[]) {
    this.#stages = stages;
  }

  /** Marks every cached listing as outdated, after the server has said that its tools have changed. */
  forget(): void {
    for (const { listing } of this.#audiences.values()) if (listing) listing.isOutdated = true;
  }

  /** Caches a page that the caller itself has requested. A first page starts a new listing. */
  note(caller: Caller, cursor: unknown, page: Fields): void {
    const listing = (cursor !== undefined && this.#current(caller)) || this.#start(caller);
    listing.pages.set(cursor, Promise.resolve(page));
    addPage(listing, cursor, page);
  }

  /**
   * Returns the tool lookups for one request. `graceMs` is how long a finished result may be held up by a
   * listing. It is `Infinity` on a stateless HTTP server, and where there is no transport.
   */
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
        // Here the server is in the same process. It responds before any timer fires, unless it has to wait
        // for something itself.
        if (graceMs === Infinity) return this.#withinGrace(lookUp(first, name), 0, async () => new Map());
        return isStale(listing) ? Promise.resolve(new Map()) : this.#offline(first, caller);
      },
      scopes: () => this.#audience(caller).scopes,
    };
  }

  /**
   * Waits for `lookup` until the grace period ends, and then uses `fallback`. The period starts with the
   * oldest pending page request, so that all results share one wait.
   */
  #withinGrace<T>(lookup: Promise<T>, graceMs: number, fallback: () => Promise<T>): Promise<T> {
    const [oldest] = this.#askedAt;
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

  /**
   * Runs the listing through the stages from `first` inward. All lookups share one run, which is not cached
   * if it fails.
   */
  #view(listing: Listing, first: number, caller: Caller, fetchPage: FetchPage): View {
    const known = listing.views.get(first);
    if (known) return known;
    const scopes: object[] = [];
    // A stage that looks up tools from its `listTools` hook gets this same listing, and doesn't start
    // another.
    const definitions: Definitions = {
      all: async (inner) => [...(await this.#view(listing, inner, caller, fetchPage).tools)],
      listingFor: (inner) => this.#byName(listing, inner, caller, fetchPage),
      known: (inner) => this.#byName(listing, inner, caller, fetchPage),
      scopes: () => scopes,
    };
    // Other requests may be waiting for this listing, so it has its own state, which no cancellation aborts.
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
    // Setting it again makes it the last to be evicted, which matters only if there are several groups.
    if (this.#audiences.size > 1 || !this.#audiences.has(key)) this.#audiences.set(key, audience);
    return audience;
  }

  #current(caller: Caller): Listing | undefined {
    const listing = this.#audience(caller).listing;
    return listing?.isOutdated ? undefined : listing;
  }

  /**
   * Replaces the group's listing with a new, empty one. `missingName` is the tool whose absence is the
   * reason, if any.
   */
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

/** Whether the server's tools have changed since the latest pages were received. */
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
