// Reads a server's stderr. It is always read, so that the server never blocks on a full pipe.
import type { Readable } from "node:stream";
import { type Log, writeToStderr } from "../log.js";

/** A longer line on stderr is logged in parts. */
const MAX_STDERR_LINE = 65_536;

/** Logs each line of a stream. Resolves when the stream has ended. */
export async function logLines(stream: Readable, log: Log): Promise<void> {
  let rest = "";
  stream.setEncoding("utf8").on("data", (text: string) => {
    const lines = (rest + text).split(/[\r\n]+/);
    rest = (lines.at(-1)?.length ?? 0) > MAX_STDERR_LINE ? "" : (lines.pop() ?? "");
    for (const line of lines) if (line) log(line);
  });
  await endOf(stream);
  if (rest) log(rest);
}

/** Copies a stream's bytes to this process's stderr. Resolves when the stream has ended. */
export function copyToStderr(stream: Readable): Promise<void> {
  return endOf(stream.on("data", writeToStderr));
}

function endOf(stream: Readable): Promise<void> {
  return new Promise((resolve) => stream.on("error", () => {}).on("close", () => resolve()));
}
