/// <reference types="node" preserve="true" />
import type { IncomingMessage, ServerResponse } from "node:http";
import { type AuthInfo, pipeline as compose, type Pipeline } from "@toolpipe/core";
import { deferred } from "@toolpipe/core/internal";
import type { ConnectionSetup } from "./connection.js";
import type { HttpHandler } from "./http/handler.js";
import { messageOf } from "./log.js";
import { type ProxyOptions, type ResolvedProxyOptions, resolveOptions } from "./options.js";
import { serveStdio } from "./stdio.js";
import { inProcessTransport, type ProxyTransport } from "./transport.js";
import { serverFor } from "./upstream/open.js";
import { openEarly } from "./upstream/open-early.js";
import type { OpenUpstream, UpstreamServer } from "./upstream/upstream.js";

export interface McpProxy {
  /**
   * Serves one host on this process's stdin and stdout, so middleware must not print to stdout. When the host
   * disconnects, or the only server is gone for good, it closes the proxy and resolves to the exit status: 0
   * or 1 respectively. It can be called once.
   */
  serveStdio(): Promise<number>;
  /**
   * Handles one Streamable HTTP request, with sessions (protocol versions up to 2025-11-25) or stateless
   * (from 2026-07-28). Checking the path is left to you. The promise never rejects.
   *
   * A GET for a path that ends in `/healthz` gets 200 while the proxy runs. For `/readyz` it gets 200 while
   * any server is usable, and otherwise 503.
   *
   * `authInfo` becomes `context.authInfo` in middleware, and is sent to no server. It defaults to
   * `request.auth`, where the SDK's `requireBearerAuth` puts it. A session admits only the `clientId` and
   * `extra.sub` that opened it.
   *
   * Mount this before a body parser such as `express.json()`. It works after one too, but the parser rounds
   * integers past 2^53 and has a size limit of its own.
   */
  handle(
    request: IncomingMessage,
    response: ServerResponse,
    options?: { authInfo?: AuthInfo },
  ): Promise<void>;
  /** Creates a new connection for an SDK client in this process: `client.connect(proxy.transport())`. */
  transport(): ProxyTransport;
  /** Closes every connection and stops every server. Pending requests get an error. */
  close(): Promise<void>;
}

/**
 * Creates a proxy that relays MCP between hosts and servers, through a pipeline. No server is started until a
 * host connects. Invalid options throw a `TypeError`.
 *
 * Every request gets a response, or an error that names the cause, unless the host cancels it. The proxy
 * never resends a request that may have run, and sets no timeout on a tool call.
 *
 * @example
 * const servers = { files: { command: "npx", args: ["-y", "some-server"] } };
 * const proxy = createProxy({ servers, pipeline: forHost() });
 * createServer(proxy.handle).listen(8080, "127.0.0.1");
 */
export function createProxy(options: ProxyOptions): McpProxy {
  const settings = resolveOptions(options);
  const servers = once(() => loadServers(settings));
  const setup = once(async () => loadSetup(settings, await servers()));
  const stop = deferred();
  const transports = new Set<ProxyTransport>();
  let onStdio: Promise<number> | undefined;
  let http: Promise<HttpHandler> | undefined;
  let closing: Promise<void> | undefined;

  async function setupUnlessClosed(): Promise<ConnectionSetup> {
    if (closing) throw new Error("The proxy has been closed");
    return setup();
  }

  async function runStdio(): Promise<number> {
    const open = openEarly((await servers()).open);
    try {
      return await serveStdio({ ...(await setup()), open }, settings, stop.promise);
    } catch (error) {
      // The servers were started early and no connection took them over, so they are stopped here.
      await open({ onMessage() {}, onDown() {} }).close();
      throw error;
    }
  }

  async function loadHandler(): Promise<HttpHandler> {
    const { HttpHandler } = await import("./http/handler.js");
    return new HttpHandler(await setup(), (await servers()).all, settings, () => !!closing);
  }

  function close(): Promise<void> {
    closing ??= (async () => {
      stop.resolve();
      const hostSides = [
        onStdio,
        http?.then((handler) => handler.close()),
        ...[...transports].map((each) => each.close()),
      ];
      const { all } = await servers();
      await Promise.allSettled([...hostSides, ...all.map((server) => server.close?.())]);
      // Wait for token renewals in progress. If the process exited now, the new token would be lost.
      await Promise.all(all.map((server) => server.credentials?.settle()));
    })();
    return closing;
  }

  return {
    async serveStdio() {
      if (onStdio || closing)
        throw new Error(`The proxy ${closing ? "has been closed" : "serves stdio already"}`);
      onStdio = runStdio();
      return onStdio.finally(close);
    },
    async handle(request, response, given) {
      try {
        http ??= loadHandler();
        const authInfo = given?.authInfo ?? (request as { auth?: AuthInfo }).auth;
        await (await http).handle({ request, response, authInfo });
      } catch (error) {
        if (!request.errored) settings.log(messageOf(error));
        if (response.headersSent) response.destroy();
        else response.writeHead(500).end();
      }
    },
    transport: () => inProcessTransport(setupUnlessClosed, transports),
    close,
  };
}

interface UpstreamServers {
  all: UpstreamServer[];
  /** Opens one upstream for all of the servers: the only server itself, or a `Hub` over them. */
  open: OpenUpstream;
}

async function loadServers(settings: ResolvedProxyOptions): Promise<UpstreamServers> {
  const all = await Promise.all(settings.targets.map((target) => serverFor(target, settings)));
  const [only] = settings.prefixNames ? [] : all;
  if (only) return { all, open: only.open };
  const { Hub } = await import("./hub/hub.js");
  return { all, open: (handlers) => new Hub(all, settings.log, handlers) };
}

/**
 * Builds what all connections share. The user's pipeline goes between the proxy's own two middleware: the one
 * that prefixes a widget's tool calls, and the servers' tool filters.
 */
async function loadSetup(
  { pipeline: given, targets, prefixNames, trustStages, onClient, log }: ResolvedProxyOptions,
  { all, open }: UpstreamServers,
): Promise<ConnectionSetup> {
  const stages = (await given) ?? compose([]);
  const outermost = prefixNames
    ? [(await import("./hub/widget-calls.js")).widgetCalls(all.map(({ name }) => name))]
    : [];
  const filter =
    targets.some(({ includeTools, excludeTools }) => includeTools ?? excludeTools) &&
    (await import("./filters.js")).toolFilterFor(targets, prefixNames);
  const pipeline = (sessionId?: string): Pipeline =>
    compose([...outermost, typeof stages === "function" ? stages(sessionId) : stages, filter]);
  return { open, pipeline, trustStages, onClient, log };
}

function once<T>(load: () => Promise<T>): () => Promise<T> {
  let loading: Promise<T> | undefined;
  return () => (loading ??= load());
}
