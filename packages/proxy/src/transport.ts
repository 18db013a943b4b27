import type { Message } from "@toolpipe/core/jsonrpc";
import { type ConnectionSetup, ERROR_DELIVERY_MS, RelayConnection } from "./connection.js";

/** A transport that a client of SDK v1 or v2 can connect with. */
export interface ProxyTransport {
  start(): Promise<void>;
  send(message: unknown): Promise<void>;
  close(): Promise<void>;
  onmessage?(message: unknown): void;
  onclose?(): void;
  onerror?(error: Error): void;
}

/**
 * Creates the transport for a client in this process. The transport is in the set `open` from its start until
 * it is closed, so that the proxy can close it.
 */
export function inProcessTransport(
  load: () => Promise<ConnectionSetup>,
  open: Set<ProxyTransport>,
): ProxyTransport {
  let connecting: Promise<RelayConnection> | undefined;
  let closing: Promise<void> | undefined;

  async function connect(): Promise<RelayConnection> {
    open.add(transport);
    return new RelayConnection(
      {
        // Each message gets its own turn of the event loop. The SDKs handle a notification slightly later
        // than a response, and would drop a progress notification that arrived just before the response.
        onMessage: (message) => void setImmediate(() => transport.onmessage?.(message)),
        // No server can be used any more. The errors for pending requests are delivered before the close.
        onDown: () => void setTimeout(() => transport.close(), ERROR_DELIVERY_MS),
      },
      await load(),
    );
  }

  const transport: ProxyTransport = {
    async start() {
      connecting ??= connect();
      await connecting;
    },
    async send(message) {
      if (!connecting) throw new Error("The proxy's transport has not been started");
      (await connecting).receive(message as Message);
    },
    close() {
      closing ??= (async () => {
        await (await connecting?.catch(() => undefined))?.close();
        // Let the errors for the pending requests be delivered before `onclose`.
        await new Promise(setImmediate);
        open.delete(transport);
        transport.onclose?.();
      })();
      return closing;
    },
  };
  return transport;
}
