// YAML, Python's values, aligned tables, labelled records and diffs, as jq is given them.
import { cutDown, times } from "@toolpipe/fixtures/asking";
import { text } from "@toolpipe/fixtures/results";
import { describe, expect, test } from "vitest";

const cut = (given) => cutDown(given, { maxTokens: 700 });
const dot = async (given, program = ".") =>
  JSON.parse((await (await cutDown(given, { maxTokens: 700 })).jq(program)).output);
const expectLines = async (given) => expect(await dot(given, ".[1]")).toBe(given.split("\n")[1]);
const blocks = (texts) => ({ content: texts.map((each) => text(each)) });

describe("YAML", () => {
  const pod = (n) => `kind: Pod\nmetadata:\n  name: oven-${n}\nspec:\n  ports: [80, ${n}]\n`;
  const pods = times(100, pod);

  test.each([
    ["parted by ---", pods.join("---\n")],
    ["in a fence, between words", `Found these:\n\`\`\`yaml\n${pods.join("---\n")}\`\`\`\nThat is all.`],
    ["with a byte order mark and Windows line ends", `\ufeff${pods.join("---\n").replaceAll("\n", "\r\n")}`],
    ["a block for each", blocks(pods)],
  ])("many documents are an array: %s", async (_, given) => {
    expect(await dot(given, "[length, .[7]]")).toEqual([
      100,
      { kind: "Pod", metadata: { name: "oven-7" }, spec: { ports: [80, 7] } },
    ]);
  });

  test("a value is converted only if nothing is lost", async () => {
    const values =
      "id: 12345678901234567891\nmode: 0644\nphone: +4131\non: no\nday: 2026-01-02\nhex: 0x1F\nnone: ~\n7: !!str 8\n__proto__: 1";
    const { jq } = await cut([...pods, values].join("---\n"));
    expect((await jq(".[-1]")).output).toBe(
      '{"id":12345678901234567891,"mode":"0644","phone":"+4131","on":"no","day":"2026-01-02","hex":31,"none":null,"7":"8","__proto__":1}',
    );
  });

  test("aliases and merges are written out, and tags and comments are remarked on", async () => {
    const last =
      "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc:\n  x: 3\n  <<: [*a, *b]\nd: !Ref oven\ne: Order #12\n";
    const { output, remarks } = await (await cut([...pods, last].join("---\n"))).jq(".[-1] | [.c, .d, .e]");
    expect(JSON.parse(output)).toEqual([{ x: 3, y: 1, z: 2 }, "oven", "Order"]);
    expect(remarks).toMatch(/with a tag.*"d: !Ref oven"[\s\S]*with a comment.*"e: Order #12"/);
  });

  test("aliases that multiply are not followed", async () => {
    const bomb = `a0: &a0 [rye, rye]\n${times(60, (n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`).join(", ")}]`).join("\n")}`;
    const { jq } = await cut(bomb);
    expect(await jq("length")).toEqual({
      output: "61",
      remarks: expect.stringContaining("its aliases would make it over 1000000"),
    });
  });

  test("a long document is whole, though its strings look like its items", async () => {
    const note = times(4000, (n) => `- key: ${n}`).join("\n");
    const item = (n) =>
      `  - id: ${n}\n    tags:\n    - *rye\n${n % 900 ? "" : `    note: |-\n${note.replace(/^/gm, "      ")}\n    quoted: "a\n${note.replace(/^/gm, "      ")}"\n`}`;
    const given = `flour: &rye rye\nlist:\n  items:\n${times(3000, item).join("")}  count: 3000\nend: true\n`;
    const program =
      "[keys_unsorted, (.list | .count, (.items | map(.id) == [range(3000)], (map(.tags) | unique), (.[2700] | (.note, .quoted) | length)))]";
    expect(await dot(given, program)).toEqual([
      ["flour", "list", "end"],
      3000,
      true,
      [["rye"]],
      note.length,
      note.length + 2,
    ]);
  });

  test.each([
    ["a line that doesn't parse", pods.with(50, "kind: Pod\n  a: b: c\n").join("---\n")],
    ["a key that comes twice", pods.with(50, `${pod(1)}kind: Job\n`).join("---\n")],
    ["a log with a colon in each line", times(300, (n) => `test_${n}: passed`).join("\n")],
    ["a changelog", times(200, (n) => `- fix: oven ${n}\n- feat: tray ${n}`).join("\n")],
    ["Python's data classes", times(100, (n) => `class Oven${n}:\n    heat: int\n    name: str`).join("\n")],
  ])("%s stays lines", (_, given) => expectLines(given));
});

