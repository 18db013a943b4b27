import type { ToolResult } from "@toolpipe/core";
import { RecentMap, withSenderMeta } from "@toolpipe/core/internal";
import type { Fields, Request } from "@toolpipe/core/jsonrpc";
import { blocksOf } from "@toolpipe/core/kit";
import { type Log, printable } from "../log.js";
import { isOfStatelessEra, LISTS, type ResultOrError, UNCACHED } from "../wire/messages.js";
import { renameTask } from "../wire/task-ids.js";
import { instructionsOf } from "./handshake.js";
import { MemberListing } from "./listing.js";
import type { HubMember } from "./member.js";
import { prefixed } from "./names.js";
import type { TaskOwners } from "./tasks.js";
import { literalLength, matchesTemplate } from "./templates.js";

const RESOURCE_LISTS = ["resources/list", "resources/templates/list"];

/**
 * Merges the lists of the hub's members (its servers), and finds the server that a tool, a prompt or a
 * resource belongs to.
 */
export class HubDirectory {
  readonly #members: HubMember[];
  readonly #tasks: TaskOwners;
  readonly #log: Log;
  readonly #listings = new Map<string, Map<HubMember, MemberListing>>();
  /** The servers' own names for tools and prompts whose prefixed names had to be shortened. */
  readonly #shortened = new Map<string, string>();
  /**
   * For each of `RESOURCE_LISTS`, the server of each URI or template. It is cleared when any server's
   * resources change.
   */
  readonly #owners = new Map<string, Map<string, HubMember>>();
  /**
   * The server whose tool result linked to each URI. A server need not list the resources that it links to.
   */
  readonly #linkers = new RecentMap<unknown, HubMember>();
  readonly #warned = new RecentMap<string, true>();

  constructor(members: HubMember[], tasks: TaskOwners, log: Log) {
    this.#members = members;
    this.#tasks = tasks;
    this.#log = log;
    for (const method of LISTS.keys())
      this.#listings.set(
        method,
        new Map(members.map((member) => [member, new MemberListing(member, method)])),
      );
  }

  /** Returns the server that a prefixed name belongs to, and the name as that server knows it. */
  resolve(name: unknown): [HubMember, string] | undefined {
    if (typeof name !== "string") return undefined;
    const member = this.#members.find(({ prefix }) => name.startsWith(prefix));
    return member && [member, this.#shortened.get(name) ?? name.slice(member.prefix.length)];
  }

  noteLinks(member: HubMember, result: Fields): void {
    for (const block of blocksOf(result as ToolResult) ?? [])
      if (block?.type === "resource_link") this.#linkers.set(block.uri, member);
  }

  forgetResources(): void {
    this.#owners.clear();
  }

  /**
   * Returns the servers that a URI or a template may belong to: the first that lists it, or else the one
   * whose tool result linked to it, or else those with a matching template, best match first. Lists that are
   * not cached are fetched on behalf of the client that sent `clientRequest`, unless there was such a link.
   */
  async ownersOf(uri: string, clientRequest: Request): Promise<HubMember[]> {
    const linker = this.#linkers.get(uri);
    const params = withSenderMeta(clientRequest, {});
    const [resources, templates] = await Promise.all(
      RESOURCE_LISTS.map(async (method) => {
        if (!linker && !this.#owners.has(method)) await this.#gather(method, params, { waitsBriefly: true });
        return this.#owners.get(method);
      }),
    );
    const listed = resources?.get(uri) ?? templates?.get(uri) ?? linker;
    if (listed) return [listed];
    const matches = [...(templates ?? [])].filter(([template]) => matchesTemplate(template, uri));
    return [
      ...new Set(matches.sort(([a], [b]) => literalLength(b) - literalLength(a)).map(([, member]) => member)),
    ];
  }

  /** Answers a list request with all pages of all servers, as one page. */
  async list(request: Request): Promise<ResultOrError> {
    const items = await this.#gather(request.method, request.params);
    return {
      result: { [LISTS.get(request.method) as string]: items, ...(isOfStatelessEra(request) && UNCACHED) },
    };
  }

  async #gather(
    method: string,
    params: Fields | undefined,
    { waitsBriefly = false } = {},
  ): Promise<Fields[]> {
    const members = this.#members.filter((member) => member.offers(method.split("/")[0]));
    const lists = await Promise.all(
      members.map(async (member) => ({
        member,
        items: (await this.#listings.get(method)?.get(member)?.get(params, { waitsBriefly })) ?? [],
      })),
    );
    if (RESOURCE_LISTS.includes(method)) this.#noteOwners(method, lists);
    return lists.flatMap(({ member, items }) => {
      if (method === "tasks/list")
        return items.map((task) => renameTask(task, (taskId) => this.#tasks.hostSideIdOf(member, taskId)));
      if (RESOURCE_LISTS.includes(method)) return items;
      const named = items.map((item) => this.#withPrefix(member, item));
      return method === "tools/list" && member.isLate ? withInstructions(named, member) : named;
    });
  }

  #withPrefix(member: HubMember, item: Fields): Fields {
    const own = typeof item.name === "string" ? item.name : printable(item.name);
    const name = prefixed(member.prefix, own);
    if (name !== member.prefix + own) this.#shortened.set(name, own);
    return { ...item, name };
  }

  #noteOwners(method: string, lists: { member: HubMember; items: Fields[] }[]): void {
    const owners = new Map<string, HubMember>();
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

/**
 * Appends a server's instructions to the description of its first tool. This is for a server that missed the
 * handshake, whose result can't be added to afterwards.
 */
function withInstructions(tools: Fields[], member: HubMember): Fields[] {
  const [instructions, [first, ...others]] = [instructionsOf(member), tools];
  if (!instructions || !first) return tools;
  const own = typeof first.description === "string" ? `${first.description}\n\n` : "";
  return [{ ...first, description: own + instructions }, ...others];
}
