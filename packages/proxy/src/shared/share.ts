import { isRequest } from "@toolpipe/core/jsonrpc";
import type { Log } from "../log.js";
import type { OpenUpstream, Server } from "../upstream/upstream.js";
import { isOfStatelessEra } from "../wire/messages.js";
import type { Era } from "./multiplexer.js";
import { SharedServer } from "./shared-server.js";

/**
 * Makes all connections to a server use one run of it. A server on stdio keeps to the era of its first request, so
 * there is one for each era in use. That of the sessions stays, and the other ends with its last connection.
 */
export function share(name: string, open: OpenUpstream, log: Log): Pick<Server, "open" | "close"> {
  const current = new Map<Era, SharedServer>();
  const unclosed = new Set<SharedServer>();

  function serverOf(era: Era): SharedServer {
    const known = current.get(era);
    if (known && !known.isOver) return known;
    const server = new SharedServer(name, open, log, era);
    current.set(era, server);
    unclosed.add(server);
    return server;
  }

  return {
    open(handlers) {
      let place: (ReturnType<SharedServer["join"]> & { era: Era; server: SharedServer }) | undefined;
      let isClosed = false;
      async function leave(): Promise<void> {
        const { era, server, leave } = place ?? {};
        leave?.();
        if (!server || server.hasGuests || (era === "sessions" && !server.isOver)) return;
        await server.close();
        unclosed.delete(server);
      }
      return {
        send(message, source) {
          const era = isOfStatelessEra(message) ? "stateless" : "sessions";
          // A host that has probed for the stateless era in vain goes on with `initialize`.
          const moves = place ? place.era !== era && message.method === "initialize" : isRequest(message);
          if (moves && !isClosed) {
            void leave();
            const server = serverOf(era);
            place = { era, server, ...server.join(handlers) };
          }
          if (!isClosed) place?.send(message, source);
        },
        pause: (paused) => place?.pause(paused),
        close() {
          isClosed = true;
          return leave();
        },
      };
    },
    close: () => Promise.all([...unclosed].map((server) => server.close())),
  };
}
