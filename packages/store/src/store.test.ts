import { scratch } from "@toolpipe/fixtures/helpers";
import { entryOf, storeContract } from "@toolpipe/fixtures/store-contract";
import { fileStore, memoryStore } from "@toolpipe/store";
import { describe, expect, onTestFinished, test, vi } from "vitest";

const folder = () => scratch(onTestFinished);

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

  test("still forgets the oldest first after the clock is set back", async () => {
    const store = await make({ maxBytes: 3600 });
    const ids = [await store.put(entryOf(1000)), await store.put(entryOf(1000))];
    vi.setSystemTime(Date.now() - 3_600_000);
    onTestFinished(() => vi.useRealTimers());
    for (const _ of [1, 2, 3]) ids.push(await store.put(entryOf(1000)));
    expect(await Promise.all(ids.map((id) => store.has(id)))).toEqual([false, false, true, true, true]);
  });

  test("spares an old entry that is being read", async () => {
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 60_000 });
    onTestFinished(() => vi.useRealTimers());
    const store = await make({ maxBytes: 5000 });
    const [read, unread] = [await store.put(entryOf(1000)), await store.put(entryOf(1000))];
    for (let count = 0; count < 10; count++) {
      vi.advanceTimersByTime(1000);
      await store.get(read);
      await store.put(entryOf(1000));
    }
    expect([await store.has(read), await store.has(unread)]).toEqual([true, false]);
  });
});
