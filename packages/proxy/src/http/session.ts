import { randomUUID } from "node:crypto";
import { SUPPORTED_PROTOCOL_VERSIONS } from "@modelcontextprotocol/server";
import type { AuthInfo } from "@toolpipe/core";
import {
  cancelledBy,
  errorResponse,
  type Id,
  INTERNAL_ERROR,
  INVALID_REQUEST,
  isRequest,
  isResponse,
  type Message,
} from "@toolpipe/core/jsonrpc";
import type { ConnectionSetup } from "../connection.js";
import { printable } from "../log.js";
import { RequestsById } from "../wire/by-id.js";
import { metaIn } from "../wire/messages.js";
import { idInUse } from "../wire/refusal.js";
import type { MessageSource } from "../wire/source.js";
import type { HttpExchange } from "./exchange.js";
import { ConnectionLifetime } from "./lifetime.js";
import { Rejection } from "./rejection.js";
import { HttpReply, type ReplyOptions } from "./reply.js";

/** How many of the server's notifications and requests are kept for a client that has no stream open. */
const MAX_HELD = 100;
const MAX_BATCH = 100;
/** How long a POST's headers are held back, so that a quick response is sent with them in one write. */
const HEADERS_AFTER_MS = 20;

/** The response stream of one POST, which ends when all of the POST's requests have ended. */
interface PostStream {
  reply: HttpReply;
  unanswered: number;
}

interface PendingSessionRequest {
  id: Id;
  method: string;
  progressToken: unknown;
  post: PostStream;
}

/**
 * One client's Streamable HTTP session (protocol versions up to 2025-11-25). It has its own connection to the
 * servers, and puts each message from them on the right HTTP response stream.
 * https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#session-management
 */
export class HttpSession {
  readonly id = randomUUID();
  readonly lifetime: ConnectionLifetime;

  readonly #user: string;
  readonly #replyOptions: ReplyOptions;
  readonly #waiting = new RequestsById<PendingSessionRequest>();
  /** The server's notifications and requests that are waiting for an open stream. */
  readonly #held: { message: Message; source?: MessageSource; relatedId?: Id }[] = [];
  /** The stream that the client has opened with GET. */
  #getStream: HttpReply | undefined;
  #protocolVersion: unknown;
  #slowReplies = 0;

