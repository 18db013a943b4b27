import type { Message } from "@toolpipe/core/jsonrpc";
import { Connection, LAST_WORDS_MS, type Parts } from "./connection.js";

/** A transport for a client of either SDK. */
export interface ProxyTransport {
  start(): Promise<void>;
  send(message: unknown): Promise<void>;
  close(): Promise<void>;
  onmessage?(message: unknown): void;
  onclose?(): void;
  onerror?(error: Error): void;
}

/** Connects a client in this process. While it is connected, it is among `open`. */
export function inProcessTransport(load: () => Promise<Parts>, open: Set<ProxyTransport>): ProxyTransport {
  let connecting: Promise<Connection> | undefined;
  let closing: Promise<void> | undefined;

  async function connect(): Promise<Connection> {
    open.add(transport);
    return new Connection(
      {
        // The SDKs handle a notification a moment after a response, and would drop progress that came just before one.
        onMessage: (message) => void setImmediate(() => transport.onmessage?.(message)),
        onDown: () => void setTimeout(() => transport.close(), LAST_WORDS_MS),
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
        await new Promise(setImmediate);
        open.delete(transport);
        transport.onclose?.();
      })();
      return closing;
    },
  };
  return transport;
}
