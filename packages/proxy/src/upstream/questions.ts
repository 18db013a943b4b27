import { cancelledBy, type Id, isRequest, type Message } from "@toolpipe/core/jsonrpc";
import { ById } from "../wire/by-id.js";
import { cancellation, withParams } from "../wire/messages.js";
import type { Source } from "../wire/source.js";
import type { Link } from "./link.js";
import type { Run } from "./runs.js";

/**
 * A server's own requests that the host has yet to answer. Each run of a server counts its ids from the start,
 * so those of later runs are renamed: a late answer to one that has died is not to reach its successor.
 */
export class Questions {
  readonly #open = new ById<{ id: Id; serversId: Id; link: Link }>();

  /** A message of the server's as the host is to get it. */
  toHost(message: Message, { link, number: run }: Run): Message {
    const serversId = isRequest(message) ? message.id : cancelledBy(message);
    if (serversId === undefined) return message;
    const id = run === 1 ? serversId : `run-${run}-${serversId}`;
    if (!isRequest(message))
      return this.#open.take(id) && run > 1 ? withParams(message, { requestId: id }) : message;
    this.#open.add({ id, serversId, link });
    return run === 1 ? message : { ...message, id };
  }

  /** Passes the host's response on, if the run that asked is still there. */
  answer(response: Message & { id: Id }, source: Source | undefined): void {
    const { serversId, link } = this.#open.take(response.id) ?? {};
    link?.send(serversId === response.id ? response : { ...response, id: serversId }, source);
  }

  /** Forgets the requests of a run that has ended, and gives what tells the host so. */
  withdraw(ended: Link): Message[] {
    const questions = this.#open.list().filter(({ link }) => link === ended);
    for (const { id } of questions) this.#open.take(id);
    return questions.map(({ id }) => cancellation(id, "The server that asked has gone"));
  }
}
