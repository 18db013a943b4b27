import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { deferred } from "@toolpipe/core/internal";
import { LoginError, messageOf } from "@toolpipe/proxy/kit";

/** The HTTP listener on loopback to which the browser is redirected after an OAuth login. */
export interface CallbackListener {
  redirectUri: string;
  /** The random `state` parameter that ties the response to this login. */
  state: string;
  /** Resolves to the query of the first request that has `code`, `error` or `state`. */
  arrived(): Promise<URLSearchParams>;
  /** Redirects the waiting browser to another page, and starts waiting for a new callback. */
  redirectTo(address: URL): void;
  /** Shows `message` in the browser, if it is waiting, and stops listening. */
  close(message: string, status: number): Promise<void>;
}

/**
 * Listens at the `given` redirect URI, or by default on any free loopback port.
 * https://www.rfc-editor.org/rfc/rfc8252#section-7.3
 */
export async function listenForCallback(given = "http://127.0.0.1:0/callback"): Promise<CallbackListener> {
  const url = new URL(given);
  let arrived = deferred<URLSearchParams>();
  let browser: ServerResponse | undefined;
  const server = createServer((request, response) => {
    const [path, ...query] = (request.url ?? "").split("?");
    const params = new URLSearchParams(query.join("?"));
    if (browser || path !== url.pathname || !["code", "error", "state"].some((name) => params.has(name)))
      return void response.writeHead(404).end();
    browser = response;
    arrived.resolve(params);
  });
  // For `localhost`, listening on IPv4 is enough, since a browser tries both addresses.
  server.listen(
    Number(url.port || 80),
    url.hostname === "localhost" ? "127.0.0.1" : url.hostname.replace(/[[\]]/g, ""),
  );
  await once(server, "listening").catch((error: unknown) => {
    throw new LoginError(`toolpipe can't listen at the redirect URI (${messageOf(error)})`);
  });
  const isAnyPort = url.port === "0";
  url.port = String((server.address() as AddressInfo).port);
  return {
    redirectUri: isAnyPort ? url.href : given,
    state: randomBytes(24).toString("base64url"),
    arrived: () => arrived.promise,
    redirectTo(address) {
      browser?.writeHead(303, { location: address.href, "cache-control": "no-store" }).end();
      [browser, arrived] = [undefined, deferred()];
    },
    async close(message, status) {
      server.close();
      const headers = {
        "content-type": "text/plain; charset=utf-8",
        "x-content-type-options": "nosniff",
        "cache-control": "no-store",
        connection: "close",
      };
      if (browser && !browser.destroyed) await once(browser.writeHead(status, headers).end(message), "close");
      server.closeAllConnections();
    },
  };
}
