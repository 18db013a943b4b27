// What a log says that toolpipe has done for each server.
import { createReadStream, existsSync } from "node:fs";
import { createInterface } from "node:readline";
import { counted, parseJson } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";
import { messageOf } from "@toolpipe/proxy/kit";
import { endedBadly, type LoggedCall, olderFileOf, serverOf } from "../record/format.js";
import { sizeInWords } from "../record/words.js";

interface Tally {
  since: string;
  calls: number;
  failures: number;
  changed: number;
  bytes: { original: number; result: number };
  /** For each middleware, the number of results that it has changed. */
  byMiddleware: Map<string, number>;
}

export async function linesOfLog(file: string): Promise<string[]> {
  const tallies = new Map<string, Tally>();
  try {
    for (const path of [olderFileOf(file), file].filter((each) => existsSync(each))) {
      for await (const line of createInterface({ input: createReadStream(path) })) {
        const call = parseJson(line);
        if (isLoggedCall(call)) count(call, tallies);
      }
    }
  } catch (error) {
    return [`It can't be read: ${messageOf(error)}`];
  }
  return tallies.size > 0 ? [...tallies].flatMap(([name, tally]) => inWords(name, tally)) : ["no calls yet"];
}

/** A proxy that was killed may have left half a line. */
function isLoggedCall(value: unknown): value is LoggedCall {
  return (
    isRecord(value) && isRecord(value.sizes) && Array.isArray(value.changes) && value.changes.every(isRecord)
  );
}

function count(call: LoggedCall, tallies: Map<string, Tally>): void {
  const { time, sizes, changes } = call;
  const name = serverOf(call);
  const tally = tallies.get(name) ?? {
    since: String(time).slice(0, 10),
    calls: 0,
    failures: 0,
    changed: 0,
    bytes: { original: 0, result: 0 },
    byMiddleware: new Map(),
  };
  tallies.set(name, tally);
  tally.calls++;
  if (endedBadly(call)) tally.failures++;
  if (changes.length > 0) tally.changed++;
  tally.bytes.original += sizes.original ?? 0;
  tally.bytes.result += sizes.result ?? 0;
  for (const middleware of new Set(changes.map((change) => change.middleware)))
    tally.byMiddleware.set(middleware, (tally.byMiddleware.get(middleware) ?? 0) + 1);
}

function inWords(name: string, { since, calls, failures, changed, bytes, byMiddleware }: Tally): string[] {
  const stages = [...byMiddleware]
    .sort(([, a], [, b]) => b - a)
    .map(([middleware, results]) => `${middleware} ${results}`);
  return [
    `${name}: ${counted(calls, "call")} since ${since}, ${failures} with an error; ${sizeInWords(bytes.original)} from the server, ${sizeInWords(bytes.result)} to the host`,
    `    ${counted(changed, "result")} changed${changed > 0 ? `: by ${stages.join(", ")}` : ""}`,
  ];
}
