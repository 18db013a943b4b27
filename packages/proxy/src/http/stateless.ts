import type { AuthInfo } from "@toolpipe/core";
import {
  cancelledBy,
  errorResponse,
  type Id,
  isRequest,
  isResponse,
  METHOD_NOT_FOUND,
  type Message,
  type Request,
} from "@toolpipe/core/jsonrpc";
import type { ConnectionSetup } from "../connection.js";
import type { Log } from "../log.js";
import { type MultiplexedClient, Multiplexer } from "../shared/multiplexer.js";
import { within } from "../wait.js";
import { ListedTools } from "../wire/listed-tools.js";
import { DISCOVER, HEADER_MISMATCH, listChanged, methodNotFound } from "../wire/messages.js";
import type { MessageSource } from "../wire/source.js";
import type { HttpExchange } from "./exchange.js";
import { ConnectionLifetime } from "./lifetime.js";
import { disagreeingHeader, paramHeadersOf } from "./param-headers.js";
import { Rejection } from "./rejection.js";
import { HttpReply, KEEP_ALIVE_MS } from "./reply.js";

/**
 * The JSON-RPC errors that need an HTTP status other than 200: an unknown method, mismatched headers, a
 * missing client capability and an unsupported protocol version.
 */
const STATUSES = new Map<unknown, number>([
  [METHOD_NOT_FOUND, 404],
  [HEADER_MISMATCH, 400],
  [-32_021, 400],
  [-32_022, 400],
]);

/**
 * How long a server has to respond to `server/discover`. A proxy with several servers waits `SLOW_SERVER_MS`
 * for each, and this is a little longer.
 */
const DISCOVER_MS = 6000;
/**
 * How long a tool call waits for the tool's schema: if it has `Mcp-Param-*` headers to check, and if it has
 * none but might need some. After that it is passed on.
 */
const SCHEMA_MS = { withHeaders: 15_000, without: 1000 };

/**
 * One connection to the servers, which carries any number of stateless HTTP requests (protocol version
 * 2026-07-28 and later).
 * https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/streamable-http
 */
