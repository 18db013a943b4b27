/** Takes one line for the operator. It never holds a payload, an argument or a header's value. */
export type Log = (line: string) => void;

/** How much may wait for a stderr that nobody reads. */
const MAX_UNREAD_BYTES = 4 * 2 ** 20;

let skippedBytes = 0;
const ignore = (): void => {};

export function logToStderr(line: string): void {
  writeToStderr(`toolpipe: ${line}\n`);
}

/** Never waits, and leaves output out once too much of it is unread. */
export function writeToStderr(output: string | Uint8Array): void {
  const { stderr } = process;
  // A host that has gone takes stderr with it, and the proxy still has children to end.
  if (!stderr.listeners("error").includes(ignore)) stderr.on("error", ignore);
  if (stderr.writableLength > MAX_UNREAD_BYTES) skippedBytes += Buffer.byteLength(output);
  else {
    if (skippedBytes > 0)
      stderr.write(`toolpipe: ${skippedBytes} bytes were left out while stderr was not read\n`);
    skippedBytes = 0;
    stderr.write(output);
  }
}

/** An error's message, with those of its causes: `fetch` says only "fetch failed". */
export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const own = error.message || ((error as NodeJS.ErrnoException).code ?? error.name);
  const cause = error.cause === undefined ? "" : messageOf(error.cause);
  return own.includes(cause) ? own : `${own}: ${cause}`;
}

/** A peer's text, or the JSON that it sent instead, as one short line that can't steer a terminal. */
export function printable(value: unknown, maxLength = 200): string {
  const text = typeof value === "string" ? value : (JSON.stringify(value) ?? "");
  const short = text.length > maxLength ? `${text.slice(0, maxLength)}…` : text;
  return short.replace(/\p{Cc}/gu, (character) =>
    JSON.stringify(character)
      .slice(1, -1)
      .replace(/\p{Cc}/u, "?"),
  );
}
