// Adds up the calls, errors, time and bytes of each server and tool, for the summary on the page of `toolpipe
// view`.
import type { CallSummary, DisplaySize } from "./data.js";
import { originOf } from "./related.js";

export interface CallCosts {
  name: string;
  /** The indexes of its calls, including the later calls that read or collect their results. */
  indexes: number[];
  calls: number;
  /** The number of those later calls, such as those of `read_result`. They are not included in `calls`. */
  reads: number;
  errors: number;
  ms: number;
  sent: DisplaySize;
  got: DisplaySize;
  /** How many bytes of `got.text` came from those reads. */
  gotByReads: number;
}

export interface ServerCost extends CallCosts {
  tools: Map<string, CallCosts>;
}

function noCost(name: string): CallCosts {
  const [sent, got] = [
    { text: 0, media: 0 },
    { text: 0, media: 0 },
  ];
  return { name, indexes: [], calls: 0, reads: 0, errors: 0, ms: 0, sent, got, gotByReads: 0 };
}

/**
 * Returns the totals. A read counts toward the tool whose result it reads, since cutting a result saves
 * nothing if the model then reads all of it.
 */
export function costsOf(calls: CallSummary[]): { total: CallCosts; servers: ServerCost[] } {
  const [total, servers] = [noCost(""), new Map<string, ServerCost>()];
  const origins: CallSummary[] = [];
  for (const [index, call] of calls.entries()) {
    // A read of a read leads back to the first call. A call that reads nothing is its own origin.
    const origin = origins[originOf(call) ?? -1] ?? call;
    origins.push(origin);
    const server = servers.get(origin.server) ?? { ...noCost(origin.server), tools: new Map() };
    const tool = server.tools.get(origin.tool) ?? noCost(origin.tool);
    servers.set(origin.server, server);
    server.tools.set(origin.tool, tool);
    for (const cost of [total, server, tool]) add(cost, index, call, origin !== call);
  }
  return { total, servers: [...servers.values()] };
}

function add(cost: CallCosts, index: number, call: CallSummary, isRead: boolean): void {
  cost.indexes.push(index);
  cost[isRead ? "reads" : "calls"]++;
  cost.errors += Number(call.isError);
  cost.ms += call.durationMs;
  cost.gotByReads += isRead ? call.got.text : 0;
  for (const side of ["sent", "got"] as const) {
    cost[side].text += call[side].text;
    cost[side].media += call[side].media;
  }
}
