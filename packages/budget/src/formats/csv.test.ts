import { cutDown, times } from "@toolpipe/fixtures/asking";
import { expect, test } from "vitest";

const ROWS = times(600, (n) => ({
  name: n % 5 ? `Loaf ${n}` : `Müller, "Ann"\n${n}`,
  city: ["Zürich", "Köln", "Paris"][n % 3],
  price: 1200.25 + n,
  fresh: n % 2 === 0,
  zip: `0${1000 + n}`,
}));
const NAMES = Object.keys(ROWS[0]);

function csv({
  separator = ",",
  end = "\n",
  cell = (value) => value,
  quotesAll = false,
  rows = ROWS.map(Object.values),
  names = NAMES,
} = {}) {
  const quoted = (text) =>
    quotesAll || /["\n]/.test(text) || text.includes(separator.trim() || "\t")
      ? `"${text.replaceAll('"', '""')}"`
      : text;
  return [names, ...rows.map((row) => row.map(cell))]
    .map((row) => row.map((value) => quoted(String(value))).join(separator) + end)
    .join("");
}

const numbers = (write) => (value) => (typeof value === "number" ? write(value) : value);

test("the map has each column, and the start ends on a row", async () => {
  const { map, shown } = await cutDown(csv());
  expect(map.slice(2)).toEqual([
    ".: array of 600",
    '.[].name: string; as "Müller, \\"Ann\\"\\n0"',
    '.[].city: string; "Zürich" (200), "Köln" (200), "Paris" (200)',
    ".[].price: number; 1200.25 to 1799.25",
    ".[].fresh: boolean; true (300), false (300)",
    '.[].zip: string; as "01000"',
  ]);
  expect(shown).toMatch(/,0\d{4}\n$/);
});

test.each([
  ["commas", csv()],
  ["semicolons", csv({ separator: ";" })],
  ["tabs", csv({ separator: "\t" })],
  ["bars", csv({ separator: "|" })],
  ["a space after each comma", csv({ separator: ", " })],
  ["every cell in quotes", csv({ quotesAll: true })],
  ["Windows line ends and a byte order mark", `\ufeff${csv({ end: "\r\n" })}`],
  ["old Mac line ends", csv({ end: "\r" })],
  ["a separator at the end of each row", csv({ end: ",\n" })],
  ["empty rows", `${csv({ end: "\n \n" })},,,,\n`],
  [
    "a title, a row of groups and export details",
    `# Exported, today\nStock report,,,,\n,,,,\nWho,,What,,\n${csv()}`,
  ],
  ["a line for Excel", `sep=;\n${csv({ separator: ";" })}`],
  ["a fence and closing words", `Here:\n\`\`\`csv\n${csv()}\`\`\`\n(600 rows)`],
  ["a row of units and one of totals", `${csv().replace("\n", "\n,,EUR,,\n")}Total,,899850,,\n`],
  [
    "booleans in capitals",
    csv({ cell: (value) => (typeof value === "boolean" ? String(value).toUpperCase() : value) }),
  ],
  ["thousands commas", csv({ cell: numbers((value) => value.toLocaleString("en")) })],
  [
    "decimal commas and thousands points",
    csv({ separator: ";", cell: numbers((value) => value.toLocaleString("de")) }),
  ],
  ["exponents", csv({ cell: numbers((value) => value.toExponential().toUpperCase()) })],
])("a table with %s has the same rows", async (_, text) => {
  const { jq } = await cutDown(text);
  expect(JSON.parse((await jq("[length, .[:7], .[-1]]")).output)).toEqual([
    600,
    ROWS.slice(0, 7),
    ROWS.at(-1),
  ]);
});

const withPrices = (price, options) =>
  csv({ names: ["id", "price"], rows: times(2000, (n) => [`loaf-${n}`, price(n)]), ...options });

test.each([
  [
    "a word among numbers",
    withPrices((n) => (n === 9 ? "n/a" : n)),
    '.[].price has 1 cells that are no number and stay strings, such as "n/a"',
  ],
  [
    "a comma that may be either",
    withPrices((n) => `1,${100 + (n % 900)}`),
    'the comma in "1,100" may part decimals or thousands',
  ],
  [
    "a point that may be either",
    withPrices((n) => `1.${100 + (n % 900)}`, { separator: ";" }),
    "read as decimal points but may part thousands",
  ],
  ["units", withPrices((n) => `$${n}`), 'its numbers have a unit or another mark, such as "$0"'],
  [
    "dates that don't sort",
    withPrices((n) => `${1 + (n % 12)}/02/2026`),
    "don't compare in the order of time",
  ],
  [
    "a row of totals",
    `${withPrices((n) => n)}Total,9\n`,
    'The last row is taken for totals, and is not in . : "Total 9"',
  ],
  [
    "a row with a cell too many",
    withPrices((n) => n).replace("loaf-900,", "loaf,900,"),
    "more or fewer than 2 cells, and may be shifted in . : 1; the first is line 902",
  ],
  [
    "a quote that is never closed",
    withPrices((n) => n).replace("loaf-900", '"loaf-900'),
    "a quote that has no partner, whose quotes are kept as characters in . : 1; the first is line 902",
  ],
  ["a version", withPrices((n) => ["3.9", "3.10"][n % 2]), '"3.10" beside "3.9" may be a version'],
  ["one number in two spellings", withPrices((n) => ["1", "1.0"][n % 2]), 'both "1" and "1.0"'],
  ["spaces in some cells", withPrices((n) => (n % 9 ? "rye" : " rye")), "with spaces round them"],
  ["a mean", withPrices((n) => (n === 1999 ? 1.5 : 1 + (n % 2))), "The last row may be totals"],
  [
    "totals of more rows than it has",
    withPrices((n) => (n === 1999 ? 9e6 : n)),
    "The last row may be totals",
  ],
  [
    "totals in its first row",
    withPrices((n) => (n === 0 ? 3998 : 2)),
    'may be totals: 1; the first is .[0], "loaf-0 3998"',
  ],
  ["subtotals", withPrices((n) => (n % 10 === 9 ? 45 : 5)), "may be totals: 200; the first is .[9]"],
  ["units with a digit", withPrices((n) => (n === 0 ? "1000 t" : n)), "The first row may be units"],
  ["units beside a label", withPrices((n) => (n === 0 ? "m²/h" : n)), "The first row may be units"],
  [
    "a header that comes again",
    withPrices((n) => n).replace("loaf-900,", "id,price\nloaf-900,"),
    "repeat the header",
  ],
  ["an empty row", withPrices((n) => n).replace("loaf-900,", ",\nloaf-900,"), "nothing but empty cells"],
  ["words after it", `${withPrices((n) => n)}(cut at 2000 rows)`, 'not in . : "(cut at 2000 rows)"'],
  [
    "a header that may be a row",
    withPrices((n) => ["rye", "spelt"][n % 2]),
    "Line 1 is taken for the header",
  ],
])("the map and an answer name %s", async (_, text, remark) => {
  const { note, jq } = await cutDown(text);
  expect(note).toContain(remark);
  expect(await jq("map(.price) | length")).toEqual({
    output: "2000",
    remarks: expect.stringContaining(remark),
  });
});

test("a remark on a column comes only with answers that may have read it", async () => {
  const { jq } = await cutDown(withPrices((n) => `$${n}`));
  const programs = ["length", ".[0].id", ".[0]", '.[0]["price"]', "[.[][]] | max"];
  const answers = await Promise.all(programs.map((program) => jq(program)));
  expect(answers.map(({ remarks }) => remarks !== "")).toEqual([false, false, true, true, true]);
});

test.each(["Summe", "合計", "", "Total (2000 rows)"])(
  "a last row that adds up is left out, with the label %j",
  async (label) => {
    const { jq } = await cutDown(`${withPrices(() => 10)}${label},"20,000"`);
    expect(await jq("map(.price) | add")).toEqual({
      output: "20000",
      remarks: expect.stringContaining("taken for totals"),
    });
  },
);

test("an empty row between a title and the header is not taken for the header", async () => {
  const { output, remarks } = await (await cutDown(`Report,\n,\n${withPrices((n) => n)}`)).jq("length");
  expect([output, remarks.includes("repeat the header")]).toEqual(["2000", false]);
});

test("two stray quotes that swallow rows are told of", async () => {
  const rows = times(1500, (n) => `${{ 700: '"Big pipe', 900: 'pipe 5"' }[n] ?? "pipe"}\t${n}`);
  expect((await (await cutDown(`item\tn\n${rows.join("\n")}`)).jq("length")).remarks).toMatch(
    /spans lines.*line 702/,
  );
});

test("one stray quote costs no other row its quotes", async () => {
  const { jq } = await cutDown(csv().replace("Loaf 1,", '"Loaf" 1,'));
  expect(JSON.parse((await jq("[length, .[1].name, .[-5]]")).output)).toEqual([600, '"Loaf" 1', ROWS.at(-5)]);
});

test.each([
  [
    "signs",
    `first test,second test\n${times(3000, (n) => (n % 3 ? "unclear,+" : n % 2 ? "+,-" : "---,---"))
      .reverse()
      .join("\n")}`,
  ],
  ["few cells at its top", `1,x,,,\n2,y,,,\n${times(2998, (n) => `${n + 3},w,2,3,4`).join("\n")}`],
  [
    "ruled lines, as MySQL draws them",
    `+----+---+\n| id | n |\n+----+---+\n${times(3000, (n) => `| a${n} | 1 |\n`).join("")}+----+---+`,
  ],
  [
    "a block for each row",
    { content: ["id,n", ...times(3000, (n) => `a${n},1`)].map((text) => ({ type: "text", text })) },
  ],
])("a table with %s has all its rows", async (_, given) => {
  expect((await (await cutDown(given)).jq("[length, (.[0] | type)]")).output).toBe('[3000,"object"]');
});

test("large integers keep their digits", async () => {
  const { map, ask } = await cutDown(withPrices((n) => 10n ** 19n + BigInt(n)));
  expect(map).toContain(".[].price: number; 10000000000000000000 to 10000000000000001999");
  expect(await ask({ jq: ".[] | select(.price == 10000000000000000007)" })).toBe(
    '{"id":"loaf-7","price":10000000000000000007}',
  );
});

test.each([
  ["no header", "", { column_1: "loaf-0", column_2: 0, column_3: 0 }],
  [
    "names that are missing, twice there or special",
    ",__proto__,__proto__\n",
    JSON.parse('{"column_1":"loaf-0","__proto__":0,"__proto___3":0}'),
  ],
  ["years for names", "loaf,2025,2026\n", { loaf: "loaf-0", 2025: 0, 2026: 0 }],
])("a table with %s loses no row and no column", async (_, header, first) => {
  const { ask } = await cutDown(header + times(2000, (n) => `loaf-${n},${n},${n * 2}\n`).join(""));
  expect(JSON.parse(await ask({ jq: "[length, .[0]]" }))).toEqual([2000, first]);
});

test("a Markdown table is one too", async () => {
  const { ask } = await cutDown(
    `| loaf | price |\n|---|--:|\n${times(2000, (n) => `| rye ${n} | ${n} |\n`).join("")}`,
  );
  expect(await ask({ jq: "[length, .[5]]" })).toBe('[2000,{"loaf":"rye 5","price":5}]');
});

test.each([
  (n) => `2026-03-01 10:00:00,${n % 1000} INFO baked, sold, ${n}`,
  (n) => `worker ${n} | baked | sold`,
])("a log with separators in it is none (%#)", async (line) => {
  expect((await cutDown(times(2000, line).join("\n"))).map[0]).toContain("2000 lines");
});
