import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, statSync, watch } from "node:fs";
import { chmod, chown, mkdir, readFile, rm, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { node, ROOT, scratch } from "@toolpipe/fixtures/helpers";
import { entryOf, same } from "@toolpipe/fixtures/store-contract";
import { cacheStore, fileStore } from "@toolpipe/store";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";

const [MINUTE, DAY] = [60_000, 86_400_000];
const isWindows = process.platform === "win32";

const folder = () => scratch(onTestFinished);
const filesIn = (directory) => readdirSync(directory).map((name) => join(directory, name));
const bytesIn = (directory) => filesIn(directory).reduce((sum, file) => sum + statSync(file).size, 0);
const modeOf = (path) => statSync(path).mode & 0o777;
const plainFile = (directory, id) =>
  join(directory, `${createHash("sha256").update(id).digest("hex")}.entry`);
const plainEntry = (more) =>
  `${JSON.stringify({ version: 1, mimeType: "text/plain", size: 4, ...more })}\nrye\n`;
const eventually = (check) => vi.waitFor(check, { timeout: 10_000, interval: 50 });
const warnings = () => vi.spyOn(console, "warn").mockImplementation(() => {}).mock.calls;
const kept = (store, ids) => Promise.all(ids.map((id) => store.has(id)));

/** Moves the clock, which then runs on. */
function moveClock(ms) {
  const { now } = Date;
  const realNow = vi.isMockFunction(now) ? now.getMockImplementation() : now;
  vi.spyOn(Date, "now").mockImplementation(() => realNow() + ms);
}

async function putMany(store, count, size) {
  const ids = [];
  while (ids.length < count) ids.push(await store.put(entryOf(size)));
  return ids;
}

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

describe("a fileStore's folder", () => {
  test.skipIf(isWindows)("and files are private, and their names give no id away", async () => {
    const directory = join(await folder(), "made", "here");
    const id = await fileStore({ directory }).put(entryOf(10));
    expect([directory, ...filesIn(directory)].map(modeOf)).toEqual([0o700, 0o600]);
    expect(filesIn(directory).join()).not.toContain(id);
  });

  test.skipIf(isWindows)("keeps its mode if it was there before, as it may have other uses", async () => {
    const directory = await folder();
    await chmod(directory, 0o755);
    await fileStore({ directory }).put(entryOf(10));
    expect(modeOf(directory)).toBe(0o755);
  });

  test("is made again if it is deleted", async () => {
    const directory = await folder();
    const store = fileStore({ directory });
    const before = await store.put(entryOf(10));
    await rm(directory, { recursive: true });
    const after = await store.put(entryOf(10));
    expect(await kept(fileStore({ directory }), [before, after])).toEqual([false, true]);
    expect(await store.get(before)).toBeUndefined();
  });

  test("has entries with plain names read, and one of a later version named", async () => {
    const directory = await folder();
    await writeFile(plainFile(directory, "a"), plainEntry({ owner: "ann", expires: 99_999_999_999_999 }));
    await writeFile(plainFile(directory, "b"), '{"version":2}\n');
    const store = fileStore({ directory });
    expect(same(await store.get("a", "ann"), { data: Buffer.from("rye\n"), mimeType: "text/plain" })).toBe(
      true,
    );
    await expect(store.get("b")).rejects.toThrow("format version 2");
  });

  test("must be named", () => {
    expect(() => fileStore()).toThrow('fileStore: option "directory" takes a string');
  });
});

describe("damage", () => {
  test("to any byte of an entry, or a cut anywhere, never gives other bytes or another's", async () => {
    const directory = await folder();
    const [store, entry] = [fileStore({ directory }), entryOf(40)];
    const id = await store.put(entry, "ann");
    const [file] = filesIn(directory);
    const whole = await readFile(file);
    for (let at = 0; at < whole.length; at++) {
      for (const bytes of [
        whole.subarray(0, at),
        whole.with(at, whole[at] ^ 1),
        whole.with(at, whole[at] ^ 0x80),
      ]) {
        await writeFile(file, bytes);
        const got = await store.get(id, "ann").catch((error) => error);
        if (at >= whole.length - 40) expect(got.code).toBe("EDAMAGED");
        else expect(got instanceof Error || same(got, entry)).toBe(true);
        expect(await store.get(id, "bob").catch(() => undefined)).toBeUndefined();
      }
    }
  });

  test("is not left by a writer that is killed, and nor is its file", async () => {
    const directory = await folder();
    const script = `import { fileStore } from "@toolpipe/store";
      await fileStore({ directory: process.argv[1] }).put({ data: Buffer.alloc(200 * 2 ** 20), mimeType: "a/b" });`;
    const watcher = watch(directory);
    const writer = spawn(process.execPath, ["--input-type=module", "-e", script, directory], { cwd: ROOT });
    await once(watcher, "change");
    writer.kill("SIGKILL");
    watcher.close();
    await once(writer, "exit");
    expect(readdirSync(directory)).toEqual([expect.stringMatching(/\.partial$/)]);

    await fileStore({ directory }).put(entryOf(1));
    expect(readdirSync(directory)).toEqual([expect.stringMatching(/\.entry$/)]);
  });
});

describe("an entry that has expired", () => {
  test("leaves the disk while its store is idle", async () => {
    const directory = await folder();
    const store = fileStore({ directory, ttlMs: 300 });
    const id = await store.put(entryOf(10));
    await eventually(() => expect(filesIn(directory)).toEqual([]));
    expect(await store.has(id)).toBe(false);
  });

  test("is deleted by a store that is never used, which goes by each entry's own lifetime", async () => {
    const directory = await folder();
    await fileStore({ directory, ttlMs: 2 * DAY }).put(entryOf(10));
    await writeFile(plainFile(directory, "lasting"), plainEntry({ expires: Date.now() + 2 * DAY }));
    await writeFile(plainFile(directory, "for ever"), plainEntry());
    await writeFile(join(directory, "notes.entry"), "A user's own file");
    const staying = filesIn(directory);
    await fileStore({ directory, ttlMs: MINUTE }).put(entryOf(10));
    await writeFile(plainFile(directory, "brief"), plainEntry({ expires: Date.now() + MINUTE }));
    await writeFile(join(directory, `${"b".repeat(64)}.partial`), "rye");
    moveClock(DAY);
    fileStore({ directory, ttlMs: 1 });
    await eventually(() => expect(filesIn(directory)).toEqual(staying));
  });

  test("goes too if it was written while the clock was a year ahead", async () => {
    const directory = await folder();
    const script = `import { fileStore } from "@toolpipe/store";
      const { now } = Date;
      Date.now = () => now() + 365 * ${DAY};
      await fileStore({ directory: process.argv[1], ttlMs: 500 }).put({ data: Buffer.alloc(9), mimeType: "a/b" });`;
    await node("--input-type=module", "-e", script, directory);
    await utimes(filesIn(directory)[0], ...Array(2).fill(new Date(Date.now() + 365 * DAY)));
    const store = fileStore({ directory });
    await eventually(() => expect(filesIn(directory)).toEqual([]));
    expect(await store.has("none")).toBe(false);
  });

  test("is not one that was written before the clock was wrong for a while", async () => {
    const directory = await folder();
    const id = await fileStore({ directory }).put(entryOf(10));
    moveClock(-365 * DAY);
    expect(await fileStore({ directory }).has(id)).toBe(true);
    vi.restoreAllMocks();
    expect(await fileStore({ directory }).has(id)).toBe(true);
  });
});

describe("stores that share a folder", () => {
  const maxBytes = 100_000;

  test.each([
    ["at once", 0],
    ["the next day", DAY / 2],
    ["after the clock is set back", -DAY],
  ])("make the one that floods it give up its own entries, %s", async (_, ms) => {
    const directory = await folder();
    const few = await putMany(fileStore({ directory, maxBytes }), 4, 5000);
    moveClock(ms);
    const flood = fileStore({ directory, maxBytes });
    const many = await putMany(flood, 60, 5000);
    expect(await kept(flood, [...few, ...many.slice(-10)])).not.toContain(false);
    expect(bytesIn(directory)).toBeLessThanOrEqual(maxBytes);
  });

  test("give room to the one in use, when many that have ended fill it", async () => {
    const directory = await folder();
    const old = [];
    while (old.length < 90) old.push(await fileStore({ directory, maxBytes }).put(entryOf(1000)));
    moveClock(10 * MINUTE);
    const store = fileStore({ directory, maxBytes });
    expect(await kept(store, await putMany(store, 5, 4000))).not.toContain(false);
    expect(await kept(store, [old[0], old.at(-1)])).toEqual([false, true]);
  });

  test("see which entry another is reading", async () => {
    const directory = await folder();
    const [writer, reader] = [fileStore({ directory, maxBytes }), fileStore({ directory })];
    const [read, unread] = await putMany(writer, 2, 20_000);
    for (let count = 0; count < 6; count++) {
      await sleep(15);
      await reader.has(read);
      await writer.put(entryOf(20_000));
    }
    expect(await kept(reader, [read, unread])).toEqual([true, false]);
  });

  test("keep a large entry in memory, rather than push out small ones that are in use", async () => {
    const [directory, said] = [await folder(), warnings()];
    const ids = [];
    while (ids.length < 9) ids.push(await fileStore({ directory, maxBytes }).put(entryOf(10_000)));
    const store = fileStore({ directory, maxBytes });
    expect(await kept(store, [...ids, await store.put(entryOf(60_000))])).not.toContain(false);
    expect(said).toEqual([[expect.stringContaining("it is full of results that are in use")]]);
  });

  test("stay within the limit when each writes a large entry at the same time", async () => {
    const directory = await folder();
    const said = warnings();
    let most = 0;
    const put = async () => {
      await fileStore({ directory, maxBytes }).put(entryOf(30_000));
      const sizes = filesIn(directory).map((file) => statSync(file, { throwIfNoEntry: false })?.size ?? 0);
      most = Math.max(
        most,
        sizes.reduce((sum, size) => sum + size),
      );
    };
    await Promise.all(Array.from({ length: 20 }, put));
    expect([most <= maxBytes, said]).toEqual([true, []]);
  });

  test("count each other's entries in a folder so large that a lone writer stops listing it", async () => {
    const [directory, limit] = [await folder(), 10_000_000];
    const open = () => fileStore({ directory, maxBytes: limit });
    const [first, second] = [open(), open()];
    for (let account = 0; account < 2100; account++)
      await first.put({ ...entryOf(1), account: `${account}` });
    for (const others of [() => putMany(second, 30, 100_000), () => open().put(entryOf(300_000))]) {
      await putMany(first, 10, 100_000);
      expect(readdirSync(directory)).toContain("toolpipe-only-writer");
      await others();
    }
    await putMany(first, 100, 100_000);
    expect(bytesIn(directory)).toSatisfy((bytes) => bytes > 0.9 * limit && bytes <= limit);
  });

  test("are not trimmed by one that only reads, whatever its limit", async () => {
    const directory = await folder();
    const ids = await putMany(fileStore({ directory }), 5, 1000);
    const reader = fileStore({ directory, maxBytes: 1500 });
    await sleep(400);
    expect(await kept(reader, ids)).not.toContain(false);
  });
});

describe("a folder that can't be written", () => {
  test.each([
    ["lies under a file", "file/store"],
    ...(process.platform === "linux" ? [["can't be made", "/proc/none/store"]] : []),
  ])("as it %s, has its entries kept in memory, which is said once", async (_, path) => {
    const [base, said] = [await folder(), warnings()];
    await writeFile(join(base, "file"), "");
    const directory = path.startsWith("/") ? path : join(base, path);
    const [store, entry] = [fileStore({ directory }), entryOf(10)];
    for (const _ of [1, 2]) expect(same(await store.get(await store.put(entry)), entry)).toBe(true);
    expect(await store.get("other")).toBeUndefined();
    expect(said).toEqual([[expect.stringMatching(/could not be saved in .*store.*kept in memory/)]]);
  });

  test("is used again once it can be", async () => {
    const directory = join(await folder(), "store");
    warnings();
    await writeFile(directory, "");
    const store = fileStore({ directory });
    const first = await store.put(entryOf(10));
    await rm(directory);
    const ids = [first, await store.put(entryOf(10))];
    expect([await kept(store, ids), await kept(fileStore({ directory }), ids)]).toEqual([
      [true, true],
      [false, true],
    ]);
  });
});

describe("cacheStore", () => {
  async function emptyHome() {
    const home = await folder();
    for (const name of ["HOME", "USERPROFILE"]) vi.stubEnv(name, home);
    vi.stubEnv("XDG_CACHE_HOME", join(home, "elsewhere"));
    return { home, cache: join(home, ".cache/toolpipe") };
  }

  test("writes nothing before its first entry, which lasts for seven days", async () => {
    const { home, cache } = await emptyHome();
    expect(await cacheStore().get("none")).toBeUndefined();
    expect(readdirSync(home)).toEqual([]);
    const id = await cacheStore().put(entryOf(10));
    expect(readdirSync(cache)).toHaveLength(1);
    moveClock(7 * DAY - MINUTE);
    expect(await cacheStore().has(id)).toBe(true);
    moveClock(2 * MINUTE);
    expect(await cacheStore().has(id)).toBe(false);
  });

  test.skipIf(isWindows)("closes a folder that others could read", async () => {
    const { cache } = await emptyHome();
    await mkdir(cache, { recursive: true });
    await chmod(cache, 0o777);
    await cacheStore().put(entryOf(10));
    expect([cache, ...filesIn(cache)].map(modeOf)).toEqual([0o700, 0o600]);
  });

  // Only root can give a folder away.
  test.runIf(process.geteuid?.() === 0)(
    "writes nothing into a folder of another user's",
    async ({ skip }) => {
      const [{ cache }, said] = [await emptyHome(), warnings()];
      await mkdir(cache, { recursive: true });
      await chown(cache, 12_345, 12_345).catch(() => skip());
      const store = cacheStore();
      expect(await store.has(await store.put(entryOf(10)))).toBe(true);
      expect([filesIn(cache), said]).toEqual([[], [[expect.stringContaining("belongs to another user")]]]);
    },
  );

  test.skipIf(isWindows)("writes nothing into the working folder if HOME is no absolute path", async () => {
    vi.stubEnv("HOME", "nowhere");
    const [store, said] = [cacheStore(), warnings()];
    expect(await store.has(await store.put(entryOf(10)))).toBe(true);
    expect([existsSync("nowhere"), said.length]).toEqual([false, 1]);
  });

  test("with a small limit keeps to that, and leaves alone what was stored under a larger one", async () => {
    const { cache } = await emptyHome();
    const others = await putMany(cacheStore(), 10, 10_000);
    const before = bytesIn(cache);
    moveClock(DAY);
    const small = cacheStore({ maxBytes: 5000 });
    const own = await putMany(small, 10, 1000);
    expect(await kept(small, [...others, own.at(-1)])).not.toContain(false);
    expect(bytesIn(cache) - before).toBeLessThanOrEqual(5000);
  });

  test("keeps the last hour's results of a session, however many earlier sessions fill it", async () => {
    await emptyHome();
    const maxBytes = 100_000;
    for (let session = 0; session < 90; session++) await cacheStore({ maxBytes }).put(entryOf(1000));
    moveClock(DAY);
    const [store, ids] = [cacheStore({ maxBytes }), []];
    for (; ids.length < 5; moveClock(10 * MINUTE)) ids.push(await store.put(entryOf(4000)));
    expect(await kept(store, ids)).not.toContain(false);
  });

  test("with a scope reads only what was put under it", async () => {
    await emptyHome();
    const stores = [undefined, "rye", "spelt"].map((scope) => cacheStore({ scope }));
    const ids = await Promise.all(stores.map((store) => store.put(entryOf(10))));
    const readable = (store) => Promise.all(ids.map(async (id) => !!(await store.get(id)) || store.has(id)));
    expect(await Promise.all(stores.map(readable))).toEqual([
      [true, true, true],
      [false, true, false],
      [false, false, true],
    ]);
  });
});
