import { RESTARTED_KEY } from "@toolpipe/core/internal";
import {
  cancelledBy,
  type Id,
  isRequest,
  isResponse,
  type Message,
  type Request,
} from "@toolpipe/core/jsonrpc";
import { isRecord, toolsOn } from "@toolpipe/core/kit";
import type { Source } from "../wire/source.js";
import { failureResponse, isFailure } from "./failure.js";
import { withNotice } from "./notices.js";
import type { OpenUpstream, Server, Upstream, UpstreamHandlers } from "./upstream.js";

const CALL = "tools/call";

const restartOf = (name: string): string =>
  `The server "${name}" stopped and is started again, so what earlier calls had set up in its memory is gone`;

/** The error for a call that was made for a process which has since ended. */
export function restartRefusal(serverName: string, request: { id: Id; method: string }): Message {
  const statement = restartOf(serverName);
  const response = failureResponse(
    `${statement}. Set up again what this call needs, and then repeat it`,
    request,
    {
      reached: false,
    },
  );
  Object.assign(response.error?.data as object, { [RESTARTED_KEY]: statement });
  return response;
}

/**
 * One connection's use of a server, which tells that connection when the server has lost its state. A new process
 * has forgotten which database was chosen, so a call that was meant for one would act on another. The next call is
 * therefore refused once, unless its tool is read-only. A remote server keeps most things across sessions, and its
 * calls go on with a remark.
 */
export class LostStateGuard implements Upstream {
  readonly #server: Pick<Server, "name" | "isRemote">;
  readonly #host: UpstreamHandlers;
  readonly #upstream: Upstream;
  /** The methods of the open requests whose answers matter here, by id. */
  readonly #watched = new Map<Id | undefined, string>();
  readonly #readOnly = new Set<unknown>();
  /** The calls that are about to be refused. */
  readonly #refused = new Map<Id | undefined, Request>();
  #hasServed = false;
  #owesRefusal = false;
  #owesNotice = false;

  constructor(server: Pick<Server, "name" | "isRemote">, open: OpenUpstream, host: UpstreamHandlers) {
    this.#server = server;
    this.#host = host;
    this.#upstream = open({
      onMessage: (message, source, relatedId) => host.onMessage(this.#receive(message), source, relatedId),
      onDown: (statement) => {
        this.#owesRefusal = false;
        host.onDown(statement);
      },
      onRestart: () => host.onRestart?.(),
      onStateLost: () => {
        this.#owesRefusal ||= this.#hasServed && !server.isRemote;
        this.#owesNotice ||= this.#hasServed;
        this.#hasServed = false;
      },
    });
  }

  send(message: Message, source?: Source): void {
    if (!isRequest(message)) {
      this.#watched.delete(cancelledBy(message));
      if (this.#refused.delete(cancelledBy(message))) return;
    } else if (message.method === CALL && this.#owesRefusal && !this.#readOnly.has(message.params?.name))
      return void this.#refuse(message);
    else if (message.method === "tools/list" || (message.method === CALL && this.#watchesCalls))
      this.#watched.set(message.id, message.method);
    this.#upstream.send(message, source);
  }

  pause(paused: boolean): void {
    this.#upstream.pause(paused);
  }

  close(): Promise<void> {
    return this.#upstream.close();
  }

  /** A call to a remote server may be sent again in a new session, and then needs its remark. */
  get #watchesCalls(): boolean {
    return !this.#hasServed || this.#owesNotice || this.#server.isRemote;
  }

  /** Calls that come together were all made before the caller knew, so they are refused together. */
  #refuse(request: Request): void {
    if (this.#refused.set(request.id, request).size > 1) return;
    setImmediate(() => {
      const requests = [...this.#refused.values()];
      this.#refused.clear();
      if (requests.length > 0) this.#noteTold();
      for (const each of requests) this.#host.onMessage(restartRefusal(this.#server.name, each));
    });
  }

  #noteTold(): void {
    this.#owesRefusal = false;
    this.#owesNotice = false;
  }

  #receive(message: Message): Message {
    if (message.method === "notifications/tools/list_changed") this.#readOnly.clear();
    // The supervisor itself refuses the calls that were waiting when the process ended.
    if (isRecord(message.error?.data) && RESTARTED_KEY in message.error.data) this.#noteTold();
    const method = this.#watched.size > 0 && isResponse(message) && this.#watched.get(message.id);
    if (!method) return message;
    this.#watched.delete(message.id as Id);
    if (method !== CALL) {
      for (const { name, annotations } of isRecord(message.result) ? toolsOn([message.result]) : []) {
        if (annotations?.readOnlyHint === true) this.#readOnly.add(name);
        else this.#readOnly.delete(name);
      }
      return message;
    }
    if (isFailure(message)) return message;
    this.#hasServed = true;
    return this.#owesNotice ? this.#withNotice(message) : message;
  }

  /** A call that writes is still refused after this, since it may have been made before this answer was read. */
  #withNotice(response: Message): Message {
    const { name, isRemote } = this.#server;
    const text = isRemote
      ? `The session with the server "${name}" ended, and a new one was opened. What earlier calls had set up for the old one may be gone.`
      : `${restartOf(name)}. This call ran without it.`;
    const told = withNotice(response, isRemote ? "remark" : "warning", text);
    this.#owesNotice = !told;
    return told ?? response;
  }
}
