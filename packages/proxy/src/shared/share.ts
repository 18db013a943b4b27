// This folder lets several clients use one connection to a server: the sessions of a server with `shared:
// true`, and stateless HTTP requests. Their request ids could collide, and one client's messages could reach
// another. So ids are renumbered, and a message is delivered only if its recipient is certain.

import { isRequest } from "@toolpipe/core/jsonrpc";
import type { Log } from "../log.js";
import type { OpenUpstream, UpstreamServer } from "../upstream/upstream.js";
import { isOfStatelessEra } from "../wire/messages.js";
import type { ProtocolEra } from "./multiplexer.js";
import { SharedServer } from "./shared-server.js";

/**
 * Makes all connections to a server use one process or remote session. A server on stdio keeps to the
 * protocol era of its first request (sessions up to 2025-11-25, or stateless from 2026-07-28), so there is
 * one instance for each era in use. The instance for sessions keeps running, and the stateless one stops with
 * its last connection.
 */
export function share(name: string, open: OpenUpstream, log: Log): Pick<UpstreamServer, "open" | "close"> {
  const current = new Map<ProtocolEra, SharedServer>();
  const unclosed = new Set<SharedServer>();

  function serverOf(era: ProtocolEra): SharedServer {
    const known = current.get(era);
    if (known && !known.isOver) return known;
    const server = new SharedServer(name, open, log, era);
    current.set(era, server);
    unclosed.add(server);
    return server;
  }

  return {
    open(handlers) {
      let membership:
        | (ReturnType<SharedServer["join"]> & { era: ProtocolEra; server: SharedServer })
        | undefined;
      let isClosed = false;
      async function leave(): Promise<void> {
        const { era, server, leave } = membership ?? {};
        leave?.();
        if (!server || server.hasConnections || (era === "sessions" && !server.isOver)) return;
        await server.close();
        unclosed.delete(server);
      }
      return {
        send(message, source) {
          const era = isOfStatelessEra(message) ? "stateless" : "sessions";
          // A connection joins an instance with its first request. It moves if it sends `initialize` later,
          // as a host does after its `server/discover` has failed.
          const shouldJoin = membership
            ? membership.era !== era && message.method === "initialize"
            : isRequest(message);
          if (shouldJoin && !isClosed) {
            void leave();
            const server = serverOf(era);
            membership = { era, server, ...server.join(handlers) };
          }
          if (!isClosed) membership?.send(message, source);
        },
        pause: (paused) => membership?.pause(paused),
        close() {
          isClosed = true;
          return leave();
        },
      };
    },
    close: () => Promise.all([...unclosed].map((server) => server.close())),
  };
}
