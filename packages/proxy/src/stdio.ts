import { setTimeout as sleep } from "node:timers/promises";
import { deferred } from "@toolpipe/core/internal";
import { errorResponse, isRequest, PARSE_ERROR } from "@toolpipe/core/jsonrpc";
import { type ConnectionSetup, RelayConnection } from "./connection.js";
import { within } from "./wait.js";
import { Channel } from "./wire/channel.js";
import { decode, tooLarge, type UnreadableMessage, type WireOptions } from "./wire/codec.js";
import { LineSplitter } from "./wire/lines.js";
import { DISCOVER } from "./wire/messages.js";
import { errorForUnreadable } from "./wire/refusal.js";
import type { MessageSource } from "./wire/source.js";

/** How long pending responses are still awaited after the host has closed stdin. */
const DRAIN_MS = 2000;
/**
 * How long the proxy keeps running after its server is gone for good, so that requests already on their way
 * get an error with the cause.
 */
const LINGER_MS = 500;
/** How long the host has to read the remaining output before the proxy exits. */
const FLUSH_MS = 10_000;

/**
 * Serves one host on stdin and stdout, until the host disconnects, the server is gone for good, or `stop`
 * resolves. Resolves to the exit status: 1 if the server is gone, and otherwise 0.
 */
export async function serveStdio(
  setup: ConnectionSetup,
  wire: WireOptions,
  stop: Promise<void>,
): Promise<number> {
  const [stdinEnded, idle, serverDown, requestReceived, stdoutFailed] = [
    deferred(),
    deferred(),
    deferred(),
    deferred(),
    deferred(),
  ];
  let [hasStdinEnded, isDown] = [false, false];

  const connection: RelayConnection = new RelayConnection(
    {
      onMessage(message, source) {
        channel.send(message, source);
        if (hasStdinEnded && connection.isIdle) idle.resolve();
      },
      onDown() {
        isDown = true;
        serverDown.resolve();
      },
    },
    setup,
  );

  function receive(source: MessageSource): void {
    const { message } = source;
    // If the server is down, the proxy exits only after a request other than `server/discover`. When that
    // request fails, a host goes on to `initialize`, and shows the user the error of that one.
    if (isRequest(message) && message.method !== DISCOVER) requestReceived.resolve();
    connection.receive(message, source);
  }

  function refuse(unreadable: UnreadableMessage): void {
    wire.log(`The host sent a message that ${unreadable.fault}`);
    const { toSender, toRecipient } = errorForUnreadable(unreadable);
    if (toRecipient) connection.receive(toRecipient);
    else channel.send(toSender ?? errorResponse(null, PARSE_ERROR, `The message ${unreadable.fault}`));
  }

  const lines = new LineSplitter(wire.maxMessageBytes, {
    onLine(line) {
      const decoded = decode(line, { keepsRawLine: true });
      if (Array.isArray(decoded)) for (const source of decoded) receive(source);
      // A short blank line is ignored. The length is tested first, to avoid decoding a long line.
      else if (line.length > 64 || line.toString().trim()) refuse(decoded);
    },
    onOversize: (outline) => refuse(tooLarge(wire.maxMessageBytes, outline)),
  });
  const channel: Channel = new Channel(process.stdin, process.stdout, lines, {
    log: wire.log,
    onCongestion: (congested) => connection.pause(congested),
    onEnd() {
      hasStdinEnded = true;
      stdinEnded.resolve();
      if (connection.isIdle) idle.resolve();
    },
  });
  process.stdout.on("error", () => stdoutFailed.resolve());

  await Promise.race([
    stop,
    stdoutFailed.promise,
    stdinEnded.promise.then(() => within(DRAIN_MS, idle.promise)),
    Promise.all([serverDown.promise, requestReceived.promise]).then(() => sleep(LINGER_MS)),
  ]);
  await connection.close();
  await within(FLUSH_MS, Promise.race([channel.flush(), stop.then(() => sleep(100))]));
  // An open stdin would keep the process alive.
  process.stdin.destroy();
  return isDown ? 1 : 0;
}
