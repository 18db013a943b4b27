import { budget } from "@toolpipe/budget";
import { parseExact } from "@toolpipe/core/kit";
import { SEEDED } from "@toolpipe/fixtures/arbitraries";
import { cutDown, ISSUES, times } from "@toolpipe/fixtures/asking";
import { through } from "@toolpipe/fixtures/helpers";
import { image, text } from "@toolpipe/fixtures/results";
import fc from "fast-check";
import { describe, expect, test } from "vitest";

const PAGE = { total: 9000, items: ISSUES, next_cursor: "b2Zmc2V0PTMwMDA=", has_more: true };
const JSON_TEXT = JSON.stringify(PAGE);

describe.each([
  ["compact", { content: [text(JSON_TEXT)] }],
  [
    "indented, with Windows line ends",
    { content: [text(JSON.stringify(PAGE, undefined, 2).replaceAll("\n", "\r\n"))] },
  ],
  ["after a byte order mark", { content: [text(`\ufeff${JSON_TEXT}`)] }],
  [
    "in a fence between words",
    { content: [text(`Found [3000] issues:\n\`\`\`json\n${JSON_TEXT}\n\`\`\`\nSee {docs}.`)] },
  ],
  ["structured, beside words", { content: [text("The issues")], structuredContent: PAGE }],
  ["structured and as text", { content: [text(JSON_TEXT)], structuredContent: PAGE }],
  ["embedded", { content: [{ type: "resource", resource: { uri: "file:///a.json", text: JSON_TEXT } }] }],
])("JSON that is %s", (_, result) => {
  test("has its paths, lengths, scalars and few values in the map", async () => {
    const { map, result: cut, ask } = await cutDown(result);
    expect(map).toEqual(
      expect.arrayContaining([
        "Map of the whole result. For jq, . is its JSON.",
        ".total = 9000",
        '.next_cursor = "b2Zmc2V0PTMwMDA="',
        ".has_more = true",
        ".items: array of 3000",
        ".items[].number: number; 1 to 3000",
        '.items[].state: string; "open" (2000), "closed" (1000)',
        ".items[].labels: array of 0 to 2, 60 in all",
        '.items[].labels[].name: string; "bug" (30), "p0" (30)',
      ]),
    );
    const start = cut.content.at(-2);
    expect(start.text ?? start.resource.text).toMatch(/"labels": ?\[\]\s*\}(?:,\r\n)?$/);
    expect(JSON.stringify(cut.content).length).toBeLessThan(2500);
    expect(await ask({ jq: '[.items[] | select(.state == "open")] | length' })).toBe("2000");
  });
});

test("the example is a query on the result's own paths", async () => {
  const { example, ask } = await cutDown(JSON_TEXT);
  expect(JSON.parse(await ask(example))).toEqual(
    ISSUES.filter(({ state }) => state === "open")
      .slice(0, 10)
      .map(({ number, title }) => ({ number, title })),
  );
});

