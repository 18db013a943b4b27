import { cutDown, times } from "@toolpipe/fixtures/asking";
import { text } from "@toolpipe/fixtures/results";
import { describe, expect, test } from "vitest";

const list = (count, state) => JSON.stringify(times(count, (id) => ({ id, state })));
const csv = (count, state) => `id,state\n${times(count, (id) => `${id},${state}`).join("\n")}`;
const markdown = (count, state) =>
  `| id | state |\n|---|---|\n${times(count, (id) => `| ${id} | ${state} |`).join("\n")}`;
const blocks = (...texts) => ({ content: texts.map((each) => text(each)) });

test.each([
  [
    "lists under labels",
    `Late:\n${list(600, "late")}\nOpen: ${list(1500, "open")}\nLost:\n${list(1, "lost")}`,
  ],
  ["lists in blocks", blocks(list(600, "late"), list(1500, "open"), list(1, "lost"))],
  ["tables in blocks", blocks(csv(600, "late"), csv(1500, "open"), csv(1, "lost"))],
  ["tables between blank lines", `${csv(600, "late")}\n\nOpen\n${csv(1500, "open")}\n,\n${csv(1, "lost")}`],
  [
    "Markdown tables",
    `# All\n${markdown(600, "late")}\n\n## Open\n${markdown(1500, "open")}\n${markdown(1, "lost")}`,
  ],
  ["one of each format", `${markdown(600, "late")}\n\n${csv(1500, "open")}\n\nLost:\n${list(1, "lost")}`],
])("%s are parts, of which . is the largest", async (_, result) => {
  const { jq, note } = await cutDown(result);
  expect(await jq("length")).toEqual({
    output: "1500",
    remarks: expect.stringContaining("3 parts, and . is only the largest, $parts[1]"),
  });
  expect(await jq("$parts | map([length, .[0].state])")).toEqual({
    output: '[[600,"late"],[1500,"open"],[1,"lost"]]',
    remarks: "",
  });
  expect(note).toMatch(/^\$parts\[0\], lines \d+-\d+.*: (an array of 600|600 rows of \["id","state"\])$/m);
});

test("a field of another part is not said to be nowhere", async () => {
  const { jq } = await cutDown(blocks(list(1500, "open"), '{"cursor":"c2"}'));
  expect((await jq(".[0].cursor")).remarks).toContain('no field "cursor" in this part');
  expect((await jq("$parts[1].cursor")).output).toBe('"c2"');
});

test("records that come one to a block are one part, however long one is", async () => {
  const { jq } = await cutDown(
    blocks(...times(21, (id) => JSON.stringify({ id, body: id ? "short" : "a b ".repeat(9000) }))),
  );
  expect(await jq("[length, ($parts | length)]")).toEqual({ output: "[21,1]", remarks: "" });
});

test("text beside the data is told of, and $lines has it", async () => {
  const { jq } = await cutDown(blocks(list(1500, "open"), times(200, (n) => `oven ${n} is cold`).join("\n")));
  expect((await jq("length")).remarks).toContain("$lines has all of its lines");
  expect(await jq("[length, ($lines | length), $lines[-1]]")).toEqual({
    output: '[1500,201,"oven 199 is cold"]',
    remarks: "",
  });
});

test("a manual with a table in it is its lines, and the table is a part", async () => {
  const { jq } = await cutDown(
    `${"The baker proves the dough overnight, and bakes at five.\n\n".repeat(400)}${markdown(3, "open")}`,
  );
  expect((await jq("[.[0][:9], ($parts | map(length))]")).output).toBe('["The baker",[3]]');
});

test("plain lines among JSON lines are in the map, and every answer counts them", async () => {
  const lines = times(3000, (n) => JSON.stringify({ level: "info", n }))
    .toSpliced(2000, 0, "panic: no flour", "goroutine 1 [running]:", "\tmain.bake()")
    .toSpliced(5, 0, ...times(30, (n) => `retry ${n}`));
  const { map, jq } = await cutDown(lines.join("\n"));
  expect(map).toEqual(
    expect.arrayContaining([
      "6: retry 0 [30 like it, the last in line 35]",
      "2031: panic: no flour",
      "2033: main.bake()",
    ]),
  );
  expect(await jq("length")).toEqual({
    output: "3000",
    remarks: expect.stringContaining("not in . : 33; the first is line 6"),
  });
});

