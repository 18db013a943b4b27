// What it costs to keep results on disk, as the stdio proxy does by default.
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { budget } from "@toolpipe/budget";
import { pipeline, type Store } from "@toolpipe/core";
import { cacheStore, memoryStore } from "@toolpipe/store";
import { textOf } from "./inputs.js";
import { median, type Row, type Task, time } from "./measure.js";
import { overStdio, PROXY, SERVER } from "./proxy/clients.js";

const ENTRIES = 50_000;
/** A round has enough cuts to pay for two listings of the folder. */
const [ROUNDS, CUTS] = [5, 70];

const LOG_LINE = "2026-03-01T08:00:00Z INFO oven 3 reached 230 degrees\n";

/** Gives this process and its children a new home, whose cache holds so many entries of this size. */
async function homeWith(parent: string, count: number, size: number): Promise<void> {
  process.env.HOME = process.env.USERPROFILE = mkdtempSync(join(parent, "home-"));
  const [store, data] = [cacheStore(), new Uint8Array(size)];
  for (let index = 0; index < count; index++)
    await store.put({ data, mimeType: "text/plain", account: `session ${index % 20}` });
}

async function inTurns(
  name: string,
  task: Task,
  baseline: Task,
  count = CUTS,
  rounds = ROUNDS,
): Promise<Row> {
  const times: [number, number][] = [];
  // The first round warms up.
  for (let round = 0; round <= rounds; round++)
    times[Math.max(round - 1, 0)] = [await time(task, count), await time(baseline, count)];
  const [cost, base] = [median(times.map(([ours]) => ours)), median(times.map(([, other]) => other))];
  return {
    name,
    cost,
    baseline: base,
    ratio: median(times.map(([ours, other]) => ours / other)),
    target: 1.5,
  };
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
  const parent = homedir();
  const config = join(parent, "memory.json");
  writeFileSync(config, JSON.stringify({ store: { memory: true } }));
  const [baseline, cost] = [await evictionOf(50_000), await evictionOf(200_000)];
  const name = "forgetting an entry of 200,000 in memory, against one of 50,000";
  const rows: Row[] = [{ name, cost, baseline, ratio: cost / baseline, target: 2 }];
  for (const [folder, count, size] of [
    ["an empty folder", 0, 0],
    ["50,000 entries", ENTRIES, 100],
    ["50,000 entries that fill the 1 GiB", ENTRIES, 21_300],
  ] as const) {
    await homeWith(parent, count, size);
    if (count > 0) {
      const startUp = (home: string) => async () => {
        process.env.HOME = process.env.USERPROFILE = home;
        await (await overStdio([...PROXY, "--", ...SERVER])).close();
      };
      const [full, none] = [homedir(), mkdtempSync(join(parent, "home-"))];
      if (size === 100)
        rows.push({
          ...(await inTurns(`start-up with ${folder}, against none`, startUp(full), startUp(none), 1, 21)),
          target: 1.1,
        });
      process.env.HOME = process.env.USERPROFILE = full;
    }
    rows.push(
      await inTurns(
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
      await inTurns(
        `the same for a log, through the proxy`,
        () => onDisk?.callForText(LOG_LINE, 1e6),
        () => inMemory?.callForText(LOG_LINE, 1e6),
      ),
    );
    await Promise.all([onDisk?.close(), inMemory?.close()]);
    const cache = join(homedir(), ".cache/toolpipe");
    if (readdirSync(cache).length < Math.max(count / 5, CUTS)) throw new Error("The results were not saved");
    rmSync(homedir(), { recursive: true });
  }
  return rows;
}
