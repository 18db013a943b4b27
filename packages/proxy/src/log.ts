/**
 * Receives one log line for the operator. The proxy's own lines never contain a payload, a tool's arguments
 * or a header's value.
 */
export type Log = (line: string) => void;

/** How much output may be buffered for a stderr that nobody reads. */
const MAX_UNREAD_BYTES = 4 * 2 ** 20;

let skippedBytes = 0;
const ignore = (): void => {};

/** The default `Log`: writes the line to stderr, after `toolpipe: `. */
export function logToStderr(line: string): void {
  writeToStderr(`toolpipe: ${line}\n`);
}

/**
 * Writes to stderr without ever blocking. While too much is unread, further output is dropped, and the number
 * of dropped bytes is reported once stderr is read again.
 */
export function writeToStderr(output: string | Uint8Array): void {
  const { stderr } = process;
  // When the host exits, writes to stderr fail. That must not crash the proxy, which still has child
  // processes to stop.
  if (!stderr.listeners("error").includes(ignore)) stderr.on("error", ignore);
  if (stderr.writableLength > MAX_UNREAD_BYTES) skippedBytes += Buffer.byteLength(output);
  else {
    if (skippedBytes > 0)
      stderr.write(`toolpipe: ${skippedBytes} bytes were left out while stderr was not read\n`);
    skippedBytes = 0;
    stderr.write(output);
  }
}

/**
 * Returns an error's message followed by those of its causes, because `fetch` itself says only "fetch
 * failed".
 */
export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const own = error.message || ((error as NodeJS.ErrnoException).code ?? error.name);
  const cause = error.cause === undefined ? "" : messageOf(error.cause);
  return own.includes(cause) ? own : `${own}: ${cause}`;
}

/**
 * Makes a value from a client or server safe to log: one line with control characters escaped, so that it
 * can't control a terminal. A value that is not a string is shown as JSON. The text is truncated after
 * `maxLength` characters (default 200).
 */
export function printable(value: unknown, maxLength = 200): string {
  const text = typeof value === "string" ? value : (JSON.stringify(value) ?? "");
  const short = text.length > maxLength ? `${text.slice(0, maxLength)}…` : text;
  return short.replace(/\p{Cc}/gu, (character) =>
    JSON.stringify(character)
      .slice(1, -1)
      .replace(/\p{Cc}/u, "?"),
  );
}
