// What a large result costs a proxy: its time, its memory, and the waiting of its other callers.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { median, type Row } from "./measure.js";
import { peakKiB, residentKiB } from "./memory.js";
import { type Client, freePort, overHttp, PROXY, SERVER } from "./proxy/clients.js";
import { LARGE_TEXTS, type LargeText } from "./proxy/large-texts.js";

const SIZE = 1e7;
const RUNS = 5;
const HOST = "claude-code";

interface Run {
  /** The longest that another session's small call has waited, in milliseconds. */
  wait: number;
  /** How far the proxy's peak memory was over an idle one's, in bytes, after the call and after the query. */
  peaks: number[];
  /** How long the call and the query took together, in milliseconds. */
  time: number;
}

/** The small calls come from a thread of their own, so that they don't wait for this one to read the large result. */
async function longestWaitDuring(port: number, task: () => Promise<void>): Promise<number> {
  const worker = new Worker(new URL("proxy/small-calls.js", import.meta.url), { workerData: port });
  const message = (): Promise<number> => new Promise((resolve) => worker.once("message", resolve));
  await message();
  await task();
  worker.postMessage("stop");
  const wait = await message();
  await worker.terminate();
  return wait;
}

async function inNewProxy(
  flags: string[],
  file: string,
  then?: (client: Client, id: string) => Promise<void>,
): Promise<Run> {
  const port = await freePort();
  const client = await overHttp(
    [...PROXY, "--port", String(port), ...flags, "--", ...SERVER],
    port,
    process.env,
    HOST,
  );
  const { pid } = client.child;
  await client.call();
  await sleep(300);
  const idle = residentKiB(pid);
  let [note, time] = ["", 0];
  async function timed(task: () => Promise<unknown> | undefined): Promise<void> {
    const start = performance.now();
    await task();
    time += performance.now() - start;
  }
  const wait = await longestWaitDuring(port, () =>
    timed(async () => {
      note = (await client.texts("get", { file })).at(-1) ?? "";
    }),
  );
  const peaks = [peakKiB(pid)];
  if (then && !note.includes("Map of the whole result")) throw new Error("The result has no map");
  await timed(() => then?.(client, /"id":"(.*?)"/.exec(note)?.[1] ?? ""));
  peaks.push(peakKiB(pid));
  await client.close();
  return { wait, time, peaks: peaks.map((peak) => (peak - idle) * 1024) };
}

export async function run(): Promise<Row[]> {
  const folder = mkdtempSync(join(tmpdir(), "toolpipe-"));
  const file = join(folder, "result.txt");
  const rows: Row[] = [];
  for (const [name, make] of Object.entries(LARGE_TEXTS)) {
    async function withQuery({ text, jq, answer }: LargeText): Promise<Run> {
      writeFileSync(file, text);
      return inNewProxy([], file, async (client, id) => {
        const [given] = await client.texts("read_result", { id, jq });
        if (given !== answer) throw new Error(`The query on ${name} gave ${given}`);
      });
    }
    const [small, large] = [make(SIZE / 10), make(SIZE)];
    const { text } = large;
    const [tenths, runs, bare]: [Run[], Run[], Run[]] = [[], [], []];
    while (runs.length < RUNS) {
      tenths.push(await withQuery(small));
      runs.push(await withQuery(large));
      bare.push(await inNewProxy(["--use", "none"], file));
    }
    const memory = (step: string, index: number, target: number): Row => {
      const [cost, baseline] = [median(runs.map(({ peaks }) => peaks[index] ?? 0)) / 1e6, text.length / 1e6];
      return {
        name: `${name}: peak memory ${step}, against its size`,
        cost,
        baseline,
        ratio: cost / baseline,
        target,
        unit: "MB",
      };
    };
    const timing = (what: string, field: "wait" | "time", against: Run[], target: number): Row => {
      const [cost = 0, baseline = 0] = [runs, against].map((some) => median(some.map((each) => each[field])));
      return { name: `${name}: ${what}`, cost, baseline, ratio: cost / baseline, target, unit: "ms" };
    };
    rows.push(
      timing("the time of the map and a query, against 1 MB", "time", tenths, 15),
      memory("through the map", 0, 15),
      memory("with a query", 1, 25),
      timing("another caller's longest wait, against no stages", "wait", bare, 3),
    );
  }
  rmSync(folder, { recursive: true });
  return rows;
}
