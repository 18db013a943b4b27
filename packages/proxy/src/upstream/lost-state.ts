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
  const advice = "Set up again what this call needs, and then repeat it";
  const response = failureResponse(`${statement}. ${advice}`, request, { reached: false });
  Object.assign(response.error?.data as object, { [RESTARTED_KEY]: statement });
  return response;
}

/**
 * One connection's use of a server, which tells that connection when the server has lost its state. A new process
 * has forgotten which database was chosen, so a call that was meant for one would act on another. The next call is
 * therefore refused once, unless its tool is read-only. A remote server keeps most things across sessions, and its
 * calls go on with a remark.
 */
export function guardLostState(server: Server, open: OpenUpstream, host: UpstreamHandlers): Upstream {
  /** The methods of the open requests whose answers matter here, by id. */
  const watched = new Map<Id | undefined, string>();
  const readOnly = new Set<unknown>();
  /** The calls that are about to be refused. */
  const refused = new Map<Id | undefined, Request>();
  let hasServed = false;
  let owesRefusal = false;
  let owesNotice = false;

  const upstream = open({
    onMessage: (message, source, relatedId) => host.onMessage(receive(message), source, relatedId),
    onDown(statement) {
      owesRefusal = false;
      host.onDown(statement);
    },
    onRestart: () => host.onRestart?.(),
    onStateLost() {
      owesRefusal ||= hasServed && !server.isRemote;
      owesNotice ||= hasServed;
      hasServed = false;
    },
  });

  function send(message: Message, source?: Source): void {
    // A call to a remote server may be sent again in a new session, and then needs its remark.
    const watchesCalls = !hasServed || owesNotice || server.isRemote;
    if (!isRequest(message)) {
      watched.delete(cancelledBy(message));
      if (refused.delete(cancelledBy(message))) return;
    } else if (message.method === CALL && owesRefusal && !readOnly.has(message.params?.name))
      return void refuse(message);
    else if (message.method === "tools/list" || (message.method === CALL && watchesCalls))
      watched.set(message.id, message.method);
    upstream.send(message, source);
  }

  /** Calls that come together were all made before the caller knew, so they are refused together. */
  function refuse(request: Request): void {
    if (refused.set(request.id, request).size > 1) return;
    setImmediate(() => {
      const requests = [...refused.values()];
      refused.clear();
      if (requests.length > 0) noteTold();
      for (const each of requests) host.onMessage(restartRefusal(server.name, each));
    });
  }

  function noteTold(): void {
    owesRefusal = false;
    owesNotice = false;
  }

  function receive(message: Message): Message {
    if (message.method === "notifications/tools/list_changed") readOnly.clear();
    // The supervisor itself refuses the calls that were waiting when the process ended.
    if (isRecord(message.error?.data) && RESTARTED_KEY in message.error.data) noteTold();
    const method = watched.size > 0 && isResponse(message) && watched.get(message.id);
    if (!method) return message;
    watched.delete(message.id as Id);
    if (method !== CALL) {
      for (const { name, annotations } of isRecord(message.result) ? toolsOn([message.result]) : []) {
        if (annotations?.readOnlyHint === true) readOnly.add(name);
        else readOnly.delete(name);
      }
      return message;
    }
    if (isFailure(message)) return message;
    hasServed = true;
    return owesNotice ? withRestartNotice(message) : message;
  }

  /** A call that writes is still refused after this, since it may have been made before this answer was read. */
  function withRestartNotice(response: Message): Message {
    const text = server.isRemote
      ? `The session with the server "${server.name}" ended, and a new one was opened. What earlier calls had set up for the old one may be gone.`
      : `${restartOf(server.name)}. This call ran without it.`;
    const told = withNotice(response, server.isRemote ? "remark" : "warning", text);
    owesNotice = !told;
    return told ?? response;
  }

  return { send, pause: (paused) => upstream.pause(paused), close: () => upstream.close() };
}
