// Writes records in each format, as programs and people save them, and compares the answers with the records themselves.
import { SEEDED } from "@toolpipe/fixtures/arbitraries";
import { cutDown, times } from "@toolpipe/fixtures/asking";
import { text } from "@toolpipe/fixtures/results";
import fc from "fast-check";
import { expect, test } from "vitest";

const AWKWARD = [
  ...[
    "a, b",
    "a; b",
    "a|b",
    "a \\ b",
    'say "hi"',
    '5"',
    '"open',
    "it's",
    "-",
    "+",
    "---",
    "# 1",
    "[1]",
    '{"a": 1}',
    "(a",
  ],
  ...[
    "Müller",
    "東京",
    "🥖",
    "C:\\new\\table",
    "https://shop.test/a?b=1",
    "n/a",
    "Total",
    "true",
    "1e5",
    "007",
    "=1+1",
  ],
];
const BREAKING = ["two\nlines", "a\n\nb", "a\tb", "| a | b |\n|---|---|\n| 1 | 2 |"];
const CODES = [
  ["3.1", "3.10", "3.9"],
  ["01067", "10115", "80331"],
  ["1,1", "1,10", "2,20"],
  ["10.0.0.1", "192.168.100.100", "172.168.200.200"],
  ["+4930123", "+4989456", "+33145"],
  ["12E3", "1E5", "7E2"],
  ["101,102", "101,102,103", "104"],
];

const records = (notes) =>
  fc
    .record({
      count: fc.integer({ min: 150, max: 260 }),
      notes: fc.array(fc.constantFrom(...notes), { minLength: 1, maxLength: 6 }),
      codes: fc.constantFrom(...CODES),
      cents: fc.array(fc.integer({ min: -50_000, max: 900_000 }), { minLength: 2, maxLength: 9 }),
    })
    .map(({ count, notes, codes, cents }) =>
      times(count, (n) => ({
        name: `loaf ${n}`,
        note: n % 3 === 1 ? notes[n % notes.length] : n % 3 ? null : "plain",
        code: codes[n % 3],
        cents: cents[n % cents.length] + n,
        serial: 9007199254740993n + BigInt(n),
      })),
    );

const NAMES = ["name", "note", "code", "price", "serial"];
const sumOf = (rows) => rows.reduce((sum, { cents }) => sum + cents, 0);
const price = (cents, locale) =>
  locale ? (cents / 100).toLocaleString(locale, { minimumFractionDigits: 2 }) : (cents / 100).toFixed(2);
const cellsOf = ({ name, note, code, cents, serial }, locale) => [
  name,
  note ?? "",
  code,
  price(cents, locale),
  `${serial}`,
];
const jsonOf = ({ name, note, code, cents, serial }) =>
  `${JSON.stringify({ name, note, code }).slice(0, -1)},"price":${price(cents)},"serial":${serial}}`;
const asPython = (json) =>
  json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** A table's rows, with those that its author has added. `odd` is the text that a remark has to quote if they change an answer. */
const sheet = (notes) =>
  fc
    .record({
      rows: records(notes),
      locale: fc.constantFrom(undefined, undefined, "en", "de"),
      label: fc.constantFrom(undefined, undefined, "Total", "Summe", "合計", "", "All 12 shops"),
      hasUnits: fc.boolean(),
    })
    .map(({ rows, locale, label, hasUnits }) => ({
      rows,
      odd: [label === undefined ? [] : price(sumOf(rows), locale), hasUnits ? "EUR" : []].flat(),
      lines: [
        NAMES,
        ...(hasUnits ? [["", "", "", "EUR", ""]] : []),
        ...rows.map((row) => cellsOf(row, locale)),
        ...(label === undefined ? [] : [[label, "", "", price(sumOf(rows), locale), ""]]),
      ],
    }));

const csv = fc
  .record({
    table: sheet([...AWKWARD, ...BREAKING]),
    separator: fc.constantFrom(",", ";", "\t", "|", ", "),
    end: fc.constantFrom("\n", "\r\n"),
    quotesAll: fc.boolean(),
    title: fc.constantFrom(
      "",
      "\ufeff",
      "Sales of May\n",
      "Sales of May\n\n",
      "Here is the export:\n```csv\n",
    ),
  })
  .map(({ table: { lines, ...rest }, separator, end, quotesAll, title }) => {
    const cell = (value) =>
      quotesAll || /["\n]/.test(value) || value.includes(separator[0])
        ? `"${value.replaceAll('"', '""')}"`
        : value;
    return { ...rest, given: title + lines.map((line) => line.map(cell).join(separator) + end).join("") };
  });

const markdown = fc
  .record({
    table: sheet(AWKWARD),
    edge: fc.constantFrom("|", "|", ""),
    end: fc.constantFrom("\n", "\r\n"),
    title: fc.constantFrom("", "# Sales, by loaf\n\n", "```markdown\n"),
  })
  .map(({ table: { lines, ...rest }, edge, end, title }) => {
    // Without bars at its edges, a row can't start with an empty cell.
    const bar = rest.odd.length > 0 ? "|" : edge;
    const row = (cells) =>
      `${bar} ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} ${bar}${end}`;
    return {
      ...rest,
      given:
        title +
        lines
          .toSpliced(
            1,
            0,
            NAMES.map(() => "---"),
          )
          .map(row)
          .join(""),
    };
  });

const json = fc
  .record({
    rows: records([...AWKWARD, ...BREAKING]),
    write: fc.constantFrom(
      (all) => `[${all}]`,
      (all) => `Found [3] kinds:\n\`\`\`json\n[\n${all.join(",\n")}\n]\n\`\`\`\nSee [the docs].`,
      (all) => all.join("\n"),
      (all) => all.toSpliced(9, 0, "Traceback (most recent call last):").join("\r\n"),
      (all) => ({ content: all.map((each) => text(each)) }),
    ),
    escapes: fc.constantFrom(String, asPython, (each) => each.replaceAll("/", "\\/")),
  })
  .map(({ rows, write, escapes }) => ({
    rows,
    odd: [],
    given: write(rows.map((row) => escapes(jsonOf(row)))),
  }));

test.each(Object.entries({ csv, markdown, json }))(
  "counts, sums and lookups in %s are right, or say what is wrong",
  (_, format) =>
    fc.assert(
      fc.asyncProperty(format, fc.nat(149), async ({ given, rows, odd }, index) => {
        const { jq, ask } = await cutDown(given, { maxTokens: 1200 });
        const { name, note, code, serial } = rows[index];
        const questions = [
          ["length", rows.length, odd],
          // A column that stays strings has to say so, and such prices are not converted here.
          ["[.[].price | numbers * 100 | round] | add", sumOf(rows), [...odd, ".[].price stays strings"]],
          [
            `.[] | select(.name == "${name}") | [.note, .code, (.serial | tostring)]`,
            [note, code, `${serial}`],
            [],
          ],
          [`map(select(.serial == ${serial}).name)`, [name], []],
          ["[.[].code | values] | unique | length", 3, []],
        ];
        for (const [program, expected, excuses] of questions) {
          const { output, remarks } = await jq(program);
          if (!excuses.some((excuse) => remarks.includes(excuse)))
            expect(output, program).toBe(JSON.stringify(expected));
        }
        if (note?.length > 3 && !note.includes("\n"))
          expect(await ask({ search: note })).toContain(" in all.");
      }),
      { ...SEEDED, numRuns: Math.ceil(SEEDED.numRuns / 4) },
    ),
);
