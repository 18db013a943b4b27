// What it costs to keep results on disk, as the stdio proxy does by default.
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { budget } from "@toolpipe/budget";
import { pipeline, type Store } from "@toolpipe/core";
import { cacheStore, memoryStore } from "@toolpipe/store";
import { textOf } from "./inputs.js";
import { alternate, type Row, type Task, time } from "./measure.js";
import { overStdio, PROXY, SERVER } from "./proxy/clients.js";

const ENTRIES = 50_000;
/** The cuts in one round. That is enough to include two passes in which the store deletes old entries. */
const [ROUNDS, CUTS] = [5, 70];

const LOG_LINE = "2026-03-01T08:00:00Z INFO oven 3 reached 230 degrees\n";

/** Makes a folder the home of this process, and of those that it starts. */
function useHome(home: string): void {
  process.env.HOME = process.env.USERPROFILE = home;
}

async function fillCache(count: number, size: number): Promise<void> {
  const [store, data] = [cacheStore(), new Uint8Array(size)];
  for (let index = 0; index < count; index++)
    await store.put({ data, mimeType: "text/plain", account: `session ${index % 20}` });
}

async function compareCuts(name: string, task: Task, baseline: Task): Promise<Row> {
  const inRounds = (count: number) =>
    alternate(
      () => time(task, CUTS),
      () => time(baseline, CUTS),
      count,
    );
  await inRounds(1); // To warm up.
  return { name, target: 1.5, ...(await inRounds(ROUNDS)) };
}

/** Microseconds from the proxy's start to its exit. */
function startUpIn(home: string): Promise<number> {
  useHome(home);
  return time(async () => (await overStdio([...PROXY, "--", ...SERVER])).close(), 1);
}

/** Prose gets no map, so it is the quickest to cut, and the store's share is the largest. */
function cutProse(store: Store): Task {
  const pipe = pipeline([budget({ maxTokens: 10_000, store })]);
  const result = { content: [{ type: "text" as const, text: textOf("The rye is in the oven. ", 1e6) }] };
  return () => pipe.transform(result);
}

/** Microseconds for each entry that one large put pushes out of a memory store which is full of so many. */
async function evictionOf(count: number): Promise<number> {
  const store = memoryStore({ maxBytes: count * 1100 });
  const put = (size: number, account: string) =>
    store.put({ data: new Uint8Array(size), mimeType: "a/b", account });
  for (let index = 0; index < count * 1.5; index++) await put(1000, `session ${index % (count / 10)}`);
  return (await time(() => put(count * 275, "large"), 1)) / (count / 4);
}

export async function run(): Promise<Row[]> {
  const parent = mkdtempSync(join(tmpdir(), "toolpipe-"));
  const config = join(parent, "memory.json");
  writeFileSync(config, JSON.stringify({ store: { memory: true } }));
  const rows: Row[] = [];
  for (const [folder, count, size] of [
    ["an empty folder", 0, 0],
    ["50,000 entries", ENTRIES, 100],
    ["50,000 entries that fill the 1 GiB", ENTRIES, 21_300],
  ] as const) {
    const home = mkdtempSync(join(parent, "home-"));
    useHome(home);
    await fillCache(count, size);
    if (size === 100) {
      const figures = await alternate(
        () => startUpIn(home),
        () => startUpIn(parent),
      );
      rows.push({ name: `start-up with ${folder}, against none`, target: 1.1, ...figures });
      useHome(home);
    }
    rows.push(
      await compareCuts(
        `a cut of 1 MB of prose with ${folder}, against memory`,
        cutProse(cacheStore()),
        cutProse(memoryStore()),
      ),
    );
    const [onDisk, inMemory] = await Promise.all(
      [[], ["--config", config]].map((flags) =>
        overStdio([...PROXY, ...flags, "--", ...SERVER], "claude-code"),
      ),
    );
    rows.push(
      await compareCuts(
        `the same for a log, through the proxy`,
        () => onDisk?.callForText(LOG_LINE, 1e6),
        () => inMemory?.callForText(LOG_LINE, 1e6),
      ),
    );
    await Promise.all([onDisk?.close(), inMemory?.close()]);
    const cache = join(home, ".cache/toolpipe");
    if (readdirSync(cache).length < Math.max(count / 5, CUTS)) throw new Error("The results were not saved");
    rmSync(home, { recursive: true });
  }
  rmSync(parent, { recursive: true });
  // This comes last, since its stores stay on the heap until their entries expire, and slow all that follows.
  const eviction = await alternate(
    () => evictionOf(200_000),
    () => evictionOf(50_000),
    ROUNDS,
  );
  const name = "forgetting an entry of 200,000 in memory, against one of 50,000";
  return [...rows, { name, target: 2, ...eviction }];
}
