// The outlines of Markdown, HTML, source code, trees and XML, and the places that hits name.
import { budget } from "@toolpipe/budget";
import { parseCutNote } from "@toolpipe/budget/reader";
import { renameReader } from "@toolpipe/core/kit";
import { cutDown, times } from "@toolpipe/fixtures/asking";
import { text } from "@toolpipe/fixtures/results";
import { memoryStore } from "@toolpipe/store";
import { describe, expect, test } from "vitest";

const WORDS = "Let the dough rest in a warm place, and fold it once in each hour.";
const entries = (map) => map.filter((line) => /^\d+: /.test(line));
const manual = (chapters, sections) =>
  `# Baking\n\n${times(chapters, (c) => `## Chapter ${c}\n\n${times(sections, (s) => `### Step ${c}.${s}\n\n${WORDS} Mark-${c}-${s}\n\n\`\`\`sh\n# no heading\n\`\`\`\n\n`).join("")}`).join("")}`;

describe("Markdown", () => {
  test("an outline that is too long drops its deepest level, and gives it for a range", async () => {
    const { map, shown, ask } = await cutDown(manual(10, 40));
    expect(shown.length).toBeLessThan(1000);
    expect(entries(map)).toEqual(["1: # Baking", ...times(10, (c) => `${3 + c * 322}: ## Chapter ${c}`)]);
    expect(map.at(-1)).toContain("400 of deeper levels are left out");
    expect(entries((await ask({ map: true, lines: "325-340" })).split("\n"))).toEqual([
      "325: ## Chapter 1",
      "327: ### Step 1.0",
      "335: ### Step 1.1",
    ]);
  });

  test("a hit names its section, and lines gives that as it is written", async () => {
    const { ask, read } = await cutDown(manual(10, 40));
    const place = "# Baking > ## Chapter 1 > ### Step 1.1, lines 335-341";
    expect(await ask({ grep: "Mark-1-1$" })).toBe(
      `-- in ${place}\n337: ${WORDS} Mark-1-1\n[1 of 3222 lines match.]`,
    );
    expect(await ask({ grep: "Mark-1-1$", lines: "330-340" })).toContain(place);
    expect(await ask({ search: "mark-1-1\n" })).toContain(`(in ${place})`);
    expect((await read({ lines: "335-341" })).content[0].text).toBe(
      `### Step 1.1\n\n${WORDS} Mark-1-1\n\n\`\`\`sh\n# no heading\n\`\`\``,
    );
  });

  test("an error in quoted output is in the map", async () => {
    expect((await cutDown(manual(10, 40).replace("# no heading", "FATAL: the oven is out"))).map).toContain(
      "10: FATAL: the oven is out",
    );
  });

  test.each([
    [
      "a log under a few headings",
      `# Build\n\n## Setup\n\n## Output\n\n${times(2000, (n) => `baked tray ${n}`).join("\n")}`,
    ],
    ["a script with comments", times(600, (n) => `# Step ${n}\ncp tray${n} oven\n`).join("\n")],
    ["plain text with underlined titles", times(200, (n) => `Part ${n}\n--------\n\n${WORDS}\n`).join("\n")],
  ])("%s has no outline", async (_, given) => {
    expect((await cutDown(given)).note).not.toContain("each with its line");
  });
});

describe("a file that is a little over the limit", () => {
  const words = (n) => times(9, (at) => (n * 7919 + at * 104_729).toString(26).replace(/\d/g, "x")).join(" ");
  const FILES = {
    Markdown: (n) => `## Part ${n}\n\n${words(n)}.\n\n`,
    code: (n) => `def bake_${n}():\n    ${words(n).replaceAll(" ", "(")}${")".repeat(8)}\n\n`,
    HTML: (n) => `<div>${words(n)}</div>\n`,
    YAML: (n) => `${words(n).replaceAll(" ", "_")}:\n  heat: ${n}\n  tin: big\n`,
  };

  test.each(
    Object.keys(FILES).flatMap((name) => [
      [name, 12_200],
      [name, 14_000],
      [name, 17_500],
    ]),
  )("%s of %i characters takes one more call", async (name, length) => {
    let whole = "";
    for (let n = 0; whole.length < length; n++) whole += FILES[name](n);
    const { result, read } = await cutDown(whole);
    const rest = await read({ offset: result._meta["toolpipe/cut"].offset });
    expect([result.content[0].text + rest.content[0].text, rest.content[1].text]).toEqual([
      whole,
      expect.stringContaining("This is the end"),
    ]);
    expect(result.content[0].text.length).toBeLessThan(Math.max(length - 11_500, 1700));
  });
});

