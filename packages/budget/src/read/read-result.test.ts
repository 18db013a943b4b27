import { budget } from "@toolpipe/budget";
import { pipeline } from "@toolpipe/core";
import { cutDown, ISSUES, times } from "@toolpipe/fixtures/asking";
import { node, strict } from "@toolpipe/fixtures/helpers";
import { text } from "@toolpipe/fixtures/results";
import { memoryStore } from "@toolpipe/store";
import { describe, expect, onTestFinished, test, vi } from "vitest";

const JSON_TEXT = JSON.stringify({ items: ISSUES });
const LINES = times(3000, (n) => `10:00:00 ${n % 1000 === 499 ? "ERROR burnt" : "INFO baked"} loaf ${n + 1}`);
const LOG = `${LINES.join("\r\n")}\r\n`;

describe("jq", () => {
  test("gives each output compact, on a line", async () => {
    const { ask } = await cutDown(JSON.stringify({ items: ISSUES }, undefined, 2));
    expect(await ask({ jq: ".items[:2][] | {number}, .state" })).toBe(
      '{"number":1}\n"closed"\n{"number":2}\n"open"',
    );
    expect([await ask({ jq: "-.items[0].number" }), await ask({ jq: "empty" })]).toEqual([
      "-1",
      "[The query gave no output.]",
    ]);
  });

  test.each([
    [".items[] | select(.state = ", "syntax error"],
    [".items.state", 'Cannot index array with string ("state")'],
    ["--version", "version/0 is not defined"],
  ])("answers %j with the engine's message and the shape", async (jq, message) => {
    const { isError, content } = await (await cutDown(JSON_TEXT)).read({ jq });
    expect([isError, content.length]).toEqual([true, 1]);
    expect(content[0].text).toContain(message);
    expect(content[0].text).toContain('.items[].state: string; "open" (2000)');
  });

  test("says when an empty answer comes of a field that isn't there, and only then", async () => {
    const { ask } = await cutDown(JSON_TEXT);
    expect(await ask({ jq: '[.items[] | select(.status == "open")] | length' })).toMatch(
      /^0\n\[There is no field "status" in this result\.\]\n.*\.items\[\]\.state/s,
    );
    expect(await ask({ jq: "[.items[] | {n: .number} | select(.n < 0)] | length" })).toBe("0");
  });

  test("has an answer that is too long cut, mapped and queried like any other", async () => {
    const { read, ask } = await cutDown(JSON_TEXT);
    const { content, _meta } = await read({ jq: ".items | map({number})" });
    expect(content[1].text).toMatch(/^\[Cut \d+ of \d+ characters\. Go on with .*\.: array of 3000/s);
    expect(await ask({ id: _meta["toolpipe/cut"].id, jq: ".[-1]" })).toBe('{"number":3000}');
  });

  test.each([
    ['[{"a":2},{"a":1},{"a":2},{}] | group_by(.a)', '[[{}],[{"a":1}],[{"a":2},{"a":2}]]'],
    ["[[1,2],[1],[],[1,2]] | group_by(.[])", "[[[]],[[1]],[[1,2],[1,2]]]"],
    ["[1] | try group_by(.a) catch .", '"Cannot index number with string (\\"a\\")"'],
  ])("groups as the command does: %s", async (jq, output) => {
    expect(await (await cutDown(LOG)).ask({ jq })).toBe(output);
  });

  test("sees a text as its lines, and neither the environment nor a file", async () => {
    const { ask } = await cutDown(LOG);
    expect(await ask({ jq: ".[499], length" })).toBe(`"${LINES[499]}"\n3000`);
    expect(await ask({ jq: "$ENV.PATH" })).not.toContain(process.env.PATH);
    expect(await ask({ jq: 'import "package" as $p {search: "./"}; $p' })).toContain(
      "unexpected import at <top-level>, line 1,",
    );
    expect(await ask({ jq: '"package" | modulemeta' })).toContain("module not found");
  });
});

test.each([
  [{ jq: "def f: f; f" }, 300, "past the time limit of 0.3 s"],
  [{ grep: "^(.*)*!" }, 300, "past the time limit of 0.3 s"],
  [{ jq: '"x" * 1e9' }, 20_000, "more memory than it may use"],
])(
  "the runaway %j is an error, and other calls go on meanwhile and after",
  async (query, queryTimeoutMs, cause) => {
    const store = memoryStore();
    const [{ read, id }, patient] = [
      await cutDown(LOG, { queryTimeoutMs, store }),
      await cutDown(LOG, { store }),
    ];
    const order = [];
    const runaway = read(query).finally(() => order.push("runaway"));
    await read({ lines: "1" }).finally(() => order.push("lines"));
    expect(await runaway).toEqual({ content: [text(expect.stringContaining(cause))], isError: true });
    expect([order, await patient.ask({ id, jq: "length" })]).toEqual([["lines", "runaway"], "3000"]);
  },
);

test("no query and no search is logged, and a query doesn't keep the process alive", async () => {
  const script = `
    import { budget } from "@toolpipe/budget"; import { pipeline } from "@toolpipe/core"; import { memoryStore } from "@toolpipe/store";
    const pipe = pipeline([budget({ maxTokens: 500, store: memoryStore() })], { onChange: ({ path }) => console.error(path.includes("secret") ? path : "") });
    const { id } = (await pipe.transform({ content: [{ type: "text", text: "a".repeat(90000) }] }))._meta["toolpipe/cut"];
    for (const query of [{ jq: '"secret" | debug | stderr' }, { jq: "secret(" }, { jq: '"secret" * 1e9' }, { grep: "secret(" }, { search: "secret".repeat(9000) }])
      console.log(!!(await pipe.run({ name: "read_result", arguments: { id, ...query } }, () => ({}))).isError);`;
  const { stdout, stderr } = await node("--input-type=module", "-e", script);
  expect([stdout, stderr.trim()]).toEqual(["false\ntrue\ntrue\ntrue\nfalse\n", ""]);
});

describe("grep", () => {
  test("numbers the matches and their context, and tells the total", async () => {
    const { ask } = await cutDown(LOG);
    const around = (n) =>
      [`${n - 1}- ${LINES[n - 2]}`, `${n}: ${LINES[n - 1]}`, `${n + 1}- ${LINES[n]}`].join("\n");
    expect(await ask({ grep: "(?i)error \\w+ loaf \\d+$", context: 1 })).toBe(
      `${[500, 1500, 2500].map(around).join("\n--\n")}\n[3 of 3000 lines match.]`,
    );
    expect(await ask({ grep: "loaf [23]$", context: "1" })).toBe(
      `1- ${LINES[0]}\n2: ${LINES[1]}\n3: ${LINES[2]}\n4- ${LINES[3]}\n[2 of 3000 lines match.]`,
    );
    expect(await ask({ grep: "ERROR", lines: "1000-2000" })).toMatch(
      /^1500: .*\n\[Lines 1000 to 2000 of 3000: 1 of 1001 lines match\.\]$/,
    );
    expect(await ask({ grep: "error" })).toMatch(/^\[0 of 3000 lines match\. Case counts/);
  });

  test("tells the total of too many matches in a short answer, which reads on", async () => {
    const { read, ask } = await cutDown(LOG);
    const { content, _meta } = await read({ grep: "INFO" });
    expect([content[0].text.length < 2000, content[1].text.split("\n")[1]]).toEqual([
      true,
      "[2997 of 3000 lines match.]",
    ]);
    expect(await ask({ id: _meta["toolpipe/cut"].id, lines: "-1" })).toContain(`3000: ${LINES[2999]}`);
  });

  test("shows a long line round its match, and says so", async () => {
    expect(await (await cutDown(JSON_TEXT)).ask({ grep: "shelf 2000 " })).toMatch(
      /^1: ….*"number":2000,.*…\n\[1 of 1 lines match\. Lines of over 1000/,
    );
  });
});

test.each([
  ["120-122", 120, 122],
  ["-2", 2999, 3000],
  ["7", 7, 7],
  [7, 7, 7],
  ["2999-", 2999, 3000],
  ["2999 - 9000", 2999, 3000],
])("lines %j are given as they are", async (lines, from, to) => {
  expect((await (await cutDown(LOG)).read({ lines })).content).toEqual([
    text(LINES.slice(from - 1, to).join("\r\n")),
    text(`[Lines ${from} to ${to} of 3000.]`),
  ]);
});

test("pages are parted by form feeds", async () => {
  const { ask, map } = await cutDown(
    `${times(300, (n) => `This is the page with the number ${n + 1}, of a long and dull report.\n`).join("\f")}\f`,
  );
  expect(map).toEqual([expect.stringContaining("It has 300 pages.")]);
  expect(await ask({ page: 200 })).toMatch(/^This .* 200, .*\n\n\[Page 200 of 300\.\]$/);
  expect(await ask({ grep: "number 77," })).toMatch(/^-- page 77\n77: /);
  expect(await ask({ page: 301 })).toContain("the result has 300 pages");
});

test("what a model in strict mode fills in for unused arguments is ignored", async () => {
  const { ask } = await cutDown(LOG);
  expect(await ask({ jq: "length", grep: "", search: null, lines: "", page: 0, offset: 0, context: 0 })).toBe(
    "3000",
  );
});

test.each([
  [{ jq: ".", grep: "a" }, "jq and grep can't be given together"],
  [{ jq: 1 }, "jq must be a string"],
  [{ jq: ".".repeat(10_001) }, "at most 10000 characters"],
  [{ jq: ".\0 | error" }, "NUL"],
  [{ jq: ".", offset: 5 }, "with the id in that answer's note"],
  [{ grep: "(" }, "Unterminated group"],
  [{ grep: "[[:digit:]]" }, "has no [:digit:]"],
  [{ grep: "a", context: -1 }, "context must be"],
  [{ lines: "9-3" }, "lines must be"],
  [{ lines: "0-3" }, "lines must be"],
  [{ lines: "3001" }, "the result has 3000 lines"],
  [{ page: 0 }, "page must be a whole number from 1"],
  [{ page: 2 }, "has no pages"],
])("%j is an error that says why", async (args, message) => {
  expect(await (await cutDown(LOG)).read(args)).toEqual({
    content: [text(expect.stringContaining(message))],
    isError: true,
  });
});

describe("search", () => {
  test.each([undefined, 2])(
    "shows a hit in its own record, with its path and the total (indent %s)",
    async (indent) => {
      const json = JSON.stringify({ items: ISSUES }, undefined, indent);
      const lines = (await (await cutDown(json)).ask({ search: '"P0"' })).split("\n");
      expect(lines[1]).toBe(
        `${json.indexOf('"p0"', json.indexOf('"p0"') + 1)}: .items[199].labels[1].name in ${JSON.stringify(ISSUES[199])}`,
      );
      expect([lines.length, lines.at(-1)]).toEqual([31, "[Matches, by offset. 30 in all. No more.]"]);
    },
  );

  test("says which a long record is", async () => {
    const rows = times(
      90,
      (n) =>
        `{"url":"${"u".repeat(400)}","body":"${"b".repeat(400)} mark-${n}-","id":${10n ** 19n + BigInt(n)}}`,
    );
    expect(await (await cutDown(rows.join("\n"))).ask({ search: "mark-70-" })).toMatch(
      /^\d+: \.\[70\]\.body = …b+ mark-70-" in \{"id":10000000000000000070,…\}\n/,
    );
  });

  test("shows a button under its own row, and nothing of the next", async () => {
    const snapshot = times(
      900,
      (n) => `  - row "Order ${n}":\n    - cell "${n}"\n    - cell:\n      - button "Cancel" [ref=e${n}]`,
    );
    expect(await (await cutDown(`- table:\n${snapshot.join("\n")}`)).ask({ search: "ref=e500]" })).toMatch(
      /^\d+: line 2005: - button "Cancel" \[ref=e500\] \(under - cell:\) \(under - row "Order 500":\)\n/,
    );
  });

  test("takes 40,000 characters, on text that repeats them", async () => {
    const { ask } = await cutDown(`${"a".repeat(400_000)}b${"a".repeat(50_000)}`);
    expect(await ask({ search: `${"A".repeat(20_000)}b${"a".repeat(20_000)}` })).toMatch(
      /^380000: .*\n.* 1 in all/,
    );
  });

  test("finds accents however they are stored, as do jq and grep", async () => {
    const { ask } = await cutDown(
      JSON.stringify(times(2000, (n) => ({ city: n === 9 ? "Zu\u0308rich ΟΔΟΣ" : "Bern" }))),
    );
    expect(await ask({ search: "zürich οδος" })).toContain(".[9].city");
    expect(await ask({ jq: 'map(select(.city | startswith("Zürich"))) | length' })).toBe("1");
    expect(await ask({ grep: "Zürich" })).toContain("[1 of 1 lines match");
  });
});

describe("an id", () => {
  test("of another server's is said to be that", async () => {
    const [ours, theirs] = [await cutDown(LOG), await cutDown(LOG)];
    const answer = await ours.ask({ id: theirs.id });
    expect([answer.includes("not one of this server's"), answer.includes("expired")]).toEqual([true, false]);
  });

  test("that has expired is said to have, also with another read_result further in", async () => {
    const inner = budget({ maxTokens: 1e6, store: memoryStore() });
    const { ask } = await cutDown(LOG, { store: memoryStore({ ttlMs: 1000 }), inner: [inner] });
    vi.setSystemTime(Date.now() + 1001);
    onTestFinished(() => vi.useRealTimers());
    expect(await ask({ jq: "." })).toContain("has expired");
  });
});

test("a second budget shortens the map, keeps the cursor in it, and passes queries on", async () => {
  const wide = times(200, (n) =>
    Object.fromEntries(times(60, (key) => [`field_${"abcdefghij"[key % 10].repeat(1 + key / 10)}`, n % 3])),
  );
  const stages = [700, 4000].map((maxTokens) => budget({ maxTokens, store: memoryStore() }));
  const json = JSON.stringify({ wide, next_cursor: "c2" });
  const { content, _meta } = await strict(stages).answer({ content: [text(json)] });
  const lines = content[1].text.split("\n");
  expect([lines.includes('.next_cursor = "c2"'), lines.at(-1), _meta["toolpipe/cut"].total]).toEqual([
    true,
    "The rest of this map is left out.",
    json.length,
  ]);
  expect(content.map((block) => block.text).join("").length).toBeLessThanOrEqual(2100);
  const call = { name: "read_result", arguments: { id: _meta["toolpipe/cut"].id, jq: ".wide | length" } };
  expect((await pipeline(stages).run(call, () => ({}), { tools: [] })).content).toEqual([text("200")]);
});