test("for any JSON the map is within its budget, and its example and its paths are valid jq", () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(
        fc.dictionary(fc.string({ unit: "grapheme", maxLength: 4 }), fc.jsonValue({ maxDepth: 2 }), {
          maxKeys: 4,
        }),
        { minLength: 1, maxLength: 3 },
      ),
      fc.boolean(),
      fc.integer({ min: 300, max: 3000 }),
      async (records, isKeyed, maxTokens) => {
        const all = times(5000, (index) => records[index % records.length]).slice(
          0,
          2 + (15_000 / JSON.stringify(records).length) * records.length,
        );
        const { result, map, example, read } = await cutDown(
          JSON.stringify(
            isKeyed ? Object.fromEntries(all.map((each, index) => [`k${index}`, each])) : { all },
          ),
          { maxTokens },
        );
        expect(Buffer.byteLength(result.content.map((block) => block.text).join(""))).toBeLessThanOrEqual(
          maxTokens * 3,
        );
        if (example) expect((await read(example)).isError).toBeUndefined();
        const paths = map.flatMap(
          (line) => /^\.(?:[\w.]|\[(?:"(?:[^"\\]|\\.)*")?\])*(?=: | = )/.exec(line) ?? [],
        );
        const found = await read({
          jq: `[${paths.map((path) => `([${path.replace(/\[(?:"(?:[^"\\]|\\.)*")?\]|\.\w+/g, "$&?")}] | length > 0)`).join(", ")}] | all`,
        });
        expect(found.content[0].text).toBe("true");
      },
    ),
    { ...SEEDED, numRuns: Math.ceil(SEEDED.numRuns / 5) },
  ));

test.each([
  ["ids", (index) => `U${1000 + index}`],
  ["names", (index) => `${"abcdefghij"[index % 10]}_${"x".repeat(index / 10 + 1)}`],
])("an object that is keyed by %s is a list", async (_, keyOf) => {
  const users = Object.fromEntries(
    times(400, (index) => [keyOf(index), { role: index % 4 ? "baker" : "owner", age: 20 + index }]),
  );
  const { map, example, ask } = await cutDown(JSON.stringify({ users: { ...users, next: "more" } }), {
    maxTokens: 1500,
  });
  expect(map.slice(2)).toEqual([
    `.users: object of 400 entries, with keys such as "${keyOf(0)}", "${keyOf(1)}"`,
    '.users.next = "more"',
    '.users[].role: string; "baker" (300), "owner" (100)',
    ".users[].age: number; 20 to 419",
  ]);
  expect(JSON.parse(await ask(example)).slice(0, 2)).toEqual([keyOf(1), keyOf(2)]);
});

test("a record's own odd keys are fields, written as jq takes them", async () => {
  const { map } = await cutDown(
    JSON.stringify(
      times(500, (n) => ({ icons: { "16x16": n, "32x32": n, 'a "b"': n }, note: n % 5 ? undefined : null })),
    ),
  );
  expect(map).toEqual(
    expect.arrayContaining([
      '.[].icons["16x16"]: number; 0 to 499',
      '.[].icons["a \\"b\\""]: number; 0 to 499',
      ".[].note: null, in 100 of 500",
    ]),
  );
});

test("a map that leaves paths out says so, and keeps the records and the cursor", async () => {
  const settings = Object.fromEntries(
    times(3000, (n) => [`setting_${"abcdefghij"[n % 10]}${n}`, [n, { on: n }, "x"][n % 3]]),
  );
  const { map, ask } = await cutDown(
    JSON.stringify({ settings: { inner: settings }, items: ISSUES, next_cursor: "c2" }),
  );
  expect(map).toEqual(
    expect.arrayContaining(['.next_cursor = "c2"', '.items[].state: string; "open" (2000), "closed" (1000)']),
  );
  const [, jq] = /paths are left out\. To list some, ask jq for: (.*)$/.exec(map.at(-1));
  expect(await ask({ jq: `${jq} | length` })).toBe("3000");
});

test("large integers are exact in the map and in a query, also where they are one double", async () => {
  const rows = times(
    900,
    (n) => `{"id":${9007199254740993000n + BigInt(n)},"shard":${9007199254740992n + BigInt(n % 2)}}`,
  );
  const { map, ask } = await cutDown(
    `{"rows":[${rows}],"cursor":18446744073709551615,"rate":0.12345678901234567890123}`,
  );
  expect(map).toEqual(
    expect.arrayContaining([
      ".cursor = 18446744073709551615",
      ".rate = 0.12345678901234567890123",
      ".rows[].id: number; 9007199254740993000 to 9007199254740993899",
      ".rows[].shard: number; 9007199254740992 (450), 9007199254740993 (450)",
    ]),
  );
  expect(await ask({ jq: ".rows[] | select(.id == 9007199254740993005)" })).toBe(rows[5]);
});

test.each([
  ["JSON lines", (rows) => rows.map((row) => JSON.stringify(row)).join("\n")],
  [
    "JSON lines with blank lines, a comment and old line ends",
    (rows) => `// export\r${rows.map((row) => JSON.stringify(row)).join("\r \r")}\r`,
  ],
  ["indented values", (rows) => rows.map((row) => JSON.stringify(row, undefined, 2)).join("\n")],
  [
    "a block for each record",
    (rows) => ({ content: rows.map((row) => text(JSON.stringify(row, undefined, 2))) }),
  ],
])("%s are an array", async (_, write) => {
  const { map, shown, jq } = await cutDown(write(ISSUES));
  expect(map).toEqual(
    expect.arrayContaining([".: array of 3000", '.[].state: string; "open" (2000), "closed" (1000)']),
  );
  expect([shown.trimEnd().at(-1), shown.length < 1000]).toEqual(["}", true]);
  expect((await jq(".[2999].number")).output).toBe("3000");
});

test("a JSON line that is broken is named, and the others are queried", async () => {
  const lines = ISSUES.map((row) => JSON.stringify(row)).with(40, '{"number":41,"tit');
  const { note, jq } = await cutDown(lines.join("\n"));
  const remark = "no JSON, and so not in . : 1; the first is line 41";
  expect(note).toContain(remark);
  expect(await jq("length")).toEqual({ output: "2999", remarks: expect.stringContaining(remark) });
});

test("NaN and a trailing comma are mended, and said to be", async () => {
  const { note, jq } = await cutDown(JSON_TEXT.replace("9000", "NaN").replace(/\}$/, ',"s":"NaN,}",}'));
  expect(note).toContain("It is not strict JSON");
  expect(await jq("[.total, .s]")).toEqual({
    output: '[null,"NaN,}"]',
    remarks: expect.stringContaining("not strict"),
  });
});

test("JSON that the tool itself has cut off is said to be invalid", async () => {
  const { note, read } = await cutDown(JSON_TEXT.slice(0, 100_000));
  expect(note).toContain("The text from line 1 looks like JSON, but is not valid: ");
  expect((await read({ jq: ".items" })).content[0].text).toContain("but is not valid");
});

test("words after the data are in the map, and media and a block of higher priority are shown", async () => {
  const content = [
    text(JSON.stringify(ISSUES)),
    image(),
    text("More with page=2."),
    text("Read me", { annotations: { priority: 1 } }),
  ];
  const { result, note } = await cutDown({ content }, { maxTokens: undefined, maxBytes: 9000 });
  expect(note).toContain("More with page=2.");
  expect(result.content.slice(1, -1)).toEqual([content[1], content[3]]);
});

test("JSON in a string, and a log in one, are mapped inside", async () => {
  const wrapped = await cutDown(JSON.stringify({ result: JSON_TEXT }));
  expect(wrapped.map).toContain("(.result | fromjson).items: array of 3000");
  expect(JSON.parse(await wrapped.ask(wrapped.example))).toHaveLength(10);
  const stdout = times(3000, (n) => (n === 1500 ? "ERROR no flour" : `INFO baked ${n}`)).join("\n");
  const { map, ask, example } = await cutDown(JSON.stringify({ exit: 1, stdout }));
  expect(map).toEqual(expect.arrayContaining([".exit = 1", "1501: ERROR no flour", "3000: INFO baked 2999"]));
  expect(await ask(example)).toBe('["ERROR no flour"]');
});

describe("JSON that would fit without its white space", () => {
  const compact = `{"id":12345678901234567890,"price":1.10,"note":"a  b \\" c","rows":[${times(150, (n) => `{"n":${n}}`)}]}`;
  const indented = compact.replace(/"note":".*?c"|[{[,]/g, (token) =>
    token.length > 1 ? token : `${token}\n        `,
  );

  test.each([
    ["alone", { content: [text(indented)] }],
    ["beside its structured copy", { content: [text(indented)], structuredContent: parseExact(compact) }],
  ])("is shown and stored as the tool wrote it, %s", async (_, result) => {
    const { shown, note, read } = await cutDown(result, { maxTokens: 700 });
    expect([indented.startsWith(shown), note.includes(` of ${indented.length} characters`)]).toEqual([
      true,
      true,
    ]);
    let whole = "";
    while (whole.length < indented.length) whole += (await read({ offset: whole.length })).content[0].text;
    expect(whole).toBe(indented);
  });

  test("is cut with a note where there is no store", async () => {
    const { content } = await through(budget({ maxTokens: 600 }), { content: [text(indented)] });
    expect([indented.startsWith(content[0].text), content[1].text]).toEqual([
      true,
      expect.stringMatching(/^\[Cut /),
    ]);
  });
});

test("without a store there is no map, and the start fills the budget", async () => {
  const { content } = await through(budget({ maxTokens: 4000 }), { content: [text(JSON_TEXT)] });
  expect([content[0].text.length > 11_000, content[1].text.includes("\n")]).toEqual([true, false]);
});
