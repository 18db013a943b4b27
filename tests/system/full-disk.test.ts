import { readdir, rm, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { makeClient, script, stdio } from "@toolpipe/fixtures/connect";
import { smallDisk } from "@toolpipe/fixtures/disks";
import { entryOf } from "@toolpipe/fixtures/store-contract";
import { fileStore } from "@toolpipe/store";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";

const MiB = 2 ** 20;
const kept = (directory, ids) => Promise.all(ids.map((id) => fileStore({ directory }).has(id)));

afterEach(() => vi.restoreAllMocks());

test("an image that the disk can't hold is served from memory, and stderr says so once", async () => {
  const directory = await smallDisk(64 * 1024, onTestFinished);
  const server = [script("offloading-server.js"), JSON.stringify({ directory })];
  const [client, transport] = [makeClient({ sdk: "v1" }), stdio({ sdk: "v1" }, server, { stderr: "pipe" })];
  const stderr = transport.stderr.toArray();
  await client.connect(transport);

  for (const _ of [1, 2]) {
    const { uri, size } = (await client.callTool({ name: "shot", arguments: {} })).content.at(-1);
    expect(atob((await client.readResource({ uri })).contents[0].blob)).toHaveLength(size);
  }
  await client.close();
  expect((await stderr).join("").trim().split("\n")).toEqual([
    expect.stringMatching(/ENOSPC.*kept in memory/),
  ]);
  expect(await readdir(directory)).toEqual([]);
});

test("on a full disk the oldest entries make room, and no more of them than is needed", async () => {
  const directory = await smallDisk(MiB, onTestFinished);
  const [morning, ids] = [fileStore({ directory }), []];
  // The writes are spaced out, since another store can't order entries that were written in the same
  // millisecond.
  for (; ids.length < 9; await sleep(5)) ids.push(await morning.put(entryOf(110_000)));
  const sixHoursAgo = new Date(Date.now() - 6 * 3_600_000);
  for (const name of await readdir(directory)) await utimes(join(directory, name), sixHoursAgo, sixHoursAgo);
  ids.push(await fileStore({ directory }).put(entryOf(200_000)));
  expect(await kept(directory, ids)).toEqual([false, false, ...Array(8).fill(true)]);
});

test("a full disk takes no entry that is in use, of the writer's or of another's", async () => {
  vi.spyOn(console, "warn").mockImplementation(() => {});
  const directory = await smallDisk(MiB, onTestFinished);
  const [first, second] = [fileStore({ directory }), fileStore({ directory })];
  const ids = [await first.put(entryOf(500_000)), await first.put(entryOf(500_000))];
  for (const store of [first, second]) expect(await store.has(await store.put(entryOf(200_000)))).toBe(true);
  expect(await kept(directory, ids)).toEqual([true, true]);
});

test("no entry is deleted for one that would not fit anyway, and the disk is used again once it has room", async () => {
  vi.spyOn(console, "warn").mockImplementation(() => {});
  const directory = await smallDisk(MiB, onTestFinished);
  const store = fileStore({ directory });
  const small = await store.put(entryOf(100_000));
  await writeFile(join(directory, "video"), Buffer.alloc(900_000));
  const large = await store.put(entryOf(300_000));
  await rm(join(directory, "video"));
  const later = await store.put(entryOf(300_000));
  expect(await kept(directory, [small, large, later])).toEqual([true, false, true]);
  expect((await store.get(large)).data).toHaveLength(300_000);
});
