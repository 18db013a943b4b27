// Twenty processes share one store folder, and are killed and replaced at random. The variables `SEED` and
// `FAULT_SECONDS` set the seed and the length of the run.
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readdirSync, statfsSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "@toolpipe/fixtures/cli";
import { script } from "@toolpipe/fixtures/connect";
import { smallDisk } from "@toolpipe/fixtures/disks";
import { fileStore } from "@toolpipe/store";
import { uniformInt } from "pure-rand/distribution/uniformInt";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";
import { expect, onTestFinished, test } from "vitest";

const SEED = Number(process.env.SEED ?? 1);
const SECONDS = Number(process.env.FAULT_SECONDS ?? 10);
const [KiB, MiB] = [2 ** 10, 2 ** 20];
const maxBytes = 16 * MiB;
const KILLS = 20;

/**
 * The kinds of process. A quiet process writes less than an equal share of the smaller disk, counting all the
 * processes that will ever be started.
 */
const KINDS = {
  quiet: { count: 8, sizes: [KiB, 20 * KiB], total: 200 * KiB, pauseMs: 600 },
  flooding: { count: 7, sizes: [KiB, 600 * KiB], pauseMs: 5 },
  large: { count: 2, sizes: [MiB, 3 * MiB], pauseMs: 100 },
  brief: { count: 3, sizes: [KiB, 100 * KiB], pauseMs: 30, store: { ttlMs: 200, maxBytes } },
};

test.for([
  ["a disk that has room", 64 * MiB],
  ["a disk that is smaller than the limit", 12 * MiB],
])(`on %s, no quiet process loses an entry (seed ${SEED})`, async ([, diskBytes]) => {
  const directory = await smallDisk(diskBytes, onTestFinished);
  const generator = xoroshiro128plus(SEED);
  const upTo = (least, most) => uniformInt(generator, least, most);
  const events = [];
  const exits = [];

  function start(kind) {
    const { store = { maxBytes }, ...rest } = KINDS[kind];
    // The processes' clocks differ. To a third process, that looks like one clock that is set back or
    // forward.
    const clockMs = kind === "brief" ? 0 : upTo(-1, 1) * 3_600_000;
    const options = { ...rest, clockMs, seed: upTo(0, 2 ** 30), store: { directory, ...store } };
    const child = spawn(process.execPath, [script("folder-user.js"), JSON.stringify(options)], {
      stdio: ["ignore", "pipe", "inherit"],
    });
    onTestFinished(() => child.kill("SIGKILL"));
    const lines = createInterface({ input: child.stdout });
    lines.on("line", (line) => events.push({ kind, ...JSON.parse(line) }));
    exits.push(once(child, "close").then(([, signal]) => signal));
    return { kind, child, started: Promise.race([once(lines, "line"), exits.at(-1)]) };
  }

  // Disk usage comes from the file system's own count, which is a snapshot. A listing of the files is not
  // atomic.
  let most = 0;
  const watcher = setInterval(() => {
    const { blocks, bfree, bsize } = statfsSync(directory);
    most = Math.max(most, (blocks - bfree) * bsize);
  }, 2);
  onTestFinished(() => clearInterval(watcher));

  const running = Object.entries(KINDS).flatMap(([kind, { count }]) =>
    Array.from({ length: count }, () => start(kind)),
  );
  expect(running).toHaveLength(20);
  await Promise.all(running.map(({ started }) => started));
  for (let kill = 0; kill < KILLS; kill++) {
    await sleep(upTo(0, (2000 * SECONDS) / KILLS));
    const index = upTo(0, running.length - 1);
    running[index].child.kill("SIGKILL");
    running[index] = start(running[index].kind);
  }
  for (const { child } of running) child.kill("SIGKILL");
  expect(new Set(await Promise.all(exits))).toEqual(new Set(["SIGKILL"]));

  const eventsOf = (name, kind) =>
    events.flatMap((event) => (!kind || event.kind === kind ? (event[name] ?? []) : []));
  expect([eventsOf("torn"), eventsOf("missing", "quiet")]).toEqual([[], []]);
  const store = fileStore({ directory });
  const found = async (puts) => {
    const entries = await Promise.all(puts.map(({ id }) => store.get(id)));
    return entries.map((entry) => entry && createHash("sha1").update(entry.data).digest("hex"));
  };
  // On a full disk, an entry may have been kept in a process's memory. That process has read it back, and the
  // entry is gone with the process, so it is left out here.
  const quiet = eventsOf("put", "quiet").filter(
    ({ mayBeInMemory }) => diskBytes > maxBytes || !mayBeInMemory,
  );
  expect(await found(quiet)).toEqual(quiet.map(({ hash }) => hash));
  expect(most).toBeLessThan(2 * maxBytes);

  // Check that the run really put the store under pressure.
  expect(most).toBeGreaterThan(0.9 * Math.min(maxBytes, diskBytes));
  expect(quiet.length).toBeGreaterThan(50);
  expect(
    Math.min(eventsOf("missing", "flooding").length, eventsOf("missing", "brief").length),
  ).toBeGreaterThan(0);
  await eventually(() =>
    expect(readdirSync(directory).filter((name) => name.endsWith(".partial"))).toEqual([]),
  );
});
