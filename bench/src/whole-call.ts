// Checks that three things take linear time: skipping noise on a server's stdout, repairing a tool list, and
// converting arguments.

import { pipeline, type RequestContext, type Tool } from "@toolpipe/core";
import { createProxy } from "@toolpipe/proxy";
import { plainListing, repair } from "@toolpipe/repair";
import { median, type Row } from "./measure.js";

/** Writes `count` times `noise` before each answer. */
const SERVER = `require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, params: { noise, count } } = JSON.parse(line);
  process.stdout.write(noise.repeat(count) + "." + JSON.stringify({ jsonrpc: "2.0", id, result: {} }) + "\\n");
})`;

const NOISES = {
  "log lines": "[info] the oven is at 220 degrees\n",
  "opening braces": "{",
  "objects that never close": '{"a":[',
  "starts of messages": '{"jsonrpc":1} ',
};

async function growth(name: string, task: (scale: number) => unknown): Promise<Row> {
  const times: [number[], number[]] = [[], []];
  for (let round = 0; round < 5; round++) {
    for (const [index, scale] of [1, 10].entries()) {
      const start = performance.now();
      await task(scale);
      times[index]?.push(performance.now() - start);
    }
  }
  const [baseline = 0, cost = 0] = times.map(median);
  return { name: `ten times ${name}: time`, cost, baseline, ratio: cost / baseline, target: 15, unit: "ms" };
}

async function noiseRows(): Promise<Row[]> {
  const proxy = createProxy({
    servers: { noisy: { command: process.execPath, args: ["-e", SERVER] } },
    log() {},
  });
  const transport = proxy.transport();
  await transport.start();
  const rows: Row[] = [];
  for (const [name, noise] of Object.entries(NOISES)) {
    const ask = (scale: number): Promise<unknown> =>
      new Promise((resolve) => {
        transport.onmessage = resolve;
        const params = { noise, count: (scale * 2 ** 20) / noise.length };
        void transport.send({ jsonrpc: "2.0", id: 1, method: "noise", params });
      });
    rows.push(await growth(`1 MiB of ${name} before an answer`, ask));
  }
  await proxy.close();
  return rows;
}

const object = (properties: object): Tool["inputSchema"] => ({ type: "object", properties });

async function list(scale: number): Promise<unknown> {
  const tools = Array.from({ length: 500 * scale }, (_, index) => ({
    name: `orchard.pick${index}`,
    inputSchema: {
      anyOf: [{ $ref: "#/$defs/Tree" }, object({ "where[row]": { type: "int" } })],
      $defs: { Tree: object({ branches: { type: "array", items: { $ref: "#/$defs/Tree" } } }) },
    } as unknown as Tool["inputSchema"],
  }));
  const context = {} as RequestContext;
  const page = await repair().listTools?.({}, async () => ({ tools }), context);
  const needs = { flatRoot: true, argumentNames: true, toolNames: "plain" } as const;
  return plainListing(needs).listTools?.({}, async () => page ?? { tools }, context);
}

function call(scale: number): Promise<unknown> {
  const tools = [
    { name: "add", inputSchema: object({ rows: { items: object({ n: { type: "number" } }) } }) },
  ];
  const rows = Array.from({ length: 10_000 * scale }, (_, n) => ({ n: String(n) }));
  return pipeline([repair()]).run({ name: "add", arguments: { rows } }, () => ({ content: [] }), { tools });
}

export async function run(): Promise<Row[]> {
  return [
    ...(await noiseRows()),
    await growth("500 tools that are mended, flattened and renamed", list),
    await growth("10,000 numbers in strings, in one call", call),
  ];
}
