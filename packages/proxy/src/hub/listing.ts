import { type Fields, METHOD_NOT_FOUND } from "@toolpipe/core/jsonrpc";
import { allPages, isRecord, jsonEqual } from "@toolpipe/core/kit";
import { messageOf, printable } from "../log.js";
import { within } from "../wait.js";
import { LIST_KINDS, LISTS } from "../wire/messages.js";
import { SLOW_SERVER_MS } from "./handshake.js";
import type { HubMember } from "./member.js";

/**
 * The shorter wait for a list. It applies if the server's previous list is cached, or with `waitsBriefly`.
 */
const BRIEF_WAIT_MS = 1000;
/** The time limit for fetching all pages, including the time after the host was answered without them. */
const GIVE_UP_MS = 60_000;

/**
 * Fetches and caches one list, such as `tools/list`, of one of the hub's servers. While the server is slow or
 * unreachable, its previous list is used, and it is not waited for again until it has responded. A list that
 * arrives late is announced to the host as a change.
 */
export class MemberListing {
  /** The result member that holds the items. It is `undefined` until the server has returned a list. */
  field: string | undefined;

  readonly #member: HubMember;
  readonly #method: string;
  #items: Fields[] | undefined;
  #isOverdue = false;

  constructor(member: HubMember, method: string) {
    this.#member = member;
    this.#method = method;
  }

  /**
   * Returns the items of all pages. `waitsBriefly` is for when the list only helps to route another request,
   * which can do without it.
   */
  async get(params: Fields | undefined, { waitsBriefly }: { waitsBriefly: boolean }): Promise<Fields[]> {
    if (this.#isOverdue) return this.#items ?? [];
    const fetching = this.#fetch(params);
    const waitMs = this.#member.isSilent ? 0 : this.#items || waitsBriefly ? BRIEF_WAIT_MS : SLOW_SERVER_MS;
    const inTime = await within(waitMs, fetching);
    if (inTime) this.#items = inTime.items ?? this.#items;
    else if (!this.#isOverdue) void this.#awaitLate(fetching);
    return this.#items ?? [];
  }

  async #awaitLate(fetching: Promise<{ items?: Fields[] }>): Promise<void> {
    this.#isOverdue = true;
    this.#member.isSilent = true;
    this.#report("it did not answer in time");
    const { items } = await fetching;
    this.#isOverdue = false;
    if (!items || jsonEqual(items, this.#items ?? [])) return;
    this.#items = items;
    this.#member.handlers.onChange(LIST_KINDS.filter((kind) => this.#method.startsWith(kind)));
  }

  /** Fetches all pages. If that fails and there is nothing better than the cached list, `items` is absent. */
  async #fetch(params: Fields | undefined): Promise<{ items?: Fields[] }> {
    const end = performance.now() + GIVE_UP_MS;
    const stop = new AbortController();
    const items: Fields[][] = [];
    try {
      await allPages(async ({ cursor }) => {
        const response = await within(
          end - performance.now(),
          this.#member.ask(this.#method, { ...params, cursor }, stop.signal),
        );
        if (response?.error?.code === METHOD_NOT_FOUND) return undefined;
        if (!response?.result)
          throw new Error(response ? printable(response.error?.message) : "it did not answer");
        const { result } = response;
        this.field = LISTS.get(this.#method) ?? Object.keys(result).find((key) => Array.isArray(result[key]));
        items.push([result[this.field ?? ""]].flat().filter(isRecord));
        return response.result;
      });
      return { items: items.flat() };
    } catch (error) {
      stop.abort();
      this.#report(messageOf(error));
      // The pages that did arrive are better than nothing, but not better than a complete earlier list.
      return this.#items || items.length === 0 ? {} : { items: items.flat() };
    }
  }

  #report(cause: string): void {
    const outcome = this.#items
      ? `gave no new ${this.#method} result, so its previous one is used`
      : `is missing from ${this.#method}`;
    this.#member.handlers.log(`"${this.#member.name}" ${outcome}: ${cause}`);
  }
}