describe("Python's values", () => {
  const rows = times(100, (n) => `{'id': ${n}, 'paid': ${n % 10 ? "True" : "False"}, 'note': None}`);

  test.each([
    ["a list", `[${rows.join(", ")}]`],
    ["a list after a label", `Rows: [${rows.join(", ")}]`],
    ["pprint's list", `Results:\n[${rows.join(",\n ")}]\n`],
    ["a line for each row", rows.join("\n")],
    ["a block for each row", blocks(rows)],
  ])("%s", async (_, given) => {
    expect(await dot(given, "[length, .[10]]")).toEqual([100, { id: 10, paid: false, note: null }]);
  });

  test.each([
    [String.raw`"it's \"so\"\n\x00\u00fc\U0001f35e\\n True"`, JSON.stringify('it\'s "so"\n\0ü🍞\\n True')],
    ["(1, ('a',), (), {2}, 123456789012345678901, 1e-07)", '[1,["a"],[],[2],123456789012345678901,1E-7]'],
    ["{1: Decimal('10.50'), (1, 2): UUID('ab'), None: nan}", '{"1":10.50,"[1,2]":"ab","null":null}'],
    ["datetime.date(2026, 1, 2)", '"2026-01-02"'],
    [
      "datetime.datetime(2026, 1, 2, 3, 4, 0, 50, tzinfo=datetime.timezone.utc)",
      '"2026-01-02T03:04:00.000050+00:00"',
    ],
    [
      "datetime.datetime(2026, 1, 2, 3, 4, tzinfo=datetime.timezone(datetime.timedelta(days=-1, seconds=73800)))",
      '"2026-01-02T03:04:00-03:30"',
    ],
    ["datetime.timedelta(seconds=5)", '"datetime.timedelta(seconds=5)"'],
    [
      "Row(name='rye', state=<State.OPEN: 1>, raw=b'\\x01')",
      String.raw`{"name":"rye","state":"<State.OPEN: 1>","raw":"b'\\x01'"}`,
    ],
  ])("%s", async (written, json) => {
    expect((await (await cut(`[${rows.join(", ")}, ${written}]`)).jq(".[-1]")).output).toBe(json);
  });

  test.each([
    ["cut off", `[${rows.join(",\n")}`],
    ["with a name in it", `[${rows.with(50, "oven").join(",\n")}]`],
    ["with keys that would become one", `[${rows.with(50, "{1: 'a', '1': 'b'}").join(",\n")}]`],
    ["nested without end", `[${rows.join(",\n")},${"(".repeat(1e5)}${")".repeat(1e5)}]`],
  ])("a list that is %s stays lines", (_, given) => expectLines(given));
});

