// Results that are like one just seen, and the queries that span several: `also`, `diff` and `map`.
import { budget } from "@toolpipe/budget";
import { readerTool } from "@toolpipe/budget/reader";
import { pipeline } from "@toolpipe/core";
import { times } from "@toolpipe/fixtures/asking";
import { text } from "@toolpipe/fixtures/results";
import { memoryStore } from "@toolpipe/store";
import { applyPatch } from "diff";
import { describe, expect, onTestFinished, test, vi } from "vitest";

const textOf = ({ content }) => content.map((block) => block.text).join("\n");

function server() {
  const pipe = pipeline([budget({ maxTokens: 4000, readsResources: true, store: memoryStore() })]);
  return (caller = { sessionId: "one" }) => ({
    async get(given) {
      const result = await pipe.run({ name: "get" }, () => ({ content: [text(given)] }), caller);
      return { id: result._meta["toolpipe/cut"].id, text: textOf(result) };
    },
    read: (args) => pipe.run({ name: "read_result", arguments: args }, () => ({}), caller),
  });
}

const order = (n) => ({ id: n, customer: `Shop ${n % 97}`, state: n % 3 ? "paid" : "open", total: n % 50 });
const page = (number, more = {}, change = (each) => each) =>
  JSON.stringify({
    items: times(400, (n) => change(order(number * 400 + n), n)),
    next_cursor: `page-${number + 1}`,
    ...more,
  });

test("the tool's definition has the new queries, and has not grown", () => {
  const tool = readerTool("read_result");
  expect(Object.keys(tool.inputSchema.properties)).toEqual(expect.arrayContaining(["also", "diff", "map"]));
  expect(JSON.stringify(tool).length).toBeLessThanOrEqual(1475);
});

describe("a result with the shape of one just seen", () => {
  test("ten pages and their sum cost at most 12,000 characters", async () => {
    const { get, read } = server()();
    const pages = [];
    for (let number = 0; number < 10; number++) pages.push(await get(page(number)));
    for (const [number, { text }] of pages.entries())
      expect(text).toMatch(new RegExp(`^\\.items: array of 400\n\\.next_cursor = "page-${number + 1}"`, "m"));
    const query = {
      id: pages[0].id,
      also: pages.slice(1).map(({ id }) => id),
      jq: "[$results[].items[].total] | add",
    };
    expect((await read(query)).content).toEqual([text("98000")]);
    expect(pages.map(({ text }) => text).join("").length + JSON.stringify(query).length).toBeLessThan(12_000);
    expect(textOf(await read(JSON.parse(/also, as in read_result (.*)/.exec(pages[1].text)[1])))).toBe("400");
    expect(textOf(await read({ id: pages[9].id, map: true }))).toContain(".items[].id: number; 3600 to 3999");
  });

  test("tells what is new in it, and the words round it", async () => {
    const { get } = server()();
    await get(page(0));
    const odd = (each, n) => (n === 9 ? { ...each, state: "lost", total: "n/a" } : each);
    const { text } = await get(`Rate limit is near.\n${page(1, { warning: "partial" }, odd)}\nTry later.`);
    expect(text).toMatch(
      /^Rate limit is near\.\n[\s\S]*Same shape[\s\S]*Try later\.[\s\S]*\.warning = "partial"[\s\S]*"lost" \(1\)[\s\S]*"n\/a"/,
    );
  });

  test("the very same data gets the whole map again", async () => {
    const { get } = server()();
    const told = [];
    for (const number of [0, 0, 0, 1, 1])
      told.push((await get(page(number))).text.includes("Map of the whole result"));
    expect(told).toEqual([true, true, true, false, true]);
  });

  test("never names the earlier result, which may be another conversation's", async () => {
    const { get } = server()();
    const first = await get(page(0));
    expect((await get(page(1))).text).not.toContain(first.id);
  });

  test("another caller, another shape and a later time get the whole map", async () => {
    const as = server();
    const isWhole = async (caller, given) =>
      (await as(caller).get(given)).text.includes("Map of the whole result");
    const ann = (sessionId) => ({ sessionId, authInfo: { token: "t", clientId: "ann", scopes: [] } });
    const other = page(2, {}, ({ id }) => ({ id, oven: "the large one at the back", heat: 220 }));
    const told = [];
    for (const [caller, given] of [
      [ann("a"), page(0)],
      [ann("b"), page(1)],
      [{ sessionId: "a" }, page(1)],
      [ann("a"), other],
      [{ headers: {} }, page(1)],
      [{ headers: {} }, page(2)],
      [ann("a"), page(3)],
    ])
      told.push(await isWhole(caller, given));
    expect(told).toEqual([true, true, true, true, true, true, false]);
    const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 6 * 60_000);
    onTestFinished(() => clock.mockRestore());
    expect(await isWhole(ann("a"), page(4))).toBe(true);
  });
});

