import type { ToolResult } from "@toolpipe/core";
import { asCaller, RecentMap } from "@toolpipe/core/internal";
import type { Fields, Request } from "@toolpipe/core/jsonrpc";
import { blocksOf } from "@toolpipe/core/kit";
import { type Log, printable } from "../log.js";
import { type Answer, isOfStatelessEra, LISTS, UNCACHED } from "../wire/messages.js";
import { renameTask } from "../wire/task-ids.js";
import { instructionsOf } from "./handshake.js";
import { Listing } from "./listing.js";
import type { Member } from "./member.js";
import { prefixed } from "./names.js";
import type { Tasks } from "./tasks.js";
import { fixedLength, matchesTemplate } from "./templates.js";

const RESOURCE_LISTS = ["resources/list", "resources/templates/list"];

/** Lists what all servers have, and remembers whose each thing is. */
export class Directory {
  readonly #members: Member[];
  readonly #tasks: Tasks;
  readonly #log: Log;
  readonly #listings = new Map<string, Map<Member, Listing>>();
  /** The servers' own names, where the prefixed one had to be shortened. */
  readonly #shortened = new Map<string, string>();
  /** For each of `RESOURCE_LISTS`, the server of each URI or template, until a server says that they have changed. */
  readonly #owners = new Map<string, Map<string, Member>>();
  /** The servers whose results have linked to URIs, which they need not list. */
  readonly #linkers = new RecentMap<unknown, Member>();
  readonly #warned = new RecentMap<string, true>();

  constructor(members: Member[], tasks: Tasks, log: Log) {
    this.#members = members;
    this.#tasks = tasks;
    this.#log = log;
    for (const method of LISTS.keys())
      this.#listings.set(method, new Map(members.map((member) => [member, new Listing(member, method)])));
  }

  /** The server that a prefixed name belongs to, and its own name there. */
  resolve(name: unknown): [Member, string] | undefined {
    if (typeof name !== "string") return undefined;
    const member = this.#members.find(({ prefix }) => name.startsWith(prefix));
    return member && [member, this.#shortened.get(name) ?? name.slice(member.prefix.length)];
  }

  noteLinks(member: Member, result: Fields): void {
    for (const block of blocksOf(result as ToolResult) ?? [])
      if (block?.type === "resource_link") this.#linkers.set(block.uri, member);
  }

  forgetResources(): void {
    this.#owners.clear();
  }

  /** The servers that a URI or a template may belong to, the likeliest first. They are asked for their lists if need be. */
  async ownersOf(uri: string, served: Request): Promise<Member[]> {
    const linker = this.#linkers.get(uri);
    const params = asCaller(served, {});
    const [resources, templates] = await Promise.all(
      RESOURCE_LISTS.map(async (method) => {
        if (!linker && !this.#owners.has(method)) await this.#gather(method, params, { isUrgent: true });
        return this.#owners.get(method);
      }),
    );
    const listed = resources?.get(uri) ?? templates?.get(uri) ?? linker;
    if (listed) return [listed];
    const matches = [...(templates ?? [])].filter(([template]) => matchesTemplate(template, uri));
    return [
      ...new Set(matches.sort(([a], [b]) => fixedLength(b) - fixedLength(a)).map(([, member]) => member)),
    ];
  }

  /** All pages of all servers, as one page. */
  async list(request: Request): Promise<Answer> {
    const items = await this.#gather(request.method, request.params);
    return {
      result: { [LISTS.get(request.method) as string]: items, ...(isOfStatelessEra(request) && UNCACHED) },
    };
  }

  async #gather(method: string, params: Fields | undefined, { isUrgent = false } = {}): Promise<Fields[]> {
    const members = this.#members.filter((member) => member.offers(method.split("/")[0]));
    const lists = await Promise.all(
      members.map(async (member) => ({
        member,
        items: (await this.#listings.get(method)?.get(member)?.get(params, { isUrgent })) ?? [],
      })),
    );
    if (RESOURCE_LISTS.includes(method)) this.#noteOwners(method, lists);
    return lists.flatMap(({ member, items }) => {
      if (method === "tasks/list")
        return items.map((task) => renameTask(task, (taskId) => this.#tasks.hostsIdOf(member, taskId)));
      if (RESOURCE_LISTS.includes(method)) return items;
      const named = items.map((item) => this.#withPrefix(member, item));
      return method === "tools/list" && member.isLate ? withInstructions(named, member) : named;
    });
  }

  #withPrefix(member: Member, item: Fields): Fields {
    const own = typeof item.name === "string" ? item.name : printable(item.name);
    const name = prefixed(member.prefix, own);
    if (name !== member.prefix + own) this.#shortened.set(name, own);
    return { ...item, name };
  }

  #noteOwners(method: string, lists: { member: Member; items: Fields[] }[]): void {
    const owners = new Map<string, Member>();
    this.#owners.set(method, owners);
    for (const { member, items } of lists) {
      for (const { uri, uriTemplate } of items) {
        const key = uri ?? uriTemplate;
        if (typeof key !== "string") continue;
        const owner = owners.get(key) ?? member;
        owners.set(key, owner);
        if (owner === member || this.#warned.has(key)) continue;
        this.#warned.set(key, true);
        this.#log(
          `"${owner.name}" and "${member.name}" both list ${printable(key)}; it is read from the first`,
        );
      }
    }
  }
}

/** A handshake can't be added to, so a late server's instructions reach the model in the description of its first tool. */
function withInstructions(tools: Fields[], member: Member): Fields[] {
  const [instructions, [first, ...others]] = [instructionsOf(member), tools];
  if (!instructions || !first) return tools;
  const own = typeof first.description === "string" ? `${first.description}\n\n` : "";
  return [{ ...first, description: own + instructions }, ...others];
}