describe("a table aligned by spaces", () => {
  const table = (rows, widths, gap = "   ") =>
    rows
      .map((cells) =>
        cells
          .map((cell, at) =>
            widths[at] < 0
              ? String(cell).padStart(-widths[at])
              : cell + " ".repeat(widths[at] - [...String(cell)].length),
          )
          .join(gap)
          .trimEnd(),
      )
      .join("\n");
  const pods = table(
    [
      ["NAME", "RESTARTS", "LABELS", "NOMINATED NODE", "READINESS GATES"],
      ...times(100, (n) => [
        `oven-${n}${n === 3 ? "🍞" : ""}`,
        n % 2 ? "0" : "2 (3m ago)",
        n === 4 ? "" : "a=b,c=d",
        "<none>",
        "<none>",
      ]),
    ],
    [10, 10, 8, 14, 15],
  );

  test("names and cells may have spaces and commas, and a cell may be empty", async () => {
    const rest = { "NOMINATED NODE": "<none>", "READINESS GATES": "<none>" };
    expect(await dot(pods, ".[3:5]")).toEqual([
      { NAME: "oven-3🍞", RESTARTS: "0", LABELS: "a=b,c=d", ...rest },
      { NAME: "oven-4", RESTARTS: "2 (3m ago)", LABELS: null, ...rest },
    ]);
  });

  test("columns may be flush right, and one space apart", async () => {
    const rows = [
      ["USER", "PID", "%CPU", "%MEM", "TIME", "COMMAND"],
      ...times(100, (n) => ["baker", n * 101, "10.5", "12.5", "0:01", `bake  --tray ${n}`]),
    ];
    expect(await dot(table(rows, [8, -5, -4, -4, -6, 40], " "), ".[2]")).toEqual({
      USER: "baker",
      PID: 202,
      "%CPU": 10.5,
      "%MEM": 12.5,
      TIME: "0:01",
      COMMAND: "bake  --tray 2",
    });
  });

  test("each of several tables is a part, and words after them are remarked on", async () => {
    const { output, remarks } = await (await cut(`${pods}\n\nNAME   PORT\nweb    80\n\n(101 rows)`)).jq(
      "$parts | map(length)",
    );
    expect([output, remarks]).toEqual([
      "[100,1]",
      expect.stringContaining('What follows the data is not in . : "(101 rows)"'),
    ]);
  });

  test.each([
    [
      "a table with a sentence among its rows",
      pods.split("\n").with(50, "The connection to the server was lost, and is tried again").join("\n"),
    ],
    ["a table with a shifted row", pods.replace("oven-50 ", "oven-50   ")],
    [
      "a log in columns",
      times(200, (n) => `${n % 3 ? "INFO " : "DEBUG"}  oven-${n % 9}  baked tray ${n}`).join("\n"),
    ],
    ["a log with times", times(200, (n) => `10:00:${10 + (n % 50)}  oven   baked tray ${n}`).join("\n")],
    ["constants", times(200, (n) => `#define TRAY_${100 + n}   ${n}`).join("\n")],
  ])("%s stays lines", (_, given) => expectLines(given));
});

describe("records of labelled lines", () => {
  const mail = (n) =>
    `ID: ${n}\nSubject: Re: Order #${n}\nDate: 2026-01-02 10:00:00${n % 2 ? "\nSize: 1.5" : ""}`;
  const mails = times(100, mail);

  test.each([
    ["blank lines", mails.join("\n\n")],
    ["nothing", mails.join("\n")],
    ["ruled lines, after a preamble", `Query: rye\nTotal: 100\n\n${mails.join("\n\n----------\n\n")}`],
    ["blocks", blocks(["Found 100 mails.", ...mails])],
    ["blank lines, with bold labels in a list", mails.join("\n\n").replace(/^(\w+):/gm, "- **$1:**")],
  ])("may be parted by %s", async (_, given) => {
    expect(await dot(given, "[length, .[2], .[3].Size]")).toEqual([
      100,
      { ID: 2, Subject: "Re: Order #2", Date: "2026-01-02 10:00:00", Size: null },
      1.5,
    ]);
  });

  test("a page's text may go on for lines, and may have labels of its own", async () => {
    const words = (n) => `Rye needs time.\n\n${n === 7 ? "Note: it sticks.\n" : ""}So wait.`;
    const hits = times(
      40,
      (n) => `Title: Rye ${n}\nURL: https://example.com/${n}\nText: ${words(n)}\nScore: ${n}`,
    );
    expect(await dot(hits.join("\n\n---\n\n"), ".[7]")).toEqual({
      Title: "Rye 7",
      URL: "https://example.com/7",
      Text: words(7),
      Score: 7,
    });
  });

  test.each([
    ["records with a stray line", mails.with(50, `${mail(1)}\nand then some words`).join("\n\n")],
    ["records with a label twice", mails.with(50, `${mail(1)}\nSubject: more`).join("\n\n")],
    ["a talk", times(100, (n) => `Baker: Is tray ${n} done?\n\nOven: Not yet.`).join("\n\n")],
    ["a log", times(200, (n) => `INFO: tray ${n}\nDEBUG: hot`).join("\n")],
  ])("%s stay lines", (_, given) => expectLines(given));
});