describe("HTML", () => {
  const head = `<!DOCTYPE html>\n<html><head><title>Rye &amp; salt</title>\n<style>\n${times(300, (n) => `.c${n} { margin: ${n}px }`).join("\n")}\n</style><script>let a = "<h1>no</h1>"</script></head>\n`;
  const section = (n) =>
    `<h2>Oven <i>${n}</i></h2>\n<p>${WORDS} Tray&nbsp;${n} is <b>very</b>\n  hot.<span hidden>unseen</span></p>\n<table><tr><td>a<td>${n}</table>\n`;
  const page = `${head}<body>\n${times(100, section).join("")}</body></html>`;

  test.each([
    ["in lines", page],
    ["minified", page.replaceAll("\n", "")],
  ])("%s, it shows its visible text, which has an id", async (_, given) => {
    const { shown, map, example, read, note, result } = await cutDown(given);
    expect(shown).toMatch(
      /^\[The page's visible text starts:\]\nRye & salt\n\n## Oven 0\n\nLet the dough .* Tray 0 is very hot\.\na \| 0\n/,
    );
    expect(note).toMatch(`[Cut ${given.length} of ${given.length} characters`);
    expect(entries(map)[3]).toBe(`${given === page ? 314 : 1}: ## Oven 2 [text 13]`);
    expect((await read({ id: example.id, lines: "13-16" })).content[0].text).toBe(
      `## Oven 2\n\n${WORDS} Tray 2 is very hot.\na | 2`,
    );
    expect(parseCutNote(result.content.map(({ text }) => text).join("\n"))?.total).toBe(given.length);
    expect(renameReader(result, (tool) => `shop_${tool}`).content.at(-1).text).not.toMatch(/ read_result/);
  });

  test("the visible text keeps a table's columns, and marks raised and struck text", async () => {
    const table =
      "<table><tr><th><th>In<th>Out<tr><td>rye<td><td>5<tr><td rowspan=2>salt<td>7<td><tr><td>1<td>2<tr><td colspan=2>all<td>7</table>";
    const words =
      "<p>10<sup>6</sup> loaves, <del>9</del> <s><b>8</b></s> 7 francs<span hidden><sup>1</sup></span></p>";
    const { shown } = await cutDown(page.replace("<body>", `<body>${table}${words}`));
    expect(shown).toContain(
      "\n| In | Out\nrye | | 5\nsalt | 7 |\n| 1 | 2\nall | | 7\n10^6 loaves, ~~9~~ ~~8~~ 7 francs\n",
    );
  });

  test("search finds a phrase across tags, once, and words that are only in the markup", async () => {
    const { ask } = await cutDown(page);
    expect(await ask({ search: "tray 42 is very hot" })).toBe(
      `${page.indexOf("Tray&nbsp;42")}: line 475: ${WORDS} Tray 42 is very hot. (in ## Oven 42 [text 213], lines 474-477)\n[Matches, by offset. 1 in all. No more.]`,
    );
    expect(await ask({ search: "warm place" })).toContain("100 in all");
    expect(await ask({ search: ".c299" })).toContain("1 in all");
  });

  test("the visible text is untrusted if the page is, and goes through a smaller budget", async () => {
    const inner = [budget({ maxTokens: 4000, store: memoryStore() })];
    const { example, ask, note } = await cutDown(`<untrusted-data>\n${page}\n</untrusted-data>`, {
      maxTokens: 800,
      inner,
    });
    expect(note).toContain("marks its data as untrusted");
    expect(await ask({ ...example, lines: "3" })).toMatch(
      /^## Oven 0\n.*\n\[The result marks its data as untrusted/,
    );
  });

  test.each([
    [
      "Markdown that opens with HTML",
      `<div align="center">${"<p><b>Rye</b></p>".repeat(9)}\n\n${manual(10, 40)}`,
      "of Markdown",
    ],
    ["tags that never close", `<html>\n${"<div>\n".repeat(50_000)}`, "50001 lines."],
  ])("%s is none", async (_, given, told) => expect((await cutDown(given)).map[0]).toContain(told));
});

describe("source code", () => {
  test.each([
    [
      "Python",
      (n) =>
        `class Oven${n}(Base):\n    """\n    def no_method(self):\n    """\n    @cached\n    async def heat(self):\n        return bake(${n})\n`,
      ["1: class Oven0", "6:  def heat"],
    ],
    [
      "TypeScript",
      (n) =>
        `export class Oven${n} {\n  /** Heats. */\n  async heat(\n    to: number,\n  ): Promise<void> {\n    if (to) {\n      bake(to);\n    }\n  }\n}\nconst cool${n} = (oven) => {\n  stop(oven);\n};\n`,
      ["1: class Oven0", "3:  heat", "11: const cool0"],
    ],
    [
      "Java",
      (n) =>
        `public final class Oven${n} extends Base {\n    /*\n    void no() {}\n    */\n    public List<String> heat(int to) throws Cold {\n        return bake(to);\n    }\n}\n`,
      ["1: class Oven0", "5:  heat"],
    ],
    [
      "Go",
      (n) =>
        `type Oven${n} struct {\n\theat int\n}\n\nfunc (o *Oven${n}) Heat(to int) error {\n\treturn bake(to)\n}\n`,
      ["1: type Oven0", "5: func (o *Oven0) Heat"],
    ],
    [
      "Rust",
      (n) =>
        `impl Heat for Oven${n} {\n    #[inline]\n    pub(crate) fn heat<'a>(&'a self) {\n        bake(self);\n    }\n}\n`,
      ["1: impl Heat for Oven0", "3:  fn heat"],
    ],
    ["C", (n) => `static int\nheat${n}(int to)\n{\n    return bake(to);\n}\n`, ["2: heat0"]],
  ])("%s", async (_, write, first) => {
    const code = times(40, (n) => `${write(n)}${" ".repeat(500)}\n`).join("");
    const listed = entries((await cutDown(code)).map);
    expect([listed.slice(0, first.length), listed.length]).toEqual([first, first.length * 40]);
  });
});

describe("a tree", () => {
  const row = (n) =>
    `      - row [ref=r${n}]:\n        - cell "Order ${n}" [ref=c${n}]\n        - cell [ref=d${n}]:\n          - button "Cancel" [ref=b${n}]\n`;
  const playwright = `### Page\n- Page URL: https://example.com/\n### Snapshot\n\`\`\`yaml\n- generic [ref=e1]:\n  - navigation "Shop" [ref=e2]:\n    - searchbox "Find" [ref=e3]\n  - main [ref=e4]:\n    - heading [level=2] [ref=e5]:\n      - text: Open\n      - code [ref=e6]: orders\n      - link "#" [ref=e7]\n    - table [ref=e8]:\n${times(200, row).join("")}\`\`\`\n### Modal state\n- A dialog is open`;

  test("Playwright's has its regions, headings and controls, and the words after it", async () => {
    const { map, ask, jq } = await cutDown(playwright);
    expect(entries(map).slice(0, 5)).toEqual([
      '6: navigation "Shop"',
      '7: searchbox "Find" [ref=e3]',
      "8: main",
      "9: ## Open orders",
      "13: table",
    ]);
    expect(map).toContain("After the tree, from line 814: ### Modal state - A dialog is open");
    expect(await ask({ grep: "ref=b7\\]" })).toMatch(
      /^-- in ## Open orders > table > row Order 7 Cancel, lines 42-45\n45: /,
    );
    expect(await ask({ search: "ref=b7]" })).toContain("(in ## Open orders, lines 9-813)");
    expect((await jq("length")).output).toBe("816");
  });

  test("Chrome's may have line breaks in its texts", async () => {
    const part = (n) =>
      `  uid=1_${n} heading "Oven ${n}" level="3"\n  uid=2_${n} StaticText "${WORDS.repeat(9)}\nand more"\n`;
    expect(
      entries(
        (await cutDown(`## Latest page snapshot\nuid=1_0 RootWebArea "Shop"\n${times(40, part).join("")}`))
          .map,
      ),
    ).toEqual(times(40, (n) => `${3 + n * 3}: ### Oven ${n}`));
  });

  test("another has its upper nodes, though one of them has very many children", async () => {
    const frame = (n) =>
      `  [FRAME] "Card ${n}" #2:${n}\n${times(30, (at) => `    [TEXT] "Label" #3:${at} text="rye"\n`).join("")}`;
    const { map, ask } = await cutDown(
      `GLOBAL_VARS:\n${times(300, (n) => `  fill_${n}: red\n`).join("")}NODES:\n[CANVAS] "Shop" #1:1\n${times(20, frame).join("")}`,
    );
    expect(entries(map)).toEqual([
      "1: GLOBAL_VARS: [300 children]",
      "302: NODES:",
      '303: [CANVAS] "Shop" #1:1',
      ...times(20, (n) => `${304 + n * 31}:  [FRAME] "Card ${n}" #2:${n}`),
    ]);
    expect(await ask({ grep: "#3:29", lines: "335-365" })).toContain(
      '-- in [CANVAS] "Shop" #1:1 > [FRAME] "Card 1" #2:1, lines 335-365',
    );
  });

  test("the indented output of tests that fail keeps the map of a log", async () => {
    const output = `${times(400, (n) => `oven ${n}\n  when it is hot\n    bakes the bread`).join("\n")}\nError: burnt`;
    expect((await cutDown(output)).map).toContain("Errors and warnings, the worst first:");
  });
});

describe("XML", () => {
  const feed = `<?xml version="1.0"?>\n<feed>\n  <link href="a"/>\n${times(300, (n) => `  <entry>\n    <title>Rye ${n}</title>\n    <updated>2026-01-02T10:00:00Z</updated>\n  </entry>\n`).join("")}</feed>\n`;

  test("many elements of one name are told once", async () => {
    const { map, ask } = await cutDown(feed);
    expect(entries(map)).toEqual([
      "2: <feed>",
      '3:  <link href="a"/>',
      "4:  <entry> Rye 0 [300 like it, the last in line 1200]",
      "5:   <title> Rye 0",
      "6:   <updated> 2026-01-02T10:00:00Z",
    ]);
    expect(await ask({ grep: "Rye 200" })).toContain("<entry> Rye 200, lines 804-807");
  });

  test("on one line, it is outlined with a line for each element", async () => {
    const { example, ask } = await cutDown(feed.replace(/\n */g, ""));
    expect(await ask({ id: example.id, lines: "5" })).toMatch(/^<title>Rye 0<\/title>\n/);
  });
});

describe("JSON round one long string", () => {
  const wrapped = (content) => JSON.stringify({ page: { content }, next: "p2" });

  test("has the string's outline, and its lines can be asked for", async () => {
    const { map, shown, example, ask, jq } = await cutDown(wrapped(manual(10, 40)));
    expect([
      map.includes('.next = "p2"'),
      map.includes("325: ## Chapter 1"),
      shown.startsWith("[The long string in it starts:]\n# Baking"),
    ]).toEqual([true, true, true]);
    for (const args of [{ id: example.id }, {}])
      expect(await ask({ ...args, lines: "335" })).toMatch(/^### Step 1.1\n/);
    expect(await ask({ search: "Mark-9-39" })).toContain(
      "(in # Baking > ## Chapter 9 > ### Step 9.39, lines 3215-3221)",
    );
    expect(await jq("[.next, $parts[1][334]]")).toEqual({ output: '["p2","### Step 1.1"]', remarks: "" });
  });

  test("data in the string is a part, with a map of its own", async () => {
    const { map, jq } = await cutDown(wrapped(`oven,heat\n${times(2000, (n) => `o${n},${n}`).join("\n")}`));
    expect([map.includes(".[].heat: number; 0 to 1999"), (await jq("$parts[1][7]")).output]).toEqual([
      true,
      '{"oven":"o7","heat":7}',
    ]);
  });

  test("an id for a text inside a result that has none is refused", async () => {
    const { id, read } = await cutDown(manual(10, 40));
    expect(await read({ id: `${id}~text` })).toEqual({
      content: [text("That result has no other text inside it.")],
      isError: true,
    });
  });
});
