import { cancelledBy, type Id, isRequest, type Message } from "@toolpipe/core/jsonrpc";
import { RequestsById } from "../wire/by-id.js";
import { cancellation, withParams } from "../wire/messages.js";
import type { MessageSource } from "../wire/source.js";
import type { ServerLink } from "./link.js";
import type { ServerRun } from "./runs.js";

/**
 * Tracks a server's requests to the host, such as sampling and elicitation, until the host responds. Each run
 * of a server (a process or session) numbers its requests from the start, so the ids of later runs get a
 * prefix. Otherwise a late response meant for a dead run could reach its successor.
 */
export class ServerRequests {
  readonly #open = new RequestsById<{ id: Id; serverSideId: Id; link: ServerLink }>();

  /**
   * Returns a server's message with the request id that the host is to see, and registers it if it is a
   * request.
   */
  toHost(message: Message, { link, number: run }: ServerRun): Message {
    const serverSideId = isRequest(message) ? message.id : cancelledBy(message);
    if (serverSideId === undefined) return message;
    const id = run === 1 ? serverSideId : `run-${run}-${serverSideId}`;
    if (!isRequest(message))
      return this.#open.take(id) && run > 1 ? withParams(message, { requestId: id }) : message;
    this.#open.add({ id, serverSideId, link });
    return run === 1 ? message : { ...message, id };
  }

  /** Forwards the host's response, unless the run that sent the request has ended. */
  forwardResponse(response: Message & { id: Id }, source: MessageSource | undefined): void {
    const { serverSideId, link } = this.#open.take(response.id) ?? {};
    link?.send(serverSideId === response.id ? response : { ...response, id: serverSideId }, source);
  }

  /** Forgets the requests of a run that has ended, and returns the cancellations to send to the host. */
  withdraw(ended: ServerLink): Message[] {
    const requests = this.#open.list().filter(({ link }) => link === ended);
    for (const { id } of requests) this.#open.take(id);
    return requests.map(({ id }) => cancellation(id, "The server that asked has gone"));
  }
}
