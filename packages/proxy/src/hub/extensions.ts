import { RecentMap, withSenderMeta } from "@toolpipe/core/internal";
import type { Fields, Request } from "@toolpipe/core/jsonrpc";
import { isOfStatelessEra, LISTS, type ResultOrError, UNCACHED, withParams } from "../wire/messages.js";
import { MemberListing } from "./listing.js";
import type { HubMember } from "./member.js";

/**
 * The params by which a request refers to an entry of a list: a skill has a `uri`, and an event has a `name`.
 */
const KEYS = ["uri", "name"];
/** How many lists are remembered. Few extensions have a list, but a host can ask for any method. */
const MAX_LISTS = 64;

/** What is known of one extension's list. */
interface ExtensionListState {
  listings: Map<HubMember, MemberListing>;
  /** By the name or URI that the host sees: each entry's server, and the params that name the entry there. */
  owners?: Map<unknown, { member: HubMember; serverSideParams: Fields }>;
}

/**
 * Merges the lists of protocol extensions, such as `skills/list` and `events/list`, across the hub's servers.
 * A request that names an entry, such as `events/poll`, goes to that entry's server. An entry's name gets its
 * server's prefix only if another server has used the same name.
 */
export class ExtensionLists {
  readonly #members: HubMember[];
  readonly #lists = new RecentMap<string, ExtensionListState>(MAX_LISTS);

  constructor(members: HubMember[]) {
    this.#members = members;
  }

  /**
   * Returns the merged list, or `undefined` if fewer than two servers have such a list, so that one server's
   * response can be passed on unchanged.
   */
  async list(request: Request): Promise<ResultOrError | undefined> {
    // A merged list has one page, so a cursor can only come from a single server's own response.
    if (request.params?.cursor !== undefined) return undefined;
    const { field, entries, serverCount } = await this.#gather(request.method, request.params);
    if (serverCount < 2) return undefined;
    return { result: { [field as string]: entries, ...(isOfStatelessEra(request) && UNCACHED) } };
  }

  /**
   * Returns the server whose entry a request names, and the request with that server's own name for the
   * entry.
   */
  async ownerOf(request: Request): Promise<[HubMember, Request] | undefined> {
    const method = request.method.replace(/[^/]*$/, "list");
    const key = KEYS.map((each) => request.params?.[each]).find((value) => typeof value === "string");
    if (key === undefined || !method.includes("/") || LISTS.has(method)) return undefined;
    if (!this.#lists.get(method)?.owners?.has(key)) await this.#gather(method, withSenderMeta(request, {}));
    const owner = this.#lists.get(method)?.owners?.get(key);
    return owner && [owner.member, withParams(request, owner.serverSideParams) as Request];
  }

  async #gather(
    method: string,
    params: Fields | undefined,
  ): Promise<{ field?: string; entries: Fields[]; serverCount: number }> {
    const state: ExtensionListState = this.#lists.get(method) ?? {
      listings: new Map(this.#members.map((member) => [member, new MemberListing(member, method)])),
    };
    this.#lists.set(method, state);
    // With no capability named, `offers` tests only whether the server is available.
    const asked = [...state.listings].filter(([member]) => member.offers(undefined));
    const lists = await Promise.all(
      asked.map(async ([member, listing]) => ({
        member,
        items: await listing.get(params, { waitsBriefly: false }),
      })),
    );
    const owners: ExtensionListState["owners"] = new Map();
    const entries = lists.flatMap(({ member, items }) =>
      items.map((item) => {
        const key = KEYS.find((each) => typeof item[each] === "string") ?? "";
        const isTaken = key === "name" && (owners.get(item.name)?.member ?? member) !== member;
        const entry = isTaken ? { ...item, name: member.prefix + item.name } : item;
        if (!owners.has(entry[key]))
          owners.set(entry[key], { member, serverSideParams: { [key]: item[key] } });
        return entry;
      }),
    );
    state.owners = owners;
    const fields = asked.flatMap(([, { field }]) => field ?? []);
    return { field: fields[0], entries, serverCount: fields.length };
  }
}
