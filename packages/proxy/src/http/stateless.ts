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
import type { Parts } from "../connection.js";
import type { Log } from "../log.js";
import { type Client, Multiplexer } from "../shared/multiplexer.js";
import { within } from "../wait.js";
import { ListedTools } from "../wire/listed-tools.js";
import { DISCOVER, HEADER_MISMATCH, listChanged, methodNotFound } from "../wire/messages.js";
import type { Source } from "../wire/source.js";
import type { Exchange } from "./exchange.js";
import { disagreeingHeader, paramHeadersOf } from "./param-headers.js";
import { Rejection } from "./rejection.js";
import { KEEP_ALIVE_MS, Reply } from "./reply.js";
import { Tenancy } from "./tenancy.js";

/** The errors that have a status of their own: an unknown method, wrong headers, a missing capability, an unknown revision. */
const STATUSES = new Map<unknown, number>([
  [METHOD_NOT_FOUND, 404],
  [HEADER_MISMATCH, 400],
  [-32_021, 400],
  [-32_022, 400],
]);

/** How long a server has to answer `server/discover`. It is a little more than each of several servers has. */
const DISCOVER_MS = 6000;
/** How long a call waits for its tool's schema: if it has headers to check, and if it only might need some. */
const SCHEMA_MS = { withHeaders: 15_000, without: 1000 };

/** One connection to the servers, for any number of requests of the stateless era. */
export class Stateless {
  readonly tenancy: Tenancy;
  readonly #log: Log;
  /** Each HTTP request is a client of its own, since two may have the same id. */
  readonly #multiplexer = new Multiplexer((...sent) => this.tenancy.connection.receive(...sent), "stateless");
  readonly #tools = new ListedTools();
  #listing: { done: Promise<void>; startedAt: number } | undefined;
  #hasServed = false;
  /** Whether a server has left a `server/discover` unanswered, as some of the earlier era do. */
  #ignoresDiscover = false;
  #hasWarned = false;

  constructor(parts: Parts, idleSeconds: number) {
    this.#log = parts.log;
    this.tenancy = new Tenancy((...received) => this.#receive(...received), parts, idleSeconds);
  }

  /** `identity` says who has sent it, if that is known. It throws a `Rejection`. */
  async serve({ request, response, authInfo }: Exchange, source: Source, identity?: string): Promise<void> {
    const { message } = source;
    this.tenancy.hold(response);
    if (!isRequest(message)) {
      // The id in a cancellation could be any client's. Closing the request is what cancels it.
      if (cancelledBy(message) === undefined) this.tenancy.connection.receive(message, source);
      return void response.writeHead(202).end();
    }
    const paramHeaders = paramHeadersOf(request);
    if (message.method === "tools/call") await this.#checkHeaders(message, paramHeaders, authInfo);
    if (response.destroyed) return;

    // The status depends on the answer, so the headers wait for it as long as a connection may be silent.
    const reply = new Reply(response, { headersAfterMs: KEEP_ALIVE_MS, headers: {}, log: this.#log });
    if (message.method === DISCOVER) return this.#discover(message, source, reply);
    const caller: Client = {
      identity,
      onMessage: (received, itsSource) => {
        if (!isResponse(received))
          return reply.send(received, itsSource, { isLast: cancelledBy(received) !== undefined });
        this.#hasServed ||= !!received.result;
        if (message.method === "tools/list") this.#tools.note(received.result);
        // Some servers say "method not found" of an unknown tool.
        const isOfTool = message.method === "tools/call" && received.error?.code === METHOD_NOT_FOUND;
        if (isOfTool) reply.finish(200, received, itsSource);
        else finish(reply, received, itsSource);
      },
    };
    this.#multiplexer.join(caller);
    response.on("close", () => this.#multiplexer.leave(caller));
    this.#multiplexer.fromClient(caller, message, { ...source, paramHeaders });
  }

  /** Sends a request that no hang-up cancels, and gives its response. */
  #ask(source: Source): Promise<Message> {
    return new Promise((resolve) => {
      const caller: Client = {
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

  /** Over HTTP, a client whose probe gets no answer gives up, where an error makes it go on to `initialize`. */
  async #discover(request: Request, source: Source, reply: Reply): Promise<void> {
    const notFound = methodNotFound(request.id);
    if (this.#ignoresDiscover) return finish(reply, notFound);
    const asking = this.#ask(source);
    const response = await (this.#hasServed ? asking : within(DISCOVER_MS, asking));
    finish(reply, response ?? notFound);
    this.#ignoresDiscover = !response;
    const { result } = await asking;
    this.#ignoresDiscover = false;
    this.#hasServed ||= !!result;
    // The server is of the earlier era, and was started only to say so.
    if (!this.#hasServed && this.#multiplexer.isIdle) void this.tenancy.end();
  }

  /** Whatever stands in front of the proxy may have routed or authorised by these headers, and no server on stdio sees them. */
  async #checkHeaders(request: Request, given: Record<string, string>, authInfo?: AuthInfo): Promise<void> {
    const { name, arguments: args } = request.params ?? {};
    const faulty = (): string | undefined => {
      const tool = this.#tools.get(name);
      return tool && disagreeingHeader(tool, args, given);
    };
    if (this.#tools.isCurrent(name) && !faulty()) return;
    const ask = async (params: Message["params"]) =>
      (await this.#ask({ message: { jsonrpc: "2.0", id: 0, method: "tools/list", params }, authInfo }))
        .result;
    this.#listing ??= {
      done: this.#tools.renew(request, ask).then(() => {
        this.#listing = undefined;
      }),
      startedAt: performance.now(),
    };
    const { done, startedAt } = this.#listing;
    const patience = Object.keys(given).length > 0 ? SCHEMA_MS.withHeaders : SCHEMA_MS.without;
    await within(startedAt + patience - performance.now(), done);
    const header = faulty();
    if (header)
      throw new Rejection(400, `The header ${header} must agree with the body`, {
        code: HEADER_MISMATCH,
        id: request.id,
      });
  }

  #receive(message: Message, source?: Source, relatedId?: Id): void {
    if (isRequest(message)) {
      this.tenancy.connection.receive(
        errorResponse(message.id, METHOD_NOT_FOUND, "A stateless client takes no requests"),
      );
      return;
    }
    if (message.method === listChanged("tools").method) this.#tools.outdate();
    if (this.#multiplexer.fromServer(message, source) || message.method?.endsWith("/list_changed")) return;
    const cause = this.#multiplexer.causeOf(message, relatedId);
    if (cause) this.#multiplexer.deliverTo(cause.client, message, source);
    else if (!this.#hasWarned) {
      this.#hasWarned = true;
      this.#log("A server's log message that may be another stateless caller's reaches none.");
    }
  }
}

function finish(reply: Reply, response: Message, source?: Source): void {
  reply.finish(STATUSES.get(response.error?.code) ?? 200, response, source);
}
