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
import type { Settings } from "./options.js";
import { failureResponse } from "./upstream/failure.js";
import type { OpenUpstream, Upstream, UpstreamHandlers } from "./upstream/upstream.js";
import { withObjectResult } from "./wire/answers.js";
import { ById } from "./wire/by-id.js";
import { metaIn } from "./wire/messages.js";
import { idInUse } from "./wire/refusal.js";
import type { Source } from "./wire/source.js";

/** What a connection is made of. */
export interface Parts extends Pick<Settings, "trustStages" | "onClient" | "log"> {
  open: OpenUpstream;
  pipeline(sessionId?: string): Pipeline;
}

/** How long the errors for a dead server's calls have to get out before their connection is closed. */
export const LAST_WORDS_MS = 100;

interface Extra {
  source?: Source;
  relatedRequestId?: Id;
  authInfo?: AuthInfo;
  /** What the stages are told of a host's HTTP request: its headers, and the id that the host gave it. */
  relayed?: { headers: Record<string, unknown>; id?: Id | null };
}

interface Wire {
  sessionId?: string;
  start(): Promise<void>;
  send(message: Message, extra?: Extra): Promise<void>;
  close(): Promise<void>;
  onmessage?(message: Message, extra?: Extra): void;
  onclose?(): void;
  onerror?(error: unknown): void;
}

/** A host, the pipeline and a server in a row. To the pipeline, the host is the transport of that server. */
export class Connection {
  readonly #host: UpstreamHandlers;
  readonly #wire: Wire;
  readonly #upstream: Upstream;
  readonly #onClient: Parts["onClient"];
  /** The host's requests that have yet to be answered. */
  readonly #waiting = new ById<{ id: Id; method: string }>();
  #hasRequest = false;
  #whyClosed = "The proxy has closed the connection";
  #closing: Promise<void> | undefined;

  constructor(host: UpstreamHandlers, parts: Parts, sessionId?: string) {
    const { open, pipeline, trustStages, onClient, log } = parts;
    this.#host = host;
    this.#onClient = onClient;
    const trusted = trustStages ? (source: Source | undefined) => source : ifIntact;
    const report = (error: unknown): void => log(messageOf(error));
    const nothing = async (): Promise<void> => {};
    this.#wire = {
      sessionId,
      start: nothing,
      close: nothing,
      send: async (message, extra) => this.#toHost(message, trusted(extra?.source), extra?.relatedRequestId),
      onerror: report,
    };
    const piped = pipeline(sessionId).wrapTransport(this.#wire);
    piped.onmessage = (message, extra) => this.#upstream.send(message, trusted(extra?.source));
    const throughStages = piped.send;
    this.#upstream = open({
      // A pipeline takes whoever makes the first request for the client.
      onMessage: (message, source, relatedRequestId) =>
        (this.#hasRequest || !isRequest(message) ? throughStages : this.#wire.send)(message, {
          source,
          relatedRequestId,
        }).catch(report),
      onDown: (statement) => {
        this.#whyClosed = statement;
        host.onDown(statement);
      },
    });
  }

  /** Whether the host waits for no answer. */
  get isIdle(): boolean {
    return this.#waiting.size === 0;
  }

  /** Takes a message from the host. */
  receive(message: Message, source?: Source): void {
    const refusal = isRequest(message) ? this.#admit(message) : void this.#waiting.take(cancelledBy(message));
    if (refusal) this.#host.onMessage(refusal);
    else {
      const relayed = source?.headers && { headers: source.headers, id: source.message.id };
      this.#wire.onmessage?.(message, { source, authInfo: source?.authInfo, relayed });
    }
  }

  pause(paused: boolean): void {
    this.#upstream.pause(paused);
  }

  /** Ends the server. Requests that still wait get an error, also those that a stage is holding. */
  close(): Promise<void> {
    this.#closing ??= (async () => {
      await this.#upstream.close();
      await new Promise(setImmediate);
      this.#wire.onclose?.();
      const statement = "The proxy closed the connection before it had the answer";
      for (const request of this.#waiting.list())
        this.#toHost(failureResponse(statement, request, { reached: true }));
    })();
    return this.#closing;
  }

  /** Notes a request, or gives the response that refuses it. */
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

  #toHost(message: Message, source?: Source, relatedId?: Id): void {
    const request = isResponse(message) ? this.#waiting.take(message.id) : undefined;
    try {
      this.#host.onMessage(request ? withObjectResult(message, request) : message, source, relatedId);
    } catch (error) {
      // A stage has made something that can't be written, and the pipeline goes on to send an error instead.
      if (request) this.#waiting.add(request);
      throw error;
    }
  }
}

/** A stage that redacts in place breaks the contract, but must not be undone by sending the original bytes. */
function ifIntact(source: Source | undefined): Source | undefined {
  if (!source?.line || jsonEqual(parseJson(source.line.toString()), source.message)) return source;
  return { ...source, line: undefined };
}
