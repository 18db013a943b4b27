import { setTimeout as sleep } from "node:timers/promises";
import { deferred } from "@toolpipe/core/internal";
import { errorResponse, isRequest, PARSE_ERROR } from "@toolpipe/core/jsonrpc";
import { Connection, type Parts } from "./connection.js";
import { within } from "./wait.js";
import { Channel } from "./wire/channel.js";
import { decode, tooLarge, type Unreadable, type WireOptions } from "./wire/codec.js";
import { Lines } from "./wire/lines.js";
import { DISCOVER } from "./wire/messages.js";
import { refusalOf } from "./wire/refusal.js";
import type { Source } from "./wire/source.js";

/** How long answers are still waited for once the host has closed stdin. */
const DRAIN_MS = 2000;
/** How long the proxy outlives its server, so that requests on their way learn the cause. */
const LINGER_MS = 500;
const FLUSH_MS = 10_000;

/** Serves one host on stdio, until it leaves or the server is gone for good. Gives the exit status. */
export async function serveStdio(parts: Parts, wire: WireOptions, stop: Promise<void>): Promise<number> {
  const [ended, idle, down, asked, gone] = [deferred(), deferred(), deferred(), deferred(), deferred()];
  let [hasEnded, isDown] = [false, false];

  const connection: Connection = new Connection(
    {
      onMessage(message, source) {
        channel.send(message, source);
        if (hasEnded && connection.isIdle) idle.resolve();
      },
      onDown() {
        isDown = true;
        down.resolve();
      },
    },
    parts,
  );

  function receive(source: Source): void {
    const { message } = source;
    // After a failed probe a host goes on to `initialize`, whose error is the one that it shows.
    if (isRequest(message) && message.method !== DISCOVER) asked.resolve();
    connection.receive(message, source);
  }

  function refuse(unreadable: Unreadable): void {
    wire.log(`The host sent a message that ${unreadable.fault}`);
    const { back, onward } = refusalOf(unreadable);
    if (onward) connection.receive(onward);
    else channel.send(back ?? errorResponse(null, PARSE_ERROR, `The message ${unreadable.fault}`));
  }

  const lines = new Lines(wire.maxMessageBytes, {
    onLine(line) {
      const decoded = decode(line, { isLine: true });
      if (Array.isArray(decoded)) for (const source of decoded) receive(source);
      else if (line.length > 64 || line.toString().trim()) refuse(decoded);
    },
    onOversize: (outline) => refuse(tooLarge(wire.maxMessageBytes, outline)),
  });
  const channel: Channel = new Channel(process.stdin, process.stdout, lines, {
    log: wire.log,
    onCongestion: (congested) => connection.pause(congested),
    onEnd() {
      hasEnded = true;
      ended.resolve();
      if (connection.isIdle) idle.resolve();
    },
  });
  process.stdout.on("error", () => gone.resolve());

  await Promise.race([
    stop,
    gone.promise,
    ended.promise.then(() => within(DRAIN_MS, idle.promise)),
    Promise.all([down.promise, asked.promise]).then(() => sleep(LINGER_MS)),
  ]);
  await connection.close();
  await within(FLUSH_MS, Promise.race([channel.flush(), stop.then(() => sleep(100))]));
  // An open stdin would keep the process alive.
  process.stdin.destroy();
  return isDown ? 1 : 0;
}
