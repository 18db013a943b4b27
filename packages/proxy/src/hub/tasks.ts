import { RecentMap } from "@toolpipe/core/internal";
import type { Fields, Message } from "@toolpipe/core/jsonrpc";
import { isRecord } from "@toolpipe/core/kit";
import { withParams } from "../wire/messages.js";
import { mapTasksFromHost, mapTasksFromServer } from "../wire/task-ids.js";
import type { HubMember } from "./member.js";

/**
 * Tracks which of the hub's servers owns each task, and translates task ids in both directions. A task's id
 * gets its server's prefix only if another server has used the same id.
 */
export class TaskOwners {
  /** Each task's server and original id, by the id that the host sees. */
  readonly #tasks = new RecentMap<unknown, { member: HubMember; taskId: string }>();

  ownerOf(hostSideId: unknown): HubMember | undefined {
    return this.#tasks.get(hostSideId)?.member;
  }

  /** Registers a server's task, and returns the id that the host is to see. */
  hostSideIdOf(member: HubMember, taskId: string): string {
    // A task that has been given a prefix keeps it, even if the other server's task has been forgotten.
    const isTaken =
      (this.ownerOf(taskId) ?? member) !== member || this.ownerOf(member.prefix + taskId) === member;
    const hostSideId = isTaken ? member.prefix + taskId : taskId;
    this.#tasks.set(hostSideId, { member, taskId });
    return hostSideId;
  }

  toHost(member: HubMember, message: Message): Message {
    return mapTasksFromServer(message, (taskId) => this.hostSideIdOf(member, taskId));
  }

  toServer(message: Message): Message {
    return mapTasksFromHost(message, (hostSideId) => this.#tasks.get(hostSideId)?.taskId ?? hostSideId);
  }

  /**
   * Returns a `subscriptions/listen` request as one server should get it: without the other servers' task
   * ids.
   */
  subscriptionFor(member: HubMember, request: Message): Message {
    const filter = request.params?.notifications;
    if (!isRecord(filter) || !Array.isArray(filter.taskIds)) return request;
    const taskIds = filter.taskIds
      .filter((hostSideId) => (this.ownerOf(hostSideId) ?? member) === member)
      .map((hostSideId) => this.#tasks.get(hostSideId)?.taskId ?? hostSideId);
    return withParams(request, { notifications: { ...filter, taskIds } satisfies Fields });
  }
}
