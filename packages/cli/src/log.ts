// A host that has gone takes stderr with it, and the proxy still has children to end.
process.stderr.on("error", () => {});

/** A mistake in the command line or the config. Its message is all that the user needs to see. */
export class UsageError extends Error {}

export function log(text: string): void {
  process.stderr.write(`toolpipe: ${text}\n`);
}

/** An error's message, with those of its causes: `fetch` says only "fetch failed". */
export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const own = error.message || ((error as NodeJS.ErrnoException).code ?? error.name);
  const cause = error.cause === undefined ? "" : messageOf(error.cause);
  return own.includes(cause) ? own : `${own}: ${cause}`;
}

/** A peer's text as one short line that can't steer a terminal. */
export function printable(text: string, maxLength = 200): string {
  const short = text.length > maxLength ? `${text.slice(0, maxLength)}…` : text;
  return short.replace(/\p{Cc}/gu, (character) =>
    JSON.stringify(character)
      .slice(1, -1)
      .replace(/\p{Cc}/u, "?"),
  );
}
