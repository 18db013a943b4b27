import { tryOr } from "@toolpipe/core/internal";
import { hasWorkers } from "./query/worker-module.js";

/** A text of up to this many characters leaves too little garbage to be worth a collection. */
const MIN_LENGTH = 2 ** 22;
/** V8 starts a collection once half this many bytes of buffers have been newly allocated. */
const COLLECTING_BYTES = 2 ** 27;

/**
 * Prompts V8 to collect garbage after a text of `length` characters has been handled.
 *
 * Receiving, storing or parsing a long text leaves several times its size in garbage, and V8 doesn't know
 * that the next step is about to need memory too. Allocating a large buffer makes V8 collect in the
 * background, and takes no real memory as long as the buffer is never touched.
 */
export function collectGarbageOf(length: number): void {
  // Runtimes without worker threads, such as Cloudflare Workers, may count the whole buffer against a memory
  // limit.
  if (length <= MIN_LENGTH || !hasWorkers) return;
  // The allocation fails in a process that is short of address space. That is harmless: V8 collects before it
  // gives up.
  tryOr(() => new ArrayBuffer(COLLECTING_BYTES), undefined);
}
