import type { Message } from "@toolpipe/core/jsonrpc";
import { jsonSize } from "@toolpipe/core/kit";
import type { Source } from "../wire/source.js";

export interface Outgoing {
  message: Message;
  source?: Source;
}

/** How much may wait for a server that still takes messages, and for one that has taken none for `STALL_MS`. */
const MAX_MIB = { moving: 256, stalled: 32 };
const STALL_MS = 1000;

/** The messages that wait for one server. They wait here so that no caller has to, and none of them has reached it. */
export class Backlog {
  readonly #sizes = new Map<Outgoing, number>();
  #bytes = 0;
  #movedAt = 0;

  get isEmpty(): boolean {
    return this.#sizes.size === 0;
  }

  /** Gives the cause if there is no room. */
  add(outgoing: Outgoing): string | undefined {
    if (this.isEmpty) this.#movedAt = performance.now();
    const limit = performance.now() - this.#movedAt > STALL_MS ? MAX_MIB.stalled : MAX_MIB.moving;
    if (this.#bytes > limit * 2 ** 20) return `is not reading its input, and over ${limit} MiB wait for it`;
    const size = outgoing.source?.line?.length ?? jsonSize(outgoing.message);
    this.#sizes.set(outgoing, size);
    this.#bytes += size;
    return undefined;
  }

  remove(outgoing: Outgoing): void {
    this.#bytes -= this.#sizes.get(outgoing) ?? 0;
    this.#sizes.delete(outgoing);
  }

  /** Takes the messages out in order, for as long as `goesOn` says so. */
  *drain(goesOn = (): boolean => true): Generator<Outgoing> {
    for (const outgoing of this.#sizes.keys()) {
      if (!goesOn()) return;
      this.remove(outgoing);
      this.#movedAt = performance.now();
      yield outgoing;
    }
  }
}
