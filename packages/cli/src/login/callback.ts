import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { deferred } from "@toolpipe/core/internal";
import { LoginError, messageOf } from "@toolpipe/proxy/kit";

/** Where the browser comes back to after a login. */
export interface Callback {
  redirectUri: string;
  state: string;
  /** The query of the first request that has an outcome. */
  arrived(): Promise<URLSearchParams>;
  /** Sends the browser that has come on to another page, and waits for it anew. */
  sendOn(address: URL): void;
  /** Shows the browser this, if it has come, and stops listening. */
  close(message: string, status: number): Promise<void>;
}

/** Listens on loopback: at the given address, or on any free port. */
export async function listenForCallback(given = "http://127.0.0.1:0/callback"): Promise<Callback> {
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
  // A browser tries both addresses of `localhost`.
  server.listen(
    Number(url.port || 80),
    url.hostname === "localhost" ? "127.0.0.1" : url.hostname.replace(/[[\]]/g, ""),
  );
  await once(server, "listening").catch((error: unknown) => {
    throw new LoginError(`nothing can listen at the redirect URI (${messageOf(error)})`);
  });
  const isAnyPort = url.port === "0";
  url.port = String((server.address() as AddressInfo).port);
  return {
    redirectUri: isAnyPort ? url.href : given,
    state: randomBytes(24).toString("base64url"),
    arrived: () => arrived.promise,
    sendOn(address) {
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