  /** Opens the session, and handles the POST that contains its `initialize`. */
  constructor(exchange: HttpExchange, sources: MessageSource[], setup: ConnectionSetup, idleSeconds: number) {
    this.#user = userOf(exchange.authInfo);
    this.#replyOptions = {
      headersAfterMs: HEADERS_AFTER_MS,
      headers: { "mcp-session-id": this.id },
      onCongestion: (congested) => {
        this.#slowReplies += congested ? 1 : -1;
        this.lifetime.connection.pause(this.#slowReplies > 0);
      },
      log: setup.log,
    };
    this.lifetime = new ConnectionLifetime(
      (...received) => this.#send(...received),
      setup,
      idleSeconds,
      this.id,
    );
    void this.lifetime.ended.then(() => this.#getStream?.end());
    this.lifetime.hold(exchange.response);
    this.#post(exchange, sources);
  }

  /**
   * Whether a request may use this session. It must come from the user who opened the session, so that
   * knowing the session id is not enough.
   */
  admits(authInfo: AuthInfo | undefined): boolean {
    return !this.lifetime.isEnding && userOf(authInfo) === this.#user;
  }

  /**
   * Handles a GET, POST or DELETE. `sources` are the messages of a POST. It throws a `Rejection` if the
   * request is refused.
   */
  serve(exchange: HttpExchange, sources: MessageSource[]): void {
    const { request, response } = exchange;
    const version = request.headers["mcp-protocol-version"] as string | undefined;
    // The negotiated version is accepted even if the SDK doesn't know it, since that is between the host and
    // the server.
    if (version && version !== this.#protocolVersion && !SUPPORTED_PROTOCOL_VERSIONS.includes(version))
      throw new Rejection(400, `Unsupported protocol version: ${printable(version)}`);
    if (request.method === "GET") this.#listen(exchange);
    else if (request.method === "DELETE") {
      void this.lifetime.end();
      response.writeHead(200).end();
    } else {
      checkPost(exchange, sources);
      if (sources.some(({ message }) => message.method === "initialize"))
        throw new Rejection(400, "The session is initialized already", { code: INVALID_REQUEST });
      this.#post(exchange, sources);
    }
  }

  #listen({ request, response }: HttpExchange): void {
    if (!request.headers.accept?.includes("text/event-stream"))
      throw new Rejection(406, "The client must accept text/event-stream");
    if (this.#getStream?.isOpen)
      throw new Rejection(409, "A session has only one stream that was opened with GET");
    this.#getStream = new HttpReply(response, { ...this.#replyOptions, headersAfterMs: 0 });
    this.#flushHeld();
  }

  #post({ response }: HttpExchange, sources: MessageSource[]): void {
    const unanswered = sources.filter(({ message }) => isRequest(message)).length;
    const post =
      unanswered > 0 ? { reply: new HttpReply(response, this.#replyOptions), unanswered } : undefined;
    for (const source of sources) {
      const { message } = source;
      if (post && isRequest(message)) {
        const { id, method } = message;
        if (this.#waiting.has(id)) {
          sendResponse(post, idInUse(id));
          continue;
        }
        this.#waiting.add({ id, method, progressToken: metaIn(message)?.progressToken, post });
        this.#flushHeld();
      }
      // A cancelled request gets no response, so its POST's stream must not wait for one.
      const cancelled = this.#waiting.take(cancelledBy(message));
      if (cancelled && --cancelled.post.unanswered === 0) cancelled.post.reply.end();
      this.lifetime.connection.receive(message, source);
    }
    if (!post) response.writeHead(202).end();
  }

  #send(message: Message, source?: MessageSource, relatedId?: Id): void {
    if (!isResponse(message)) {
      this.#held.push({ message, source, relatedId });
      this.#flushHeld();
      return;
    }
    const waiting = this.#waiting.find(message.id);
    if (!waiting) return;
    const { id, method, post } = waiting;
    sendResponse(post, message.id === id ? message : { ...message, id }, source);
    this.#waiting.take(id);
    if (method !== "initialize") return;
    this.#protocolVersion = message.result?.protocolVersion;
    if (!message.result) void this.lifetime.end();
  }

  /**
   * Sends the held messages in order, while there is a stream for them. Beyond `MAX_HELD` the oldest is
   * dropped, and if it is a request the server gets an error.
   */
  #flushHeld(): void {
    for (let next = this.#held[0]; next; next = this.#held[0]) {
      const { message, source, relatedId } = next;
      const reply = this.#streamFor(message, relatedId);
      if (!reply && this.#held.length <= MAX_HELD) return;
      this.#held.shift();
      if (reply) reply.send(message, source, { isLast: false });
      else if (isRequest(message))
        this.lifetime.connection.receive(
          errorResponse(message.id, INTERNAL_ERROR, "The client has no stream open"),
        );
    }
  }

  /**
   * Chooses the stream for a server's notification or request. A server on stdio doesn't say which request a
   * message belongs to. Progress is matched by its token, and other messages go on the latest open POST
   * stream, or else the GET stream.
   */
  #streamFor({ params }: Message, relatedId: Id | undefined): HttpReply | undefined {
    const token = params?.progressToken;
    const open = this.#waiting.list().filter(({ post }) => post.reply.isOpen);
    const related = open.find(
      ({ id, progressToken }) => id === relatedId || (token !== undefined && progressToken === token),
    );
    return (related ?? open.at(-1))?.post.reply ?? (this.#getStream?.isOpen ? this.#getStream : undefined);
  }
}

function sendResponse(post: PostStream, response: Message, source?: MessageSource): void {
  post.reply.send(response, source, { isLast: post.unanswered === 1 });
  post.unanswered--;
}

/**
 * Identifies the user of a session. The token is not part of this, since it may be refreshed during the
 * session.
 */
function userOf(authInfo: AuthInfo | undefined): string {
  return authInfo ? JSON.stringify([authInfo.clientId, authInfo.extra?.sub]) : "";
}

/** Throws a `Rejection` if a POST is not valid in any session. */
export function checkPost({ request }: HttpExchange, sources: MessageSource[]): void {
  const { accept = "" } = request.headers;
  if (!accept.includes("application/json") || !accept.includes("text/event-stream"))
    throw new Rejection(406, "The client must accept both application/json and text/event-stream");
  if (sources.length > MAX_BATCH)
    throw new Rejection(400, `A batch has at most ${MAX_BATCH} messages`, { code: INVALID_REQUEST });
  if (sources.some(({ message }) => message.method !== undefined && message.id === null))
    throw new Rejection(400, "The id is null", { code: INVALID_REQUEST });
}