export class StatelessConnection {
  readonly lifetime: ConnectionLifetime;
  readonly #log: Log;
  /** Each HTTP request joins as a separate client, since two of them may use the same JSON-RPC id. */
  readonly #multiplexer = new Multiplexer(
    (...sent) => this.lifetime.connection.receive(...sent),
    "stateless",
  );
  readonly #tools = new ListedTools();
  #listing: { done: Promise<void>; startedAt: number } | undefined;
  /** Whether a server has returned a result on this connection, and so supports stateless requests. */
  #hasReturnedResult = false;
  /**
   * Whether a `server/discover` has timed out and is still pending. Some servers of earlier protocol versions
   * ignore it.
   */
  #ignoresDiscover = false;
  #hasWarned = false;

  constructor(setup: ConnectionSetup, idleSeconds: number) {
    this.#log = setup.log;
    this.lifetime = new ConnectionLifetime((...received) => this.#receive(...received), setup, idleSeconds);
  }

  /**
   * Serves one POST. `identity` identifies its caller, if that is known. It throws a `Rejection` if the
   * request is refused.
   */
  async serve(
    { request, response, authInfo }: HttpExchange,
    source: MessageSource,
    identity?: string,
  ): Promise<void> {
    const { message } = source;
    this.lifetime.hold(response);
    if (!isRequest(message)) {
      // A cancellation is dropped, because its id could be any client's. A stateless client cancels a request
      // by closing the HTTP response.
      if (cancelledBy(message) === undefined) this.lifetime.connection.receive(message, source);
      return void response.writeHead(202).end();
    }
    const paramHeaders = paramHeadersOf(request);
    if (message.method === "tools/call") await this.#checkHeaders(message, paramHeaders, authInfo);
    if (response.destroyed) return;

    // The HTTP status depends on the response, so the headers are held back until a keep-alive is due.
    const reply = new HttpReply(response, { headersAfterMs: KEEP_ALIVE_MS, headers: {}, log: this.#log });
    if (message.method === DISCOVER) return this.#discover(message, source, reply);
    const caller: MultiplexedClient = {
      identity,
      onMessage: (received, itsSource) => {
        // A cancellation from the server ends a subscription, and so is the last event of its stream.
        if (!isResponse(received))
          return reply.send(received, itsSource, { isLast: cancelledBy(received) !== undefined });
        this.#hasReturnedResult ||= !!received.result;
        if (message.method === "tools/list") this.#tools.addPage(received.result);
        // Some servers respond to an unknown tool with "method not found". The method exists, so that is no
        // 404.
        const isUnknownTool = message.method === "tools/call" && received.error?.code === METHOD_NOT_FOUND;
        if (isUnknownTool) reply.finish(200, received, itsSource);
        else finish(reply, received, itsSource);
      },
    };
    this.#multiplexer.join(caller);
    response.on("close", () => this.#multiplexer.leave(caller));
    this.#multiplexer.fromClient(caller, message, { ...source, paramHeaders });
  }

  /** Sends a request that is not cancelled when an HTTP client disconnects, and resolves to its response. */
  #ask(source: MessageSource): Promise<Message> {
    return new Promise((resolve) => {
      const caller: MultiplexedClient = {
        onMessage: (received) => {
          if (!isResponse(received)) return;
          this.#multiplexer.leave(caller);
          resolve(received);
        },
      };
      this.#multiplexer.join(caller);
      this.#multiplexer.fromClient(caller, source.message, source);
    });
  }

  /**
   * Forwards a `server/discover`, and responds with "method not found" if the server ignores it. Over HTTP, a
   * client that gets no response gives up, whereas an error makes it fall back to `initialize`.
   */
  async #discover(request: Request, source: MessageSource, reply: HttpReply): Promise<void> {
    const notFound = methodNotFound(request.id);
    if (this.#ignoresDiscover) return finish(reply, notFound);
    const asking = this.#ask(source);
    const response = await (this.#hasReturnedResult ? asking : within(DISCOVER_MS, asking));
    finish(reply, response ?? notFound);
    this.#ignoresDiscover = !response;
    const { result } = await asking;
    this.#ignoresDiscover = false;
    this.#hasReturnedResult ||= !!result;
    // The server doesn't support stateless requests, and was started only to find that out, so it is stopped.
    if (!this.#hasReturnedResult && this.#multiplexer.isIdle) void this.lifetime.end();
  }

  /**
   * Throws a `Rejection` if a tool call's `Mcp-Param-*` headers disagree with its arguments. A gateway in
   * front of the proxy may have routed or authorised the call by these headers, and a server on stdio never
   * sees them. The tools are listed again first, in case the cached schema is missing or stale.
   */
  async #checkHeaders(request: Request, given: Record<string, string>, authInfo?: AuthInfo): Promise<void> {
    const { name, arguments: args } = request.params ?? {};
    const wrongHeader = (): string | undefined => {
      const tool = this.#tools.get(name);
      return tool && disagreeingHeader(tool, args, given);
    };
    if (this.#tools.isCurrent(name) && !wrongHeader()) return;
    const ask = async (params: Message["params"]) =>
      (await this.#ask({ message: { jsonrpc: "2.0", id: 0, method: "tools/list", params }, authInfo }))
        .result;
    this.#listing ??= {
      done: this.#tools.refresh(request, ask).then(() => {
        this.#listing = undefined;
      }),
      startedAt: performance.now(),
    };
    const { done, startedAt } = this.#listing;
    const waitMs = Object.keys(given).length > 0 ? SCHEMA_MS.withHeaders : SCHEMA_MS.without;
    await within(startedAt + waitMs - performance.now(), done);
    const header = wrongHeader();
    if (header)
      throw new Rejection(400, `The header ${header} must agree with the body`, {
        code: HEADER_MISMATCH,
        id: request.id,
      });
  }

  #receive(message: Message, source?: MessageSource, relatedId?: Id): void {
    if (isRequest(message)) {
      this.lifetime.connection.receive(
        errorResponse(message.id, METHOD_NOT_FOUND, "A stateless client takes no requests"),
      );
      return;
    }
    if (message.method === listChanged("tools").method) this.#tools.markStale();
    // A stateless client gets `list_changed` only through a subscription, so any other is dropped.
    if (this.#multiplexer.fromServer(message, source) || message.method?.endsWith("/list_changed")) return;
    const recipient = this.#multiplexer.recipientOf(message, relatedId);
    if (recipient) this.#multiplexer.deliverTo(recipient.client, message, source);
    else if (!this.#hasWarned) {
      this.#hasWarned = true;
      this.#log(
        "A server's log message was dropped, because toolpipe can't tell which stateless caller it is for.",
      );
    }
  }
}

function finish(reply: HttpReply, response: Message, source?: MessageSource): void {
  reply.finish(STATUSES.get(response.error?.code) ?? 200, response, source);
}
