// What a pipeline adds to a call between an SDK client and server in the same process.

import { Client } from "@modelcontextprotocol/client";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport as InMemoryV1 } from "@modelcontextprotocol/sdk/inMemory.js";
import { McpServer as McpServerV1 } from "@modelcontextprotocol/sdk/server/mcp.js";
import { InMemoryTransport, McpServer } from "@modelcontextprotocol/server";
import { annotationPreserver } from "@toolpipe/annotation-preserver";
import { type Middleware, type Pipeline, pipeline } from "@toolpipe/core";
import { mediaGate } from "@toolpipe/media-gate";
import { metaForwarder } from "@toolpipe/meta-forwarder";
import { structuredMerger } from "@toolpipe/structured-merger";
import { inChild } from "./child.js";
import { noiseImage } from "./inputs.js";
import { compare, cost, median, type Row, type Task } from "./measure.js";

export type Sdk = "v1" | "v2";

const INFO = { name: "bench", version: "1" };
const CALL = { name: "tool", _meta: { traceparent: "00-a-b-01" } };
/** Gives the merger something to append, and the gate and the preserver something to look at. */
const RESULT = {
  content: [{ type: "text" as const, text: "Three loaves", annotations: { priority: 1 } }, noiseImage(1024)],
  structuredContent: { loaves: 3, kinds: ["rye", "spelt"] },
};

const three = (): Middleware[] => [
  annotationPreserver(),
  structuredMerger(),
  mediaGate({ maxBytes: 1_000_000 }),
];

export async function caller(sdk: Sdk, stages: (Middleware | Pipeline)[]): Promise<Task> {
  const [server, client, [near, far]] =
    sdk === "v1"
      ? [new McpServerV1(INFO), new ClientV1(INFO), InMemoryV1.createLinkedPair()]
      : [new McpServer(INFO), new Client(INFO), InMemoryTransport.createLinkedPair()];
  // The two SDKs have the same methods, under types that don't unite.
  (server as McpServer).registerTool("tool", {}, () => RESULT);
  if (stages.length > 0) pipeline(stages).attach(server);
  await (server as McpServer).connect(far as InMemoryTransport);
  await (client as Client).connect(near as InMemoryTransport);
  return () => client.callTool(CALL);
}

export async function withoutForwarder(sdk: Sdk): Promise<Row> {
  const name = `an in-memory ${sdk} call with three middleware, against none`;
  return compare(name, await caller(sdk, three()), await caller(sdk, []), 1.5);
}

export async function alone(sdk: Sdk, all: boolean): Promise<number> {
  return cost(await caller(sdk, all ? [metaForwarder(), ...three()] : []));
}

/**
 * Compares two costs in separate processes. `AsyncLocalStorage` slows its whole process, so it would slow the
 * baseline too.
 */
export function inOwnProcesses(
  name: string,
  module: string,
  measure: string,
  sdk: Sdk,
  target?: number,
): Row {
  const pairs = [1, 2, 3].map(() => [true, false].map((isOn) => inChild<number>(module, measure, sdk, isOn)));
  const [cost = 0, baseline = 0] = [0, 1].map((side) => median(pairs.map((pair) => pair[side] ?? 0)));
  return { name, cost, baseline, ratio: cost / baseline, target };
}

export function run(): Row[] {
  return (["v1", "v2"] as const).flatMap((sdk) => [
    inChild<Row>(import.meta.url, "withoutForwarder", sdk),
    inOwnProcesses("the same with `metaForwarder` too", import.meta.url, "alone", sdk, 2),
  ]);
}
