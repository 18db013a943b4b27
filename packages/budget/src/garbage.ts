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
  if (length > MIN_LENGTH) new ArrayBuffer(COLLECTING_BYTES);
}
