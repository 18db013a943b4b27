import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { hostname } from "node:os";
import { errorResponse } from "@toolpipe/core/jsonrpc";
import { createProxy, type ProxyOptions } from "@toolpipe/proxy";
import { isLoopback, logToStderr } from "@toolpipe/proxy/kit";
import { UsageError } from "../usage-error.js";
import type { HttpListenSettings } from "./settings.js";

/** The paths that are served: `/`, `/mcp`, `/healthz` and `/readyz`. */
const PATH = /^\/(?:(?:mcp|healthz|readyz)\/?)?(?:\?|$)/;
const NO_SUCH_PATH = JSON.stringify(errorResponse(null, -32_000, "The endpoint is /mcp"));

/**
 * Serves the proxy over Streamable HTTP, without TLS, until `stop` resolves. Returns the exit status. Any
 * address but loopback needs a bearer token.
 */
export async function serveHttp(
  options: ProxyOptions,
  { port, listen, ...http }: HttpListenSettings,
  stop: Promise<void>,
): Promise<number> {
  if (!isLoopback(listen) && !http.token)
    throw new UsageError(
      `Listening on ${listen} needs a bearer token: set TOOLPIPE_TOKEN, or "http.token" in the config`,
    );
  const allowedHosts = [listen, ...(isLoopback(listen) ? [] : [hostname()]), ...(http.allowedHosts ?? [])];
  const proxy = createProxy({ ...options, http: { ...http, allowedHosts } });

  // Idle connections stay open for longer than the 60 seconds that load balancers commonly keep them.
  const server = createServer({ keepAliveTimeout: 65_000 }, (request, response) => {
    if (PATH.test(request.url ?? "")) void proxy.handle(request, response);
    else response.writeHead(404, { "content-type": "application/json" }).end(NO_SUCH_PATH);
  });
  const host = isIPv6(listen) ? `[${listen}]` : listen;
  await once(server.listen({ port, host: listen, backlog: 2048 }), "listening").catch((cause: unknown) => {
    throw new UsageError(`Can't listen on ${host}:${port}`, { cause });
  });
  logToStderr(`listening on http://${host}:${(server.address() as AddressInfo).port}/mcp`);

  await stop;
  server.close();
  await proxy.close();
  // Let the last responses be written before their connections are closed.
  await new Promise(setImmediate);
  server.closeAllConnections();
  return 0;
}
