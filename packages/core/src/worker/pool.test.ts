import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { WorkerPool } from "@toolpipe/core/worker";
import { scratch } from "@toolpipe/fixtures/helpers";
import { expect, onTestFinished, test } from "vitest";

const serve = new URL("../../dist/worker/index.js", import.meta.url);
const SOURCE = `
  import { serveJobs } from "${serve}";
  import { threadId } from "node:worker_threads";
  const kept = [];
  const jobs = {
    id: () => threadId,
    env: () => Object.keys(process.env),
    spin() { for (;;); },
    buffers() { for (;;) kept.push(Buffer.alloc(2 ** 26, 1)); },
    async hold() { kept.push(Buffer.alloc(2 ** 27, 1)); await new Promise((resolve) => setTimeout(resolve, 600)); return "held"; },
    fail() { throw new TypeError("no flour"); },
    exit: () => process.exit(1),
  };
  serveJobs((name) => jobs[name]());`;
const open = (module = `data:text/javascript,${encodeURIComponent(SOURCE)}`, base = serve.href) => {
  const pool = new WorkerPool(module, base);
  return (job, timeoutMs = 20_000, signal = new AbortController().signal, more = {}) =>
    pool.run(job, { timeoutMs, signal, ...more });
};

test("a worker has no environment, and is used again", async () => {
  const run = open();
  expect(await run("env")).toEqual({ value: [] });
  expect(await run("id")).toEqual(await run("id"));
});

test.each([
  ["spin", 100, "time", "the time limit of 0.1 s"],
  ["buffers", 20_000, "memory", "more memory"],
  ["fail", 20_000, "fault", "no flour"],
  ["exit", 20_000, "fault", "exited"],
])("a job that goes wrong (%s) costs only its worker", async (job, timeoutMs, cause, words) => {
  const run = open();
  const before = await run("id");
  expect(await run(job, timeoutMs)).toEqual({ cause, failure: expect.stringContaining(words) });
  expect((await run("id")).value).toBeGreaterThan(before.value);
});

test("four jobs run at once; another waits its turn, for a time, and each can be aborted", async () => {
  const run = open();
  const controller = new AbortController();
  const spinning = Promise.allSettled([1, 2, 3, 4, 5].map(() => run("spin", 20_000, controller.signal)));
  const patient = run("id");
  expect(await run("id", 10)).toMatchObject({ cause: "busy" });
  controller.abort("enough");
  expect(await spinning).toEqual(Array(5).fill({ status: "rejected", reason: "enough" }));
  expect(await patient).toEqual({ value: expect.any(Number) });
});

test("a caller with no job starts at once, and a free place goes to the caller with the fewest", async () => {
  const run = open();
  const started = [];
  const spin = (caller) => {
    const controller = new AbortController();
    const onStart = () => started.push(caller);
    const ended = run("spin", 60_000, controller.signal, { caller, onStart }).catch(() => {});
    return () => {
      controller.abort();
      return ended;
    };
  };
  const stops = ["ann", "ann", "ann", "ann", "ann", "bob", "bob"].map(spin);
  expect(await run("id", 20_000, undefined, { caller: "eve" })).toEqual({ value: expect.any(Number) });
  expect(started).toEqual(["ann", "ann", "ann", "ann", "bob"]);
  await stops[0]();
  await stops[1]();
  await expect.poll(() => started.slice(5)).toEqual(["bob"]);
  await Promise.all(stops.map((stop) => stop()));
});

test("a job is charged for its own memory alone", async () => {
  const module = join(await scratch(onTestFinished), "worker.mjs");
  await writeFile(module, SOURCE);
  const run = open(pathToFileURL(module).href);
  const within = (job) => run(job, 20_000, undefined, { maxBytes: 2 ** 27 * 1.5 });
  expect(await Promise.all(["hold", "hold", "buffers"].map(within))).toEqual([
    { value: "held" },
    { value: "held" },
    { cause: "memory", failure: "it needed more memory than it may use" },
  ]);
});

test("a worker that is not to be kept is ended", async () => {
  const run = open();
  const { value } = await run("id", 20_000, undefined, { keepsWorker: false });
  expect((await run("id")).value).toBeGreaterThan(value);
});

test("a module that is missing, as from a bundle, is a failure without its path", async () => {
  for (const base of ["", serve.href]) {
    const failure = "its worker's module is not in this bundle";
    expect(new WorkerPool("missing.js", base).obstacle).toBe(failure);
    expect(await open("missing.js", base)("id")).toEqual({ cause: "fault", failure });
  }
  expect(await open(`data:text/javascript,import "${new URL("missing.js", serve)}"`)("id")).toEqual({
    cause: "fault",
    failure: expect.stringMatching(/^[^/]*MODULE_NOT_FOUND\)$/),
  });
});