describe("also", () => {
  test("takes results of any format, and gives the remarks on each", async () => {
    const { get, read } = server()();
    const csv = await get(`id,total\n${times(2000, (n) => `${n},1`).join("\n")}\nTotal,2000`);
    const log = await get(
      `<untrusted-data>\n${times(2000, (n) => `baked ${n}`).join("\n")}\n</untrusted-data>`,
    );
    const { id } = await get(page(0));
    const answer = textOf(
      await read({
        id,
        also: `${csv.id},${log.id}`,
        jq: "[.next_cursor, ($results | map(length)), $results[1][3]]",
      }),
    );
    expect(answer).toMatch(
      /^\["page-1",\[2,2000,2002\],\{"id":3,"total":1\}\]\n.*untrusted.*\n\[Where \. is \$results\[1\]: The last row is taken for totals/,
    );
  });

  test("a slip that would give a plausible sum is remarked on", async () => {
    const { get, read } = server()();
    const [{ id }, other] = [await get(page(0)), await get(page(1))];
    expect(textOf(await read({ id, also: [other.id], jq: ".items | length" }))).toContain(
      "read only the first result",
    );
    expect(textOf(await read({ id, also: [id], jq: "$results | length" }))).toContain(
      "$results[1] is the same as $results[0]",
    );
  });

  test.each([
    [{ also: ["x"], grep: "a" }, "also goes with jq alone"],
    [{ also: [1], jq: "." }, "also must be a list"],
    [{ also: ["gone"], jq: "." }, '"gone" can\'t be queried with this result'],
    [{ diff: "x", jq: "." }, "jq and diff can't be given together"],
    [{ map: "yes" }, "map must be true or false"],
  ])("%j is refused", async (args, reason) => {
    const { get, read } = server()();
    const answer = await read({ id: (await get(page(0))).id, ...args });
    expect([answer.isError, textOf(answer)]).toEqual([true, expect.stringContaining(reason)]);
  });

  test("neither also nor diff reads another caller's result", async () => {
    const as = server();
    const [ann, bob] = ["ann", "bob"].map((clientId) =>
      as({ authInfo: { token: clientId, clientId, scopes: [] } }),
    );
    const [hers, his] = [await ann.get(page(0)), await bob.get(page(1))];
    for (const args of [{ also: [hers.id], jq: "$results[1].next_cursor" }, { diff: hers.id }])
      expect(textOf(await bob.read({ id: his.id, ...args }))).toMatch(
        /^"[^"]*" can't be queried .* not one of this caller's\.$/,
      );
  });
});

describe("diff", () => {
  const snapshot = (frame, changed = -1) =>
    `- Page URL: https://example.com/${frame}\n\`\`\`yaml\n- main [ref=${frame}e0]:\n${times(500, (n) => `  - heading "Oven ${n}" [level=2] [ref=${frame}e${n}]\n  - paragraph [ref=${frame}p${n}]: ${n === changed ? "Saved" : `Tray ${n} waits`}\n`).join("")}\`\`\``;

  test.each([
    ["as they were", "f1"],
    ["all new", "f2"],
  ])(
    "one changed line of a snapshot is found in under 2,000 characters, with ids that are %s",
    async (_, frame) => {
      const { get, read } = server()();
      const [before, after] = [await get(snapshot("f1")), await get(snapshot(frame, 300))];
      const answer = textOf(await read({ id: after.id, diff: before.id }));
      expect(after.text).toMatch(new RegExp(`Page URL: https://example.com/${frame}.*"diff"`, "s"));
      expect(answer).toContain(
        `## Oven 300, lines 604-605\n   - paragraph [ref=${frame}p299]: Tray 299 waits\n`,
      );
      expect(answer).toContain(
        `\n-  - paragraph [ref=f1p300]: Tray 300 waits\n+  - paragraph [ref=${frame}p300]: Saved\n`,
      );
      expect([answer.includes("differ only in the id"), after.text.length + answer.length < 2000]).toEqual([
        frame === "f2",
        true,
      ]);
    },
  );

  test("is a patch that makes the one of the other", async () => {
    const { get, read } = server()();
    const lines = times(2000, (n) => `baked tray ${n}\n`);
    const [old, changed] = [
      lines,
      ["first\n", ...lines.toSpliced(900, 2).with(905, "burnt\n").with(908, "burnt\n").slice(0, -1)],
    ].map((each) => each.join(""));
    const [before, after] = [await get(old), await get(changed)];
    const [patch, counts] = (await read({ id: after.id, diff: before.id })).content;
    expect([applyPatch(old, patch.text), counts.text]).toEqual([
      changed,
      "[Lines removed: 5. Lines added: 3.]",
    ]);
    expect(textOf(await read({ id: after.id, diff: after.id }))).toBe("[The two results are the same.]");
  });

  test("of JSON on one line, it shows the record that differs", async () => {
    const { get, read } = server()();
    const [before, after] = [
      await get(page(0)),
      await get(page(0, {}, (each, n) => (n === 200 ? { ...each, state: "lost" } : each))),
    ];
    const answer = textOf(await read({ id: after.id, diff: before.id }));
    expect(answer).toContain(
      '\n-…{"id":200,"customer":"Shop 6","state":"paid","total":0},…\n+…{"id":200,"customer":"Shop 6","state":"lost","total":0},…\n',
    );
    expect(answer.length).toBeLessThan(600);
  });
});
