import { type Id, type Message, type Request, SUBSCRIPTION_KEY } from "@toolpipe/core/jsonrpc";
import { isProxyError } from "../upstream/failure.js";
import { Backoff } from "../wait.js";
import { RequestsById } from "../wire/by-id.js";
import { ACKNOWLEDGED, LIST_KINDS, type ListKind, listsChangedFor } from "../wire/messages.js";
import type { HubMember } from "./member.js";
import type { TaskOwners } from "./tasks.js";

interface Subscription {
  id: Id;
  request: Request;
  /**
   * The servers that have the subscription or will be sent it again. A server that has dropped it has a
   * back-off for the retries.
   */
  members: Map<HubMember, Backoff | undefined>;
}

/**
 * The host's `subscriptions/listen` requests to the hub. The hub acknowledges each by itself, sends it to all
 * servers, and sends it again to a server that has dropped it.
 * https://modelcontextprotocol.io/specification/2026-07-28/basic/patterns/subscriptions
 */
export class HubSubscriptions {
  readonly #open = new RequestsById<Subscription>();
  readonly #tasks: TaskOwners;
  readonly #toHost: (message: Message) => void;

  constructor(tasks: TaskOwners, toHost: (message: Message) => void) {
    this.#tasks = tasks;
    this.#toHost = toHost;
  }

  open(request: Request, members: HubMember[]): void {
    const { id, params } = request;
    this.#open.add({ id, request, members: new Map(members.map((member) => [member, undefined])) });
    const acknowledgement = { notifications: params?.notifications, _meta: { [SUBSCRIPTION_KEY]: id } };
    this.#toHost({ jsonrpc: "2.0", method: ACKNOWLEDGED, params: acknowledgement });
    for (const member of members) member.send(this.#tasks.subscriptionFor(member, request));
  }

  /** Sends the open subscriptions to a server that is started again after it was given up. */
  add(member: HubMember): void {
    for (const { request, members } of this.#open.list()) {
      if (members.has(member)) continue;
      members.set(member, new Backoff());
      member.send(this.#tasks.subscriptionFor(member, request));
    }
  }

  cancel(id: Id, cancellation: Message): void {
    for (const member of this.#open.take(id)?.members.keys() ?? []) member.send(cancellation);
  }

  /**
   * When a server acknowledges a subscription that it had dropped, tells the host that the lists may have
   * changed meanwhile.
   */
  onAcknowledged(member: HubMember, id: Id | undefined): void {
    const subscription = this.#open.find(id);
    if (subscription?.members.get(member)) this.#announceOn(subscription, LIST_KINDS);
  }

  /**
   * Handles a server's response or cancellation, if it ends a subscription. The subscription is sent again
   * later, unless the server is down or has refused it. The host's subscription ends when no server is left.
   */
  onEnded(member: HubMember, id: Id | undefined, message: Message): void {
    const subscription = this.#open.find(id);
    if (!subscription?.members.has(member)) return;
    if (member.isDown || (message.error && !isProxyError(message))) {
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
