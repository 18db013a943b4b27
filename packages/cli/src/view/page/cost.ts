// What each server and tool has cost.
import type { CallSummary, Size } from "./data.js";
import { originOf } from "./related.js";

export interface Cost {
  name: string;
  /** The indexes of its calls, with those that read or collect their results. */
  indexes: number[];
  calls: number;
  reads: number;
  errors: number;
  ms: number;
  sent: Size;
  got: Size;
  /** How much of the text that the model got came by those reads. */
  gotByReads: number;
}

export interface ServerCost extends Cost {
  tools: Map<string, Cost>;
}

function noCost(name: string): Cost {
  const [sent, got] = [
    { text: 0, media: 0 },
    { text: 0, media: 0 },
  ];
  return { name, indexes: [], calls: 0, reads: 0, errors: 0, ms: 0, sent, got, gotByReads: 0 };
}

/** A read counts for the tool whose result it reads, since a cut has saved nothing if the model then reads it all. */
export function costsOf(calls: CallSummary[]): { total: Cost; servers: ServerCost[] } {
  const [total, servers] = [noCost(""), new Map<string, ServerCost>()];
  const payers: CallSummary[] = [];
  for (const [index, call] of calls.entries()) {
    const payer = payers[originOf(call) ?? -1] ?? call;
    payers.push(payer);
    const server = servers.get(payer.server) ?? { ...noCost(payer.server), tools: new Map() };
    const tool = server.tools.get(payer.tool) ?? noCost(payer.tool);
    servers.set(payer.server, server);
    server.tools.set(payer.tool, tool);
    for (const cost of [total, server, tool]) add(cost, index, call, payer !== call);
  }
  return { total, servers: [...servers.values()] };
}

function add(cost: Cost, index: number, call: CallSummary, isRead: boolean): void {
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
