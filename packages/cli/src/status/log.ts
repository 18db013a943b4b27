// Summarises a `--log` file for `toolpipe status`: each server's calls, errors and sizes, and the stages that
// changed its results.
import { createReadStream, existsSync } from "node:fs";
import { createInterface } from "node:readline";
import { counted, parseJson } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";
import { messageOf } from "@toolpipe/proxy/kit";
import { countsAsError, type LoggedCall, olderFileOf, serverNameOf } from "../record/format.js";
import { sizeInWords } from "../record/words.js";

interface ServerLogTotals {
  since: string;
  calls: number;
  failures: number;
  changed: number;
  bytes: { original: number; result: number };
  /** For each middleware, the number of results that it has changed. */
  byMiddleware: Map<string, number>;
}

export async function linesOfLog(file: string): Promise<string[]> {
  const totalsByServer = new Map<string, ServerLogTotals>();
  try {
    for (const path of [olderFileOf(file), file].filter((each) => existsSync(each))) {
      for await (const line of createInterface({ input: createReadStream(path) })) {
        const call = parseJson(line);
        if (isLoggedCall(call)) addToTotals(call, totalsByServer);
      }
    }
  } catch (error) {
    return [`It can't be read: ${messageOf(error)}`];
  }
  return totalsByServer.size > 0
    ? [...totalsByServer].flatMap(([name, totals]) => linesOfTotals(name, totals))
    : ["no calls yet"];
}

/** Checks a parsed line, since a proxy that was killed may have left half of one. */
function isLoggedCall(value: unknown): value is LoggedCall {
  return (
    isRecord(value) && isRecord(value.sizes) && Array.isArray(value.changes) && value.changes.every(isRecord)
  );
}

function addToTotals(call: LoggedCall, totalsByServer: Map<string, ServerLogTotals>): void {
  const { time, sizes, changes } = call;
  const name = serverNameOf(call);
  const totals = totalsByServer.get(name) ?? {
    since: String(time).slice(0, 10),
    calls: 0,
    failures: 0,
    changed: 0,
    bytes: { original: 0, result: 0 },
    byMiddleware: new Map(),
  };
  totalsByServer.set(name, totals);
  totals.calls++;
  if (countsAsError(call)) totals.failures++;
  if (changes.length > 0) totals.changed++;
  totals.bytes.original += sizes.original ?? 0;
  totals.bytes.result += sizes.result ?? 0;
  for (const middleware of new Set(changes.map((change) => change.middleware)))
    totals.byMiddleware.set(middleware, (totals.byMiddleware.get(middleware) ?? 0) + 1);
}

function linesOfTotals(
  name: string,
  { since, calls, failures, changed, bytes, byMiddleware }: ServerLogTotals,
): string[] {
  const stages = [...byMiddleware]
    .sort(([, a], [, b]) => b - a)
    .map(([middleware, results]) => `${middleware} ${results}`);
  return [
    `${name}: ${counted(calls, "call")} since ${since}, ${failures} with an error; ${sizeInWords(bytes.original)} from the server, ${sizeInWords(bytes.result)} to the host`,
    `    ${counted(changed, "result")} changed${changed > 0 ? `: by ${stages.join(", ")}` : ""}`,
  ];
}
