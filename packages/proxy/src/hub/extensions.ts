import { asCaller, RecentMap } from "@toolpipe/core/internal";
import type { Fields, Request } from "@toolpipe/core/jsonrpc";
import { type Answer, isOfStatelessEra, LISTS, UNCACHED, withParams } from "../wire/messages.js";
import { Listing } from "./listing.js";
import type { Member } from "./member.js";

/** The members by which a request names an entry of a list: a skill has a `uri`, and an event a `name`. */
const KEYS = ["uri", "name"];
/** A host can ask for any method, and few extensions have a list. */
const MAX_AREAS = 64;

/** What is known of one extension's list. */
interface Area {
  listings: Map<Member, Listing>;
  /** The server of each entry, and what that server calls it, by the key that the host sees. */
  owners?: Map<unknown, { member: Member; own: Fields }>;
}

/**
 * The lists of the protocol's extensions, such as `skills/list` and `events/list`. The host gets all servers' entries, and a
 * request that names one, such as `events/poll`, goes to its server. An entry keeps its name unless another server has used it.
 */
export class ExtensionLists {
  readonly #members: Member[];
  readonly #areas = new RecentMap<string, Area>(MAX_AREAS);

  constructor(members: Member[]) {
    this.#members = members;
  }

  /** `undefined` if fewer than two servers have such a list, so that the answer of one can pass as it is. */
  async list(request: Request): Promise<Answer | undefined> {
    // Only a server's own answer has a cursor to go on with.
    if (request.params?.cursor !== undefined) return undefined;
    const { field, entries, servers } = await this.#gather(request.method, request.params);
    if (servers < 2) return undefined;
    return { result: { [field as string]: entries, ...(isOfStatelessEra(request) && UNCACHED) } };
  }

  /** The server whose entry a request names, and the request in that server's own words. */
  async ownerOf(request: Request): Promise<[Member, Request] | undefined> {
    const method = request.method.replace(/[^/]*$/, "list");
    const key = KEYS.map((each) => request.params?.[each]).find((value) => typeof value === "string");
    if (key === undefined || !method.includes("/") || LISTS.has(method)) return undefined;
    if (!this.#areas.get(method)?.owners?.has(key)) await this.#gather(method, asCaller(request, {}));
    const owner = this.#areas.get(method)?.owners?.get(key);
    return owner && [owner.member, withParams(request, owner.own) as Request];
  }

  async #gather(
    method: string,
    params: Fields | undefined,
  ): Promise<{ field?: string; entries: Fields[]; servers: number }> {
    const area: Area = this.#areas.get(method) ?? {
      listings: new Map(this.#members.map((member) => [member, new Listing(member, method)])),
    };
    this.#areas.set(method, area);
    const asked = [...area.listings].filter(([member]) => member.offers(undefined));
    const lists = await Promise.all(
      asked.map(async ([member, listing]) => ({
        member,
        items: await listing.get(params, { isUrgent: false }),
      })),
    );
    const owners: Area["owners"] = new Map();
    const entries = lists.flatMap(({ member, items }) =>
      items.map((item) => {
        const key = KEYS.find((each) => typeof item[each] === "string") ?? "";
        const isTaken = key === "name" && (owners.get(item.name)?.member ?? member) !== member;
        const entry = isTaken ? { ...item, name: member.prefix + item.name } : item;
        if (!owners.has(entry[key])) owners.set(entry[key], { member, own: { [key]: item[key] } });
        return entry;
      }),
    );
    area.owners = owners;
    const fields = asked.flatMap(([, { field }]) => field ?? []);
    return { field: fields[0], entries, servers: fields.length };
  }
}
