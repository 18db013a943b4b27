import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { watch } from "node:fs";
import { readdir, readFile, stat, truncate, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { ROOT, scratch } from "@toolpipe/fixtures/helpers";
import { entryOf, same, storeContract } from "@toolpipe/fixtures/store-contract";
import { fileStore, memoryStore } from "@toolpipe/store";
import { describe, expect, onTestFinished, test, vi } from "vitest";

const folder = () => scratch(onTestFinished);
const fileOf = (directory, id) => join(directory, `${createHash("sha256").update(id).digest("hex")}.entry`);

describe.each([
  ["memoryStore", memoryStore],
  ["fileStore", async (options) => fileStore({ directory: await folder(), ...options })],
])("%s", (_, make) => {
  storeContract(make);

  test("makes room by forgetting the oldest, and refuses what could never fit", async () => {
    const store = await make({ maxBytes: 2500 });
    const ids = [];
    for (const _ of [1, 2, 3])
      ids.push(
        await store.put(entryOf(1000)).finally(() => new Promise((resolve) => setTimeout(resolve, 15))),
      );
    await expect(store.put(entryOf(2500))).rejects.toThrow("over the store's maxBytes of 2500");
    expect(await Promise.all(ids.map(async (id) => !!(await store.get(id))))).toEqual([false, true, true]);
  });

  test("one account's many entries don't push out another's few, until those are idle", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => vi.useRealTimers());
    const store = await make({ maxBytes: 10_000 });
    const put = (account, size) => store.put({ ...entryOf(size), account });
    const small = await put("ann", 1000);
    for (let count = 0; count < 20; count++) {
      await put("bob", 3000);
      vi.advanceTimersByTime(10_000);
    }
    expect(await store.has(small)).toBe(true);

    vi.advanceTimersByTime(6 * 60_000);
    const fresh = [await put("bob", 4500), await put("bob", 4500)];
    expect(await Promise.all([small, ...fresh].map((id) => store.has(id)))).toEqual([false, true, true]);
  });
});

describe("a fileStore's folder", () => {
  test.skipIf(process.platform === "win32")(
    "and files are private, and their names give no id away",
    async () => {
      const directory = join(await folder(), "made", "here");
      const id = await fileStore({ directory }).put(entryOf(10));
      const modes = await Promise.all(
        [directory, fileOf(directory, id)].map(async (path) => (await stat(path)).mode & 0o777),
      );
      expect(modes).toEqual([0o700, 0o600]);
    },
  );

  test("is read in format version 1, and a later version is named", async () => {
    const directory = await folder();
    const stored =
      '{"version":1,"mimeType":"text/plain","size":4,"owner":"ann","expires":99999999999999}\nrye\n';
    await writeFile(
      join(directory, "ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb.entry"),
      stored,
    );
    await writeFile(fileOf(directory, "b"), '{"version":2}\n');
    const store = fileStore({ directory });
    expect(same(await store.get("a", "ann"), { data: Buffer.from("rye\n"), mimeType: "text/plain" })).toBe(
      true,
    );
    await expect(store.get("b")).rejects.toThrow("format version 2");
  });

  test("never gives out a cut-off entry", async () => {
    const directory = await folder();
    const store = fileStore({ directory });
    const id = await store.put(entryOf(1000));
    await truncate(fileOf(directory, id), 500);
    await expect(store.get(id)).rejects.toThrow("damaged");
  });

  test("is swept of old entries and dead writers' files, and of nothing else", async () => {
    const directory = await folder();
    const [oldEntry, oldPartial, youngPartial] = [
      `${"a".repeat(64)}.entry`,
      `${"b".repeat(64)}.partial`,
      `${"c".repeat(64)}.partial`,
    ];
    for (const name of [oldEntry, oldPartial, youngPartial, "notes.entry"]) {
      await writeFile(join(directory, name), "x");
      if (name !== youngPartial) await utimes(join(directory, name), 0, 0);
    }
    const id = await fileStore({ directory }).put(entryOf(1));
    expect((await readdir(directory)).map((name) => join(directory, name)).sort()).toEqual(
      [join(directory, youngPartial), join(directory, "notes.entry"), fileOf(directory, id)].sort(),
    );
  });

  test("has no half entry after a writer is killed mid-write", async () => {
    const directory = await folder();
    const SIZE = 200 * 2 ** 20;
    const script = `import { fileStore } from "@toolpipe/store";
      const store = fileStore({ directory: process.argv[1] });
      for (let count = 0; count < 3; count++) await store.put({ data: Buffer.alloc(${SIZE}), mimeType: "a/b" });`;
    const watcher = watch(directory);
    const writer = spawn(process.execPath, ["--input-type=module", "-e", script, directory], { cwd: ROOT });
    await once(watcher, "change");
    writer.kill("SIGKILL");
    watcher.close();
    await once(writer, "exit");

    const names = await readdir(directory);
    expect(names.filter((name) => name.endsWith(".partial"))).toHaveLength(1);
    for (const name of names.filter((name) => name.endsWith(".entry")))
      expect((await readFile(join(directory, name))).length).toBeGreaterThan(SIZE);
  });

  test("is listed once a minute, however full it is", async () => {
    const directory = await folder();
    const store = fileStore({ directory, maxBytes: 3500 });
    const ids = [await store.put(entryOf(1000))];
    // A listing would find this, and delete it for its age.
    const stale = join(directory, `${"a".repeat(64)}.entry`);
    await writeFile(stale, "x");
    await utimes(stale, 0, 0);
    for (let count = 0; count < 9; count++) ids.push(await store.put(entryOf(1000)));
    const kept = ids.slice(-3).map((id) => fileOf(directory, id));
    const files = async () => (await readdir(directory)).map((name) => join(directory, name)).sort();
    expect(await files()).toEqual([stale, ...kept].sort());
    vi.setSystemTime(Date.now() + 60_000);
    onTestFinished(() => vi.useRealTimers());
    await store.put(entryOf(1));
    expect(await files()).not.toContain(stale);
  });

  test("must be named", () => {
    expect(() => fileStore()).toThrow('fileStore: option "directory" takes a string');
  });
});
