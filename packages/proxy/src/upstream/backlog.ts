import type { Message } from "@toolpipe/core/jsonrpc";
import { jsonSize } from "@toolpipe/core/kit";
import type { MessageSource } from "../wire/source.js";

export interface OutgoingMessage {
  message: Message;
  source?: MessageSource;
}

/**
 * How many MiB may be queued for a server that is still reading, and for one that has read nothing for
 * `STALL_MS`.
 */
const MAX_MIB = { moving: 256, stalled: 32 };
const STALL_MS = 1000;

/**
 * The queue of messages for a server that is restarting or is slow to read. Queuing them here means that the
 * host is never blocked. A queued request has not reached the server, so it can be cancelled or failed with
 * the certainty that it did not run.
 */
export class Backlog {
  readonly #sizes = new Map<OutgoingMessage, number>();
  #bytes = 0;
  #movedAt = 0;

  get isEmpty(): boolean {
    return this.#sizes.size === 0;
  }

  /** Queues a message. If the queue is full, returns the cause of failure instead. */
  add(outgoing: OutgoingMessage): string | undefined {
    if (this.isEmpty) this.#movedAt = performance.now();
    const limit = performance.now() - this.#movedAt > STALL_MS ? MAX_MIB.stalled : MAX_MIB.moving;
    if (this.#bytes > limit * 2 ** 20) return `is not reading its input, and over ${limit} MiB wait for it`;
    const size = outgoing.source?.line?.length ?? jsonSize(outgoing.message);
    this.#sizes.set(outgoing, size);
    this.#bytes += size;
    return undefined;
  }

  remove(outgoing: OutgoingMessage): void {
    this.#bytes -= this.#sizes.get(outgoing) ?? 0;
    this.#sizes.delete(outgoing);
  }

  /** Removes and yields the messages in order, for as long as `shouldContinue` returns true. */
  *drain(shouldContinue = (): boolean => true): Generator<OutgoingMessage> {
    for (const outgoing of this.#sizes.keys()) {
      if (!shouldContinue()) return;
      this.remove(outgoing);
      this.#movedAt = performance.now();
      yield outgoing;
    }
  }
}
