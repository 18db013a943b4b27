/// <reference types="node" preserve="true" />
import type { IncomingMessage, ServerResponse } from "node:http";
import { type AuthInfo, pipeline as compose, type Pipeline } from "@toolpipe/core";
import { deferred } from "@toolpipe/core/internal";
import type { Parts } from "./connection.js";
import type { HttpHandler } from "./http/handler.js";
import { messageOf } from "./log.js";
import { type ProxyOptions, type Settings, settingsOf } from "./options.js";
import { serveStdio } from "./stdio.js";
import { inProcessTransport, type ProxyTransport } from "./transport.js";
import { openAhead } from "./upstream/ahead.js";
import { serverFor } from "./upstream/open.js";
import type { OpenUpstream, Server } from "./upstream/upstream.js";

export interface McpProxy {
  /**
   * Serves one host on this process's stdin and stdout. When the host leaves, or a lone server is gone for good,
   * it closes the proxy and gives the status to exit with: 0 or 1.
   */
  serveStdio(): Promise<number>;
  /**
   * Answers one request of Streamable HTTP, in either era, or for a path that ends in `/healthz` or `/readyz`.
   * `authInfo` reaches the stages; by default it is `request.auth`, where the SDK's middleware puts it. It never rejects.
   */
  handle(
    request: IncomingMessage,
    response: ServerResponse,
    options?: { authInfo?: AuthInfo },
  ): Promise<void>;
  /** A connection of its own for an SDK client in this process. */
  transport(): ProxyTransport;
  /** Ends every connection and server. Requests that still wait get an error. */
  close(): Promise<void>;
}

/**
 * Relays MCP between hosts and servers, through a pipeline. No server is started until a host connects.
 *
 * @example
 * const proxy = createProxy({ servers: { files: { command: "npx", args: ["-y", "some-server"] } }, pipeline: forHost() });
 * createServer(proxy.handle).listen(8080, "127.0.0.1");
 */
export function createProxy(options: ProxyOptions): McpProxy {
  const settings = settingsOf(options);
  const servers = once(() => loadServers(settings));
  const parts = once(async () => loadParts(settings, await servers()));
  const stop = deferred();
  const transports = new Set<ProxyTransport>();
  let onStdio: Promise<number> | undefined;
  let http: Promise<HttpHandler> | undefined;
  let closing: Promise<void> | undefined;

  async function openParts(): Promise<Parts> {
    if (closing) throw new Error("The proxy has been closed");
    return parts();
  }

  async function runStdio(): Promise<number> {
    const open = openAhead((await servers()).open);
    try {
      return await serveStdio({ ...(await parts()), open }, settings, stop.promise);
    } catch (error) {
      await open({ onMessage() {}, onDown() {} }).close();
      throw error;
    }
  }

  async function loadHandler(): Promise<HttpHandler> {
    const { HttpHandler } = await import("./http/handler.js");
    return new HttpHandler(await parts(), (await servers()).all, settings, () => !!closing);
  }

  function close(): Promise<void> {
    closing ??= (async () => {
      stop.resolve();
      const fronts = [
        onStdio,
        http?.then((handler) => handler.close()),
        ...[...transports].map((each) => each.close()),
      ];
      const { all } = await servers();
      await Promise.allSettled([...fronts, ...all.map((server) => server.close?.())]);
      // A new token that is on its way would be lost with the process.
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
    transport: () => inProcessTransport(openParts, transports),
    close,
  };
}

interface Servers {
  all: Server[];
  /** Opens them as one. */
  open: OpenUpstream;
}

async function loadServers(settings: Settings): Promise<Servers> {
  const all = await Promise.all(settings.targets.map((target) => serverFor(target, settings)));
  const [only] = settings.prefixNames ? [] : all;
  if (only) return { all, open: only.open };
  const { Hub } = await import("./hub/hub.js");
  return { all, open: (handlers) => new Hub(all, settings.log, handlers) };
}

async function loadParts(
  { pipeline: given, targets, prefixNames, trustStages, onClient, log }: Settings,
  { all, open }: Servers,
): Promise<Parts> {
  const stages = (await given) ?? compose([]);
  const outermost = prefixNames
    ? [(await import("./hub/widget-calls.js")).widgetCalls(all.map(({ name }) => name))]
    : [];
  const filter =
    targets.some(({ includeTools, excludeTools }) => includeTools ?? excludeTools) &&
    (await import("./filters.js")).filterFor(targets, prefixNames);
  const pipeline = (sessionId?: string): Pipeline =>
    compose([...outermost, typeof stages === "function" ? stages(sessionId) : stages, filter]);
  return { open, pipeline, trustStages, onClient, log };
}

function once<T>(load: () => Promise<T>): () => Promise<T> {
  let loading: Promise<T> | undefined;
  return () => (loading ??= load());
}
