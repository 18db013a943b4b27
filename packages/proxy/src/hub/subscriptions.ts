import { type Id, type Message, type Request, SUBSCRIPTION_KEY } from "@toolpipe/core/jsonrpc";
import { isFailure } from "../upstream/failure.js";
import { Backoff } from "../wait.js";
import { ById } from "../wire/by-id.js";
import { ACKNOWLEDGED, LIST_KINDS, type ListKind, listsChangedFor } from "../wire/messages.js";
import type { Member } from "./member.js";
import type { Tasks } from "./tasks.js";

interface Subscription {
  id: Id;
  request: Request;
  /** The servers that have it or are to get it again, with the pauses of those that have dropped it. */
  members: Map<Member, Backoff | undefined>;
}

/** The host's `subscriptions/listen` requests. Each goes to all servers, and again to one that was away. */
export class Subscriptions {
  readonly #open = new ById<Subscription>();
  readonly #tasks: Tasks;
  readonly #toHost: (message: Message) => void;

  constructor(tasks: Tasks, toHost: (message: Message) => void) {
    this.#tasks = tasks;
    this.#toHost = toHost;
  }

  open(request: Request, members: Member[]): void {
    const { id, params } = request;
    this.#open.add({ id, request, members: new Map(members.map((member) => [member, undefined])) });
    const acknowledgement = { notifications: params?.notifications, _meta: { [SUBSCRIPTION_KEY]: id } };
    this.#toHost({ jsonrpc: "2.0", method: ACKNOWLEDGED, params: acknowledgement });
    for (const member of members) member.send(this.#tasks.subscriptionFor(member, request));
  }

  /** For a server that is tried again after it was given up. */
  add(member: Member): void {
    for (const { request, members } of this.#open.list()) {
      if (members.has(member)) continue;
      members.set(member, new Backoff());
      member.send(this.#tasks.subscriptionFor(member, request));
    }
  }

  cancel(id: Id, cancellation: Message): void {
    for (const member of this.#open.take(id)?.members.keys() ?? []) member.send(cancellation);
  }

  /** What a server has now may differ from what was listed while it was away. */
  onAcknowledged(member: Member, id: Id | undefined): void {
    const subscription = this.#open.find(id);
    if (subscription?.members.get(member)) this.#announceOn(subscription, LIST_KINDS);
  }

  /** Takes the message with which a server ends a subscription, if it is one. The host's ends with its last server. */
  onEnded(member: Member, id: Id | undefined, message: Message): void {
    const subscription = this.#open.find(id);
    if (!subscription?.members.has(member)) return;
    if (member.isDown || (message.error && !isFailure(message))) {
      subscription.members.delete(member);
      if (subscription.members.size === 0 && this.#open.take(id)) this.#toHost(message);
      return;
    }
    const backoff = subscription.members.get(member) ?? new Backoff();
    subscription.members.set(member, backoff);
    setTimeout(() => {
      if (this.#open.holds(subscription))
        member.send(this.#tasks.subscriptionFor(member, subscription.request));
    }, backoff.next()).unref();
  }

  announce(kinds: readonly ListKind[]): void {
    for (const subscription of this.#open.list()) this.#announceOn(subscription, kinds);
  }

  close(): void {
    for (const { id } of this.#open.list()) this.#open.take(id);
  }

  #announceOn({ id, request }: Subscription, kinds: readonly ListKind[]): void {
    for (const notice of listsChangedFor(id, request.params?.notifications, kinds)) this.#toHost(notice);
  }
}
