import { RecentMap } from "@toolpipe/core/internal";
import type { Fields, Message } from "@toolpipe/core/jsonrpc";
import { isRecord } from "@toolpipe/core/kit";
import { withParams } from "../wire/messages.js";
import { mapTasksFromHost, mapTasksFromServer } from "../wire/task-ids.js";
import type { Member } from "./member.js";

/** Whose each task is. A task keeps its id unless another server has used it, and then gets its server's prefix. */
export class Tasks {
  /** By the id that the host knows. */
  readonly #tasks = new RecentMap<unknown, { member: Member; taskId: string }>();

  ownerOf(hostsId: unknown): Member | undefined {
    return this.#tasks.get(hostsId)?.member;
  }

  hostsIdOf(member: Member, taskId: string): string {
    const isTaken =
      (this.ownerOf(taskId) ?? member) !== member || this.ownerOf(member.prefix + taskId) === member;
    const hostsId = isTaken ? member.prefix + taskId : taskId;
    this.#tasks.set(hostsId, { member, taskId });
    return hostsId;
  }

  toHost(member: Member, message: Message): Message {
    return mapTasksFromServer(message, (taskId) => this.hostsIdOf(member, taskId));
  }

  toServer(message: Message): Message {
    return mapTasksFromHost(message, (hostsId) => this.#tasks.get(hostsId)?.taskId ?? hostsId);
  }

  /** A subscription as one server is to get it: without the tasks of the others. */
  subscriptionFor(member: Member, request: Message): Message {
    const filter = request.params?.notifications;
    if (!isRecord(filter) || !Array.isArray(filter.taskIds)) return request;
    const taskIds = filter.taskIds
      .filter((hostsId) => (this.ownerOf(hostsId) ?? member) === member)
      .map((hostsId) => this.#tasks.get(hostsId)?.taskId ?? hostsId);
    return withParams(request, { notifications: { ...filter, taskIds } satisfies Fields });
  }
}
