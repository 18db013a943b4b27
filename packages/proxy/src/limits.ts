export const MAX_MESSAGE_BYTES = 256 * 2 ** 20;

/** What the limit may be set to. A message has to fit in one JavaScript string. */
export const MESSAGE_BYTES_RANGE = [1024, 500 * 2 ** 20] as const;

export const MAX_DEPTH = 1000;
