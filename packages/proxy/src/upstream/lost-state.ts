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
import type { MessageSource } from "../wire/source.js";
import { failureResponse, isProxyError } from "./failure.js";
import { withNotice } from "./notices.js";
import type { OpenUpstream, Upstream, UpstreamHandlers, UpstreamServer } from "./upstream.js";

const CALL = "tools/call";

const restartOf = (name: string): string =>
  `The server "${name}" stopped and is started again, so what earlier calls had set up in its memory is gone`;

/**
 * The error for a tool call that was meant for a server process which has since ended. It has
 * `data["toolpipe/restarted"]`, so that the `retry` middleware doesn't repeat the call.
 */
export function restartRefusal(serverName: string, request: { id: Id; method: string }): Message {
  const statement = restartOf(serverName);
  const advice = "Set up again what this call needs, and then repeat it";
  const response = failureResponse(`${statement}. ${advice}`, request, { reached: false });
  Object.assign(response.error?.data as object, { [RESTARTED_KEY]: statement });
  return response;
}

/**
 * Opens a server for one connection, and tells that connection when the server has lost its state. A
 * restarted process has forgotten, for example, which database was selected, so the next call could act on
 * the wrong one.
 *
 * If the old process had served a tool call, the next call is therefore refused once. A tool with
 * `readOnlyHint` runs, and gets a warning in its result. A remote server keeps most state across sessions, so
 * its calls run, and the next result gets a remark.
 *
 * Each session of a shared server is told separately. Where stateless HTTP clients share a connection, only
 * the first of them is told.
 */
export function guardLostState(server: UpstreamServer, open: OpenUpstream, host: UpstreamHandlers): Upstream {
  /** The methods of the pending requests whose responses have to be inspected, by id. */
  const watched = new Map<Id | undefined, string>();
  /** The names of the tools that were listed with `readOnlyHint`. */
  const readOnly = new Set<unknown>();
  /** The calls that are about to be refused. */
  const refused = new Map<Id | undefined, Request>();
  /** Whether the current process or session has responded to a tool call of this connection. */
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

  function send(message: Message, source?: MessageSource): void {
    // A call's response is needed to set `hasServed`, or to add a notice. A call to a remote server is always
    // watched, because it may be resent in a new session, and its result then needs the remark.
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

  /**
   * Refuses a call, together with all others that arrive in this turn of the event loop. They were all made
   * before the caller knew of the restart.
   */
  function refuse(request: Request): void {
    if (refused.set(request.id, request).size > 1) return;
    setImmediate(() => {
      const requests = [...refused.values()];
      refused.clear();
      if (requests.length > 0) noteHostInformed();
      for (const each of requests) host.onMessage(restartRefusal(server.name, each));
    });
  }

  function noteHostInformed(): void {
    owesRefusal = false;
    owesNotice = false;
  }

  function receive(message: Message): Message {
    if (message.method === "notifications/tools/list_changed") readOnly.clear();
    // The supervisor itself refuses the calls that were queued when the process ended. That informs the host
    // too.
    if (isRecord(message.error?.data) && RESTARTED_KEY in message.error.data) noteHostInformed();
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
    if (isProxyError(message)) return message;
    hasServed = true;
    return owesNotice ? withRestartNotice(message) : message;
  }

  /**
   * Adds the notice of the restart to a tool result. The next call that is not read-only is still refused,
   * since it may have been made before the caller read this result.
   */
  function withRestartNotice(response: Message): Message {
    const text = server.isRemote
      ? `The session with the server "${server.name}" ended, and a new one was opened. What earlier calls had set up for the old one may be gone.`
      : `${restartOf(server.name)}. This call ran without it.`;
    const withText = withNotice(response, server.isRemote ? "remark" : "warning", text);
    owesNotice = !withText;
    return withText ?? response;
  }

  return { send, pause: (paused) => upstream.pause(paused), close: () => upstream.close() };
}
