import { tryOr } from "@toolpipe/core/internal";
import { canQuery } from "./query/worker-module.js";

/** A shorter text leaves too little garbage to be worth a collection. */
const MIN_LENGTH = 2 ** 22;
/** V8 starts a collection once half this many bytes of buffers are new. */
const COLLECTING_BYTES = 2 ** 27;

/**
 * Receiving, storing or parsing a long text leaves several times its size in garbage, and V8 doesn't know that the next
 * step's memory is about to come on top of that. A buffer that is never touched takes no memory, and has V8 collect in
 * the background.
 */
export function collectGarbageOf(length: number): void {
  // Runtimes without worker threads, such as Cloudflare Workers, may count the whole buffer against a limit of its size.
  if (length <= MIN_LENGTH || !canQuery) return;
  // A process that is short of address space is refused the buffer, and V8 has collected before it refused.
  tryOr(() => new ArrayBuffer(COLLECTING_BYTES), undefined);
}
