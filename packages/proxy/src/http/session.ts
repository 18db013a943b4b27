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
import type { Parts } from "../connection.js";
import { printable } from "../log.js";
import { ById } from "../wire/by-id.js";
import { metaIn } from "../wire/messages.js";
import { idInUse } from "../wire/refusal.js";
import type { Source } from "../wire/source.js";
import type { Exchange } from "./exchange.js";
import { Rejection } from "./rejection.js";
import { Reply, type ReplyOptions } from "./reply.js";
import { Tenancy } from "./tenancy.js";

/** How many of the server's messages are kept for a client that has no stream open. */
const MAX_HELD = 100;
const MAX_BATCH = 100;
/** A quick answer goes in one write with its headers. */
const HEADERS_AFTER_MS = 20;

/** The stream of one POST, which ends with the last of its requests. */
interface Post {
  reply: Reply;
  unanswered: number;
}

interface Waiting {
  id: Id;
  method: string;
  progressToken: unknown;
  post: Post;
}

/** One client of the era that has sessions, over Streamable HTTP. */
export class Session {
  readonly id = randomUUID();
  readonly tenancy: Tenancy;

  readonly #user: string;
  readonly #replyOptions: ReplyOptions;
  readonly #waiting = new ById<Waiting>();
  readonly #held: { message: Message; source?: Source; relatedId?: Id }[] = [];
  /** The stream that the client has opened with GET. */
  #listener: Reply | undefined;
  #protocolVersion: unknown;
  #slowReplies = 0;

  /** Takes the request that has `initialize`. */
  constructor(exchange: Exchange, sources: Source[], parts: Parts, idleSeconds: number) {
    this.#user = userOf(exchange.authInfo);
    this.#replyOptions = {
      headersAfterMs: HEADERS_AFTER_MS,
      headers: { "mcp-session-id": this.id },
      onCongestion: (congested) => {
        this.#slowReplies += congested ? 1 : -1;
        this.tenancy.connection.pause(this.#slowReplies > 0);
      },
      log: parts.log,
    };
    this.tenancy = new Tenancy((...received) => this.#send(...received), parts, idleSeconds, this.id);
    void this.tenancy.ended.then(() => this.#listener?.end());
    this.tenancy.hold(exchange.response);
    this.#post(exchange, sources);
  }

  /** Whether a request may use it. Its id alone doesn't let another user in. */
  admits(authInfo: AuthInfo | undefined): boolean {
    return !this.tenancy.isEnding && userOf(authInfo) === this.#user;
  }

  /** `sources` are the messages of a POST. It throws a `Rejection`. */
  serve(exchange: Exchange, sources: Source[]): void {
    const { request, response } = exchange;
    const version = request.headers["mcp-protocol-version"] as string | undefined;
    // Which revisions there are is between the host and the server.
    if (version && version !== this.#protocolVersion && !SUPPORTED_PROTOCOL_VERSIONS.includes(version))
      throw new Rejection(400, `Unsupported protocol version: ${printable(version)}`);
    if (request.method === "GET") this.#listen(exchange);
    else if (request.method === "DELETE") {
      void this.tenancy.end();
      response.writeHead(200).end();
    } else {
      checkPost(exchange, sources);
      if (sources.some(({ message }) => message.method === "initialize"))
        throw new Rejection(400, "The session is initialized already", { code: INVALID_REQUEST });
      this.#post(exchange, sources);
    }
  }

  #listen({ request, response }: Exchange): void {
    if (!request.headers.accept?.includes("text/event-stream"))
      throw new Rejection(406, "The client must accept text/event-stream");
    if (this.#listener?.isOpen)
      throw new Rejection(409, "A session has only one stream that was opened with GET");
    this.#listener = new Reply(response, { ...this.#replyOptions, headersAfterMs: 0 });
    this.#release();
  }

  #post({ response }: Exchange, sources: Source[]): void {
    const unanswered = sources.filter(({ message }) => isRequest(message)).length;
    const post = unanswered > 0 ? { reply: new Reply(response, this.#replyOptions), unanswered } : undefined;
    for (const source of sources) {
      const { message } = source;
      if (post && isRequest(message)) {
        const { id, method } = message;
        if (this.#waiting.has(id)) {
          answer(post, idInUse(id));
          continue;
        }
        this.#waiting.add({ id, method, progressToken: metaIn(message)?.progressToken, post });
        this.#release();
      }
      const cancelled = this.#waiting.take(cancelledBy(message));
      if (cancelled && --cancelled.post.unanswered === 0) cancelled.post.reply.end();
      this.tenancy.connection.receive(message, source);
    }
    if (!post) response.writeHead(202).end();
  }

  #send(message: Message, source?: Source, relatedId?: Id): void {
    if (!isResponse(message)) {
      this.#held.push({ message, source, relatedId });
      this.#release();
      return;
    }
    const waiting = this.#waiting.find(message.id);
    if (!waiting) return;
    const { id, method, post } = waiting;
    answer(post, message.id === id ? message : { ...message, id }, source);
    this.#waiting.take(id);
    if (method !== "initialize") return;
    this.#protocolVersion = message.result?.protocolVersion;
    if (!message.result) void this.tenancy.end();
  }

  #release(): void {
    for (let next = this.#held[0]; next; next = this.#held[0]) {
      const { message, source, relatedId } = next;
      const reply = this.#streamFor(message, relatedId);
      if (!reply && this.#held.length <= MAX_HELD) return;
      this.#held.shift();
      if (reply) reply.send(message, source, { isLast: false });
      else if (isRequest(message))
        this.tenancy.connection.receive(
          errorResponse(message.id, INTERNAL_ERROR, "The client has no stream open"),
        );
    }
  }

  /** stdio doesn't say which request a message belongs to: progress has its token, and the rest take any stream. */
  #streamFor({ params }: Message, relatedId: Id | undefined): Reply | undefined {
    const token = params?.progressToken;
    const open = this.#waiting.list().filter(({ post }) => post.reply.isOpen);
    const related = open.find(
      ({ id, progressToken }) => id === relatedId || (token !== undefined && progressToken === token),
    );
    return (related ?? open.at(-1))?.post.reply ?? (this.#listener?.isOpen ? this.#listener : undefined);
  }
}

function answer(post: Post, response: Message, source?: Source): void {
  post.reply.send(response, source, { isLast: post.unanswered === 1 });
  post.unanswered--;
}

/** A token may be refreshed during a session, so it is no part of this. */
function userOf(authInfo: AuthInfo | undefined): string {
  return authInfo ? JSON.stringify([authInfo.clientId, authInfo.extra?.sub]) : "";
}

/** Throws a `Rejection` for a POST that no session can take. */
export function checkPost({ request }: Exchange, sources: Source[]): void {
  const { accept = "" } = request.headers;
  if (!accept.includes("application/json") || !accept.includes("text/event-stream"))
    throw new Rejection(406, "The client must accept both application/json and text/event-stream");
  if (sources.length > MAX_BATCH)
    throw new Rejection(400, `A batch has at most ${MAX_BATCH} messages`, { code: INVALID_REQUEST });
  if (sources.some(({ message }) => message.method !== undefined && message.id === null))
    throw new Rejection(400, "The id is null", { code: INVALID_REQUEST });
}