describe("a Markdown table", () => {
  const table = (row) =>
    `| id | note | loaves |\n|:--|---|--:|\n${times(900, (n) => row(n) ?? `| ${n} | plain | 2 |`).join("\n")}`;

  test.each([
    ["an escaped bar", "| 7 | rye \\| spelt | 2 |", '"rye | spelt"'],
    ["a quote", '| 7 | "rye | 2 |', '"\\"rye"'],
    ["no bars at its edges", "7 | - | 2", '"-"'],
  ])("takes a row with %s", async (_, row, note) => {
    const { jq } = await cutDown(table((n) => (n === 7 ? row : undefined)));
    expect(await jq("[(map(.loaves) | add), .[7].note]")).toEqual({ output: `[1800,${note}]`, remarks: "" });
  });

  test.each([
    [
      "a bar that is not escaped",
      "| 7 | `a|b` | 2 |",
      "more or fewer than 3 cells, and may be shifted in . : 1; the first is line 10",
    ],
    ["a line break in a cell", "| 7 | rye\nspelt | 2 |", "more or fewer than 3 cells"],
    ["a blank line", "\n| 7 | rye | 2 |", 'not in . : 100; the first is line 804: "| 7 | rye | 2 |"'],
  ])("tells of %s", async (_, row, remark) => {
    const { jq } = await cutDown(table((n) => (n === (row[0] === "\n" ? 800 : 7) ? row : undefined)));
    expect((await jq("length")).remarks).toContain(remark);
  });
});

test.each([
  ["Python's tuples", (n) => `(${n}, 'rye', ${n * 2}, None),`],
  ["Python's dicts", (n) => `${n ? " " : "["}{'id': ${n}, 'name': 'rye', 'fresh': True},`],
  ["Python's lists", (n) => `${n ? " " : "["}[${n}, 'rye', ${n * 2}],`],
  ["Python with double quotes", (n) => `${n ? " " : "["}{"id": ${n}, "fresh": True, "note": None},`],
  ["JavaScript", (n) => `${n ? " " : "["} { id: ${n}, name: "rye", price: ${n} },`],
  ["numbers in source code", (n) => `  0x${(n + 256).toString(16)}, ${n}, ${n * 2},`],
  ["numbers with comments", (n) => `${n},${n * 2},${n * 3}, # ${n}`],
  [
    "pairs in source code",
    (n) =>
      `0x${(n + 4096).toString(16)}:'${n ? "ss" : "k"}', 0x${(n + 9000).toString(16)}:'${n ? "i" : "mu"}',`,
  ],
  [
    "settings in short groups",
    (n) =>
      n % 4 === 0
        ? ""
        : `${["", "Load", "Start", "Stop"][n % 4]},${["", "the oven", "the door", "the fan"][n % 4]}${",on".repeat((n >> 2) % 2)}`,
  ],
  ["SQL", (n) => `INSERT INTO loaves VALUES (${n},'rye',${n},${n});`],
  [
    "labelled values",
    (n) =>
      `name: ${["Ann", "Bob", "Eve"][n % 3]}${"e".repeat(n % 7)}, city: ${n ? "Bern" : "Rome"}, age: ${n}`,
  ],
  ["pairs", (n) => `user=${n ? "ann" : "bob"};shop=${n ? "bern" : "rome"};n=${n}`],
  ["a list", (n) => `- rye, ${n}, fresh`],
  ["amounts in words", (n) => `Shop ${n} sold 1,${100 + (n % 900)},250 loaves`],
  ["sentences", (n) => `In week ${n} we sold rye, ${n}, and some spelt`],
  ["a log with its time in brackets", (n) => `[2026-03-01 10:00:00] baked, sold, ${n}`],
])("%s are lines, and are called neither CSV nor JSON", async (_, line) => {
  const { note, jq } = await cutDown(times(1500, line).join("\n"));
  expect(note).not.toMatch(/CSV|JSON/);
  expect((await jq("[length, .[1], $parts]")).output).toBe(JSON.stringify([1500, line(1), []]));
});

test("source code is neither JSON nor invalid JSON for the literals in it", async () => {
  const literal = (n) =>
    `    check("case ${n}", run({"id": ${n}, "note": "${"rye ".repeat(60)}"${n % 2 ? "" : " + x"}}))\n    wanted = {"id": ${n}, "note": "${"rye ".repeat(600)}"}`;
  const { note, jq } = await cutDown(`${"import bakery\n".repeat(200)}${times(20, literal).join("\n")}`);
  expect([/JSON/.test(note), (await jq("length")).output]).toEqual([false, "240"]);
});

test("a document that is mostly a table is still shown as far as it fits", async () => {
  const { shown, jq } = await cutDown(
    `${"The baker proves the dough overnight, and bakes at five.\n\n".repeat(100)}${markdown(1000, "open")}`,
  );
  expect([shown.length > 9000, (await jq("length")).output]).toEqual([true, "1000"]);
});

test.each([
  ["a row in a block of its own", blocks(csv(1500, "open"), "1500,late")],
  ["a row after a note", `${csv(1500, "open")}\n\nLate ones\n1500,late`],
  ["a broken record in the last block", blocks(...times(1500, (id) => `{"id":${id}}`), '{"id":1500,')],
])("%s is in no part, and is told of", async (_, result) => {
  expect(await (await cutDown(result)).jq("length")).toEqual({
    output: "1500",
    remarks: expect.stringMatching(/look like its records, and are not in \. : 1; .*1500/),
  });
});

test("a header under a title is found across a blank line", async () => {
  const { jq } = await cutDown(`Orders\n${csv(1500, "open").replace("\n", "\n\n")}`);
  expect(await jq("[length, .[0]]")).toEqual({ output: '[1500,{"id":0,"state":"open"}]', remarks: "" });
});
