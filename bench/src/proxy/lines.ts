import type { Readable } from "node:stream";

/** Calls back with each line of a stream, in time that is linear in its length. */
export function eachLine(stream: Readable, onLine: (line: string) => void): void {
  const pieces: Buffer[] = [];
  stream.on("data", (chunk: Buffer) => {
    let start = 0;
    for (let end = chunk.indexOf(10); end >= 0; end = chunk.indexOf(10, start)) {
      onLine(Buffer.concat([...pieces.splice(0), chunk.subarray(start, end)]).toString());
      start = end + 1;
    }
    if (start < chunk.length) pieces.push(chunk.subarray(start));
  });
}
