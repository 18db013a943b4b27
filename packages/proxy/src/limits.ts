/** The default of the option `maxMessageBytes`. */
export const MAX_MESSAGE_BYTES = 256 * 2 ** 20;

/** The lowest and highest `maxMessageBytes`. A message has to fit in one JavaScript string. */
export const MESSAGE_BYTES_RANGE = [1024, 500 * 2 ** 20] as const;

/** How deeply a message's JSON may be nested. A deeper message fails the one request that it belongs to. */
export const MAX_DEPTH = 1000;