describe("a diff", () => {
  const file = (n) =>
    `diff --git a/src/${n}.sql b/src/${n}.sql\nindex 1..2 100644\n--- a/src/${n}.sql\n+++ b/src/${n}.sql\n@@ -1,3 +1,4 @@\n rye\n--- a comment\n+++ salt\n+yeast\n oven\n`;
  const files = times(30, file).join("");

  test("is its files with their counts, and the map has their lines", async () => {
    const odd = [
      'diff --git "a/br\\303\\266t.txt" "b/br\\303\\266t.txt"\ndeleted file mode 100644\n--- "a/br\\303\\266t.txt"\n+++ /dev/null\n@@ -1 +0,0 @@\n-\fgone\n\\ No newline at end of file',
      "diff --git a/old name b/new name\nsimilarity index 100%\nrename from old name\nrename to new name",
      "diff --git a/logo.png b/logo.png\nBinary files a/logo.png and b/logo.png differ",
    ];
    const { jq, map, ask } = await cutDown(`commit 1234567\n\n    Bake\n\n${files}${odd.join("\n")}\n`, {
      maxTokens: 1400,
    });
    expect(JSON.parse((await jq(".[29:]")).output)).toEqual([
      { path: "src/29.sql", added: 2, removed: 1 },
      { path: "bröt.txt", added: 0, removed: 1 },
      { path: "new name", added: 0, removed: 0 },
      { path: "logo.png", added: 0, removed: 0 },
    ]);
    expect(map).toContain("15: src/1.sql +2 -1");
    expect(await ask({ grep: "gone" })).toContain("bröt.txt");
  });

  test("one with no line feeds is one line, and not one file", async () => {
    expect(await dot(files.replaceAll("\n", "\r"), "map(type)")).toEqual(["string"]);
  });

  test("hunks that miscount their lines are counted as they stand, with a remark", async () => {
    expect(await (await cut(files.replaceAll("-1,3", "-1,2"))).jq("map(.added) | add")).toEqual({
      output: "60",
      remarks: expect.stringContaining("as many lines as they say"),
    });
  });

  test.each([
    ["is cut off", files.slice(0, -13)],
    ["has words among its lines", files.replace("diff --git a/src/9.", "And then:\n$&")],
  ])("one that %s stays lines", (_, given) => expectLines(given));
});

describe("a tree in JSON", () => {
  const folder = (name, depth) => ({
    name,
    size: 1,
    ...(depth > 0 && { children: times(3, (n) => folder(`${name}${n}`, depth - 1)) }),
  });
  const thread = (depth) => ({
    data: { body: "rye", ...(depth > 0 && { replies: { list: times(3, () => thread(depth - 1)) } }) },
  });
  const binary = (depth) =>
    depth > 0 ? { key: depth, left: binary(depth - 1), right: binary(depth - 1) } : null;

  test.each([
    [
      times(2, (n) => folder(`top${n}`, 4)),
      242,
      /5 levels, 2 at the top; \.children\[\] repeats\. At the top, \.name is "top0", "top1"/,
    ],
    [{ document: folder("a", 5) }, 363, /\.document\.children\[\]: a tree of 363 nodes/],
    [times(2, () => thread(4)), 242, /\.data\.replies\.list\[\] repeats/],
    [times(2, () => binary(7)), 254, /\.left and \.right repeats/],
  ])("is described once, by a path that finds all its nodes: %#", async (value, count, told) => {
    const { note, jq, example, read } = await cutDown(JSON.stringify(value), { maxTokens: 1000 });
    expect(note).toMatch(told);
    const [path] = /^\(.*? \| recurse\(.*?\)\)/m.exec(note);
    expect([
      (await jq(`[${path}] | length`)).output,
      note.length < 1200,
      (await read(example)).isError,
    ]).toEqual([String(count), true, undefined]);
  });
});
