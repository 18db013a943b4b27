// Joins one host to its servers through the pipeline. Every way of serving hosts (stdio, HTTP and in-process)
// creates one `RelayConnection` for each client or session.

import type { AuthInfo, Pipeline } from "@toolpipe/core";
import { parseJson } from "@toolpipe/core/internal";
import {
  CLIENT_INFO_KEY,
  cancelledBy,
  type Id,
  isRequest,
  isResponse,
  type Message,
  type Request,
} from "@toolpipe/core/jsonrpc";
import { isRecord, jsonEqual } from "@toolpipe/core/kit";
import { messageOf } from "./log.js";
import type { ResolvedProxyOptions } from "./options.js";
import { failureResponse } from "./upstream/failure.js";
import type { OpenUpstream, Upstream, UpstreamHandlers } from "./upstream/upstream.js";
import { RequestsById } from "./wire/by-id.js";
import { metaIn } from "./wire/messages.js";
import { idInUse } from "./wire/refusal.js";
import { withObjectResult } from "./wire/response-shapes.js";
import type { MessageSource } from "./wire/source.js";

/** What is needed to create a `RelayConnection`. It is the same for all connections of a proxy. */
export interface ConnectionSetup extends Pick<ResolvedProxyOptions, "trustStages" | "onClient" | "log"> {
  /** Opens the upstream: the server behind the proxy, or several servers presented as one. */
  open: OpenUpstream;
  pipeline(sessionId?: string): Pipeline;
}

/**
 * How long a connection stays open after its server is gone for good, so that the errors for the pending
 * requests reach the host.
 */
export const ERROR_DELIVERY_MS = 100;

/** What travels beside a message through the pipeline's transport. */
interface ProxyMessageExtra {
  source?: MessageSource;
  relatedRequestId?: Id;
  authInfo?: AuthInfo;
  /**
   * What the stages (the pipeline's middleware) see of the host's HTTP request: its headers, and the request
   * id that the host chose.
   */
  relayed?: { headers: Record<string, unknown>; id?: Id | null };
}

/** An SDK-style transport to the host, which the pipeline wraps. */
interface HostSideTransport {
  sessionId?: string;
  start(): Promise<void>;
  send(message: Message, extra?: ProxyMessageExtra): Promise<void>;
  close(): Promise<void>;
  onmessage?(message: Message, extra?: ProxyMessageExtra): void;
  onclose?(): void;
  onerror?(error: unknown): void;
}

/**
 * Relays messages between one host and its upstream, through the pipeline. The pipeline runs as it would on a
 * server, with the host at the other end of that server's transport.
 *
 * No SDK transport is involved, because those drop messages that fail their schema, round large numbers, and
 * don't say which request got no response. Each message travels with its original bytes (`MessageSource`),
 * and those bytes are sent on if the stages return the same object.
 */
export class RelayConnection {
  readonly #host: UpstreamHandlers;
  readonly #transport: HostSideTransport;
  readonly #upstream: Upstream;
  readonly #onClient: ConnectionSetup["onClient"];
  /** The host's requests that have no response yet. */
  readonly #waiting = new RequestsById<{ id: Id; method: string }>();
  #hasRequest = false;
  #whyClosed = "The proxy has closed the connection";
  #closing: Promise<void> | undefined;

  constructor(host: UpstreamHandlers, setup: ConnectionSetup, sessionId?: string) {
    const { open, pipeline, trustStages, onClient, log } = setup;
    this.#host = host;
    this.#onClient = onClient;
    // `trustStages` promises that no stage changes a message in place, so the bytes need no check.
    const checkedSource = trustStages ? (source: MessageSource | undefined) => source : withoutStaleLine;
    const report = (error: unknown): void => log(messageOf(error));
    const noop = async (): Promise<void> => {};
    this.#transport = {
      sessionId,
      start: noop,
      close: noop,
      send: async (message, extra) =>
        this.#toHost(message, checkedSource(extra?.source), extra?.relatedRequestId),
      onerror: report,
    };
    const piped = pipeline(sessionId).wrapTransport(this.#transport);
    piped.onmessage = (message, extra) => this.#upstream.send(message, checkedSource(extra?.source));
    const throughStages = piped.send;
    this.#upstream = open({
      // A pipeline treats the side that makes the first request, other than a ping, as the client. A server's
      // request therefore bypasses the stages until the host has made one.
      onMessage: (message, source, relatedRequestId) =>
        (this.#hasRequest || !isRequest(message) ? throughStages : this.#transport.send)(message, {
          source,
          relatedRequestId,
        }).catch(report),
      onDown: (statement) => {
        this.#whyClosed = statement;
        host.onDown(statement);
      },
    });
  }

  /** Whether the host has no pending request. */
  get isIdle(): boolean {
    return this.#waiting.size === 0;
  }

  /** Handles a message from the host. */
  receive(message: Message, source?: MessageSource): void {
    const refusal = isRequest(message) ? this.#admit(message) : void this.#waiting.take(cancelledBy(message));
    if (refusal) this.#host.onMessage(refusal);
    else {
      const relayed = source?.headers && { headers: source.headers, id: source.message.id };
      this.#transport.onmessage?.(message, { source, authInfo: source?.authInfo, relayed });
    }
  }

  /** Stops or resumes reading from the servers, for a host that reads slowly. */
  pause(paused: boolean): void {
    this.#upstream.pause(paused);
  }

  /** Closes the upstream. Pending requests get an error, including those that a stage is holding. */
  close(): Promise<void> {
    this.#closing ??= (async () => {
      await this.#upstream.close();
      // Let the upstream's errors for the pending requests pass through the stages first.
      await new Promise(setImmediate);
      this.#transport.onclose?.();
      const statement = "The proxy closed the connection before it had the answer";
      for (const request of this.#waiting.list())
        this.#toHost(failureResponse(statement, request, { reached: true }));
    })();
    return this.#closing;
  }

  /** Registers a request as pending, or returns the error response that refuses it. */
  #admit(request: Request): Message | undefined {
    const { id, method, params } = request;
    if (this.#waiting.has(id)) return idInUse(id);
    if (this.#closing) return failureResponse(this.#whyClosed, request, { reached: false });
    this.#waiting.add({ id, method });
    this.#hasRequest ||= method !== "ping";
    const client = method === "initialize" ? params?.clientInfo : metaIn(request)?.[CLIENT_INFO_KEY];
    if (isRecord(client) && typeof client.name === "string") this.#onClient?.(client as { name: string });
    return undefined;
  }

  #toHost(message: Message, source?: MessageSource, relatedId?: Id): void {
    const request = isResponse(message) ? this.#waiting.take(message.id) : undefined;
    try {
      this.#host.onMessage(request ? withObjectResult(message, request) : message, source, relatedId);
    } catch (error) {
      // A stage has produced a response that can't be serialised. The pipeline will send an error response
      // instead, so the request is still pending.
      if (request) this.#waiting.add(request);
      throw error;
    }
  }
}

/**
 * Drops a message's original bytes if they no longer match the message. A stage that redacts in place breaks
 * the middleware contract, but sending the original bytes would undo its redaction.
 */
function withoutStaleLine(source: MessageSource | undefined): MessageSource | undefined {
  if (!source?.line || jsonEqual(parseJson(source.line.toString()), source.message)) return source;
  return { ...source, line: undefined };
}
