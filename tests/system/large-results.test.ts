// Tests results that are so large that a map or a query could fail, or could keep other callers waiting.
import { Worker } from "node:worker_threads";
import { budget } from "@toolpipe/budget";
import { pipeline } from "@toolpipe/core";
import { cutDown, times } from "@toolpipe/fixtures/asking";
import { text } from "@toolpipe/fixtures/results";
import { memoryStore } from "@toolpipe/store";
import { expect, onTestFinished, test, vi } from "vitest";

const STATES = ["closed", "open", "waiting"];

test.each([
  [
    "nested records",
    360_000,
    (n) =>
      JSON.stringify({
        id: n,
        state: STATES[n % 3],
        user: { login: `baker${n % 50}`, shop: { city: "Bern" } },
        labels: ["bug", "p1"],
        title: `The oven on shelf ${n}`,
      }),
    (records) => `[${records}]`,
  ],
  [
    "CSV",
    1_080_000,
    (n) => `${n},customer ${n.toString(36)},${STATES[n % 3]},${(n % 9999) / 100},2026-03-10,${n % 7}`,
    (rows) => `id,name,state,amount,day,n\n${rows.join("\n")}`,
  ],
])("jq counts and groups 50 MB of %s", { timeout: 180_000 }, async (_, count, write, join) => {
  const whole = join(times(count, write));
  expect(whole.length).toBeGreaterThan(4.9e7);
  const { jq } = await cutDown(whole, { queryTimeoutMs: 150_000 });
  expect((await jq("[length, (group_by(.state) | map(length))]")).output).toBe(
    JSON.stringify([count, Array(3).fill(count / 3)]),
  );
});

test.each([
  ["67108864 characters", () => `[${"1,".repeat(2 ** 25)}1]`],
  ["4000000 rows, objects and arrays", () => `a,b\n${"1,2\n".repeat(4_000_001)}`],
  ["more memory", () => `[${"{},".repeat(2e7)}{}]`],
])("past its limit (%s), jq names the queries that still work", async (limit, write) => {
  const { read, ask } = await cutDown(write());
  expect(await read({ jq: "length" })).toEqual({
    content: [text(expect.stringMatching(new RegExp(`${limit}.*grep, search, lines and offset still work`)))],
    isError: true,
  });
  expect(await ask({ grep: "^[a[]" })).toContain("[1 of ");
  expect(await ask({ search: "]" })).toMatch(/1 in all|No match/);
});

test("a table of 2,000 long names is mapped and queried, and its names stay text", {
  timeout: 60_000,
}, async () => {
  const names = times(
    2000,
    (n) =>
      `How far do you agree \\(1 + 1) with the statement on ${n.toString(26).replace(/\d/g, (digit) => "ABCDEFGHIJ"[digit])}`,
  );
  const { jq, map } = await cutDown(
    `${names}\n${times(300, (row) => times(2000, (n) => 1 + ((row * n + n) % 5))).join("\n")}`,
  );
  expect(map).toContain(".: array of 300");
  expect(JSON.parse((await jq("[length, (.[0] | keys_unsorted[-1])]")).output)).toEqual([300, names.at(-1)]);
});

test("a long table's cells are the same in jq as a short one's", async () => {
  const cells = (n) => [
    n,
    n % 2 ? "3.50" : "",
    10n ** 19n + BigInt(n),
    (n % 700) / 8,
    n % 3 ? "rye" : "",
    `loaf ${n}`,
    n % 2 === 0,
  ];
  const { jq } = await cutDown(`a,b,c,d,e,f,g\n${times(6001, cells).join("\n")}`);
  expect((await jq(".[1], .[-1]")).output.split("\n")).toEqual([
    '{"a":1,"b":3.50,"c":10000000000000000001,"d":0.125,"e":"rye","f":"loaf 1","g":false}',
    '{"a":6000,"b":null,"c":10000000000000006000,"d":50,"e":null,"f":"loaf 6000","g":true}',
  ]);
});

test("a result whose map fails is still cut, kept and read", async () => {
  const refusal = vi.spyOn(Worker.prototype, "postMessage").mockImplementationOnce(() => {
    throw new RangeError("out of memory");
  });
  onTestFinished(() => refusal.mockRestore());
  const { note, jq } = await cutDown(`[${"{},".repeat(1e5)}"end"]`);
  expect(note).toMatch(/Go on with read_result.*\nIt has no map, as .*search, lines and offset still work/);
  expect((await jq(".[-1]")).output).toBe('"end"');
});

test("one caller's slow queries keep neither its results nor another caller's query waiting", async () => {
  const pipe = pipeline([budget({ maxTokens: 4000, store: memoryStore(), queryTimeoutMs: 60_000 })]);
  const server = () => ({ content: [text(times(30_000, (n) => `tray ${n}`).join("\n"))] });
  const controller = new AbortController();
  const call = (sessionId, name, args, signal) =>
    pipe.run({ name, arguments: args }, server, { sessionId, signal });
  const idFor = async (sessionId) => (await call(sessionId, "trays"))._meta["toolpipe/cut"].id;
  const [hers, his] = [await idFor("ann"), await idFor("bob")];
  const ended = [];
  const slow = times(8, () =>
    call("ann", "read_result", { id: hers, jq: "def f: f; f" }, controller.signal)
      .catch(() => {})
      .then(() => ended.push("slow")),
  );
  await idFor("ann");
  expect([(await call("bob", "read_result", { id: his, jq: "length" })).content, ended]).toEqual([
    [text("30000")],
    [],
  ]);
  controller.abort();
  await Promise.all(slow);
});

test("one worker answers thousands of queries", async () => {
  const { jq } = await cutDown(JSON.stringify(times(200, (id) => id)), { maxTokens: 200 });
  const outputs = new Set();
  for (let count = 0; count < 4200; count++) outputs.add((await jq("length")).output);
  expect([...outputs]).toEqual(["200"]);
});

test("a long result is mapped and queried in a process that is refused large buffers", async () => {
  vi.stubGlobal(
    "ArrayBuffer",
    new Proxy(ArrayBuffer, {
      construct(target, args) {
        if (args[0] >= 2 ** 27) throw new RangeError("Array buffer allocation failed");
        return new target(...args);
      },
    }),
  );
  onTestFinished(() => vi.unstubAllGlobals());
  const { map, jq } = await cutDown(JSON.stringify(times(7e5, (n) => n)));
  expect([map.includes(".: array of 700000"), (await jq("length")).output]).toEqual([true, "700000"]);
});
