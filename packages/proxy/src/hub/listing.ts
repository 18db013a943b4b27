import { type Fields, METHOD_NOT_FOUND } from "@toolpipe/core/jsonrpc";
import { allPages, isRecord, jsonEqual } from "@toolpipe/core/kit";
import { messageOf, printable } from "../log.js";
import { within } from "../wait.js";
import { LIST_KINDS, LISTS } from "../wire/messages.js";
import { PATIENCE_MS } from "./handshake.js";
import type { Member } from "./member.js";

/** How long a server that has listed before is waited for. */
const RELISTING_MS = 1000;
/** When an answer is no longer hoped for. */
const GIVE_UP_MS = 60_000;

/**
 * One list of one server. While the server is slow or out of reach, what it listed last stands in. A list
 * that comes after the host was answered without it is announced as a change.
 */
export class Listing {
  /** The member of the server's answer that holds the items; `undefined` until it has given a list. */
  field: string | undefined;

  readonly #member: Member;
  readonly #method: string;
  #items: Fields[] | undefined;
  #isOverdue = false;

  constructor(member: Member, method: string) {
    this.#member = member;
    this.#method = method;
  }

  /** The items on all pages. With `isUrgent`, another request is waiting, which can do without them. */
  async get(params: Fields | undefined, { isUrgent }: { isUrgent: boolean }): Promise<Fields[]> {
    if (this.#isOverdue) return this.#items ?? [];
    const fetching = this.#fetch(params);
    const patience = this.#member.isSilent ? 0 : this.#items || isUrgent ? RELISTING_MS : PATIENCE_MS;
    const inTime = await within(patience, fetching);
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

  /** Gives no `items` if the server gives no whole list. */
  async #fetch(params: Fields | undefined): Promise<{ items?: Fields[] }> {
    const end = performance.now() + GIVE_UP_MS;
    const stop = new AbortController();
    const items: Fields[][] = [];
    try {
      await allPages(async ({ cursor }) => {
        const answer = await within(
          end - performance.now(),
          this.#member.ask(this.#method, { ...params, cursor }, stop.signal),
        );
        if (answer?.error?.code === METHOD_NOT_FOUND) return undefined;
        if (!answer?.result) throw new Error(answer ? printable(answer.error?.message) : "it did not answer");
        const { result } = answer;
        this.field = LISTS.get(this.#method) ?? Object.keys(result).find((key) => Array.isArray(result[key]));
        items.push([result[this.field ?? ""]].flat().filter(isRecord));
        return answer.result;
      });
      return { items: items.flat() };
    } catch (error) {
      stop.abort();
      this.#report(messageOf(error));
      // The pages that did come are better than nothing, but not better than a whole earlier list.
      return this.#items || items.length === 0 ? {} : { items: items.flat() };
    }
  }

  #report(cause: string): void {
    const outcome = this.#items
      ? `has its last answer to ${this.#method} used again`
      : `is missing from ${this.#method}`;
    this.#member.handlers.log(`"${this.#member.name}" ${outcome}: ${cause}`);
  }
}
