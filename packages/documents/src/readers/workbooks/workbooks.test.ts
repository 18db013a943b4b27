// The judge is what `fixtures/documents/make.py` has put into the files.
import { documentText } from "@toolpipe/documents";
import { cutDown, times } from "@toolpipe/fixtures/asking";
import { changed, file, read, saved } from "@toolpipe/fixtures/documents";
import { memoryStore } from "@toolpipe/store";
import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import { describe, expect, test } from "vitest";

const WORKED_OUT = ["2469.1356", "-4", "0.6"];
const FORMULAS = ["=F4*2", "=F5*2", "=F6*2"];

// The files of LibreOffice and XlsxWriter count their days from 1904.
test.each([
  ["ledger.openpyxl.xlsx", FORMULAS],
  ["ledger.xlsxwriter.xlsx", FORMULAS],
  ["ledger.libreoffice.xlsx", WORKED_OUT],
  ["ledger.xlwt.xls", ["", "", ""]],
  ["ledger.libreoffice.xls", WORKED_OUT],
  ["ledger.odfpy.ods", ["=[.F4]*2", "=[.F5]*2", "=[.F6]*2"]],
  ["ledger.libreoffice.ods", WORKED_OUT],
])("%s reads as its sheet shows it", async (name, doubles) => {
  const { note, text } = await read(name);
  expect(text.split("\n\f")[0].replace(",6:00", ",06:00").split("\n")).toEqual([
    expect.stringMatching(/^\[Sheet 1 of \d: Orders\]$/),
    "Orders of the year,,,,,,",
    ",,,,,,",
    "region,postcode,day,hours,share,price,double",
    `North,02134,2021-01-02,36:00:00,0.256,1234.5678,${doubles[0]}`,
    `North,90210,2021-12-03,06:00:00,0.5,-2,${doubles[1]}`,
    `Süd 🥖,00501,1999-02-28,48:00:00,1,0.3,${doubles[2]}`,
  ]);
  expect(note).toMatch(
    /merged cell is repeated.*hidden or filtered out are included.* as 2\d% in column E.* € in column F/,
  );
  expect(/formula/.test(note)).toBe(doubles !== WORKED_OUT);
});

test.each([
  ["ledger.openpyxl.xlsx", "a chart, which is not read"],
  ...["xlsx", "xls", "ods"].map((type) => [`ledger.libreoffice.${type}`, "empty"]),
])("%s has its empty sheet, its hidden one and its chart", async (name, plot) => {
  const { note, text } = await read(name);
  expect(text.split("\n\f").slice(1)).toEqual([
    "[Sheet 2 of 4: Empty]\n[This sheet is empty.]",
    "[Sheet 3 of 4: Rates (hidden)]\nvat,0.07",
    `[Sheet 4 of 4: Plot]\n[This sheet is ${plot}.]`,
  ]);
  expect(note).toContain("without its charts");
});

test.each(["ledger.xlsxwriter.xlsx", "marks.libreoffice.ods", "marks.libreoffice.xls"])(
  "%s has marks on its struck and raised text",
  async (name) => {
    expect((await read(name)).text.split("\n").at(-1)).toBe("~~40~~35,10<sup>3</sup>,~~7~~");
  },
);

describe("in an xlsx,", () => {
  /** The openpyxl ledger with other cells in its first sheet. Style N has the Nth format, from 1, and the last is struck out. */
  function book(rows, { formats = [], after = "" } = {}) {
    const parts = unzipSync(saved("ledger.openpyxl.xlsx"));
    const custom = formats.map(
      (code, at) => `<numFmt numFmtId="${200 + at}" formatCode="${String(code).replaceAll('"', "&quot;")}"/>`,
    );
    const styles = formats.map(
      (code, at) => `<xf numFmtId="${typeof code === "number" ? code : 200 + at}"/>`,
    );
    parts["xl/styles.xml"] = strToU8(
      `<styleSheet><numFmts>${custom.join("")}</numFmts><fonts><font/><font><strike/></font></fonts><cellXfs><xf/>${styles.join("")}<xf fontId="1"/></cellXfs></styleSheet>`,
    );
    parts["xl/worksheets/sheet1.xml"] = strToU8(
      `<worksheet><sheetData>${rows}</sheetData>${after}</worksheet>`,
    );
    return file("a.xlsx", zipSync(parts));
  }
  const number = (value, style = 0) => `<c s="${style}"><v>${value}</v></c>`;
  const word = (words) => `<c t="inlineStr"><is><t>${words}</t></is></c>`;
  const row = (...cells) => `<row>${cells.join("")}</row>`;
  const firstSheet = async (block) => (await read(block)).text.split("\n\f")[0].replace(/^.*\n/, "");

  test.each([
    ["m/d/yy", 45000, "2023-03-15"],
    ["[$-F800]dddd\\, mmmm dd\\, yyyy", 45000, "2023-03-15"],
    ['yyyy"年"m"月"', 45000, "2023-03-15"],
    ["NNNNMMMM DD, YYYY", 45000, "2023-03-15"],
    [31, 45000, "2023-03-15"],
    [14, 1, "1900-01-01"],
    [14, 61, "1900-03-01"],
    [14, 1e9, "1000000000"],
    [22, 45000.75, "2023-03-15T18:00:00"],
    ["h:mm AM/PM", 0.75, "18:00:00"],
    ["h:mm", 1.5, "36:00:00"],
    ["[mm]:ss.0", 90.5 / 86400, "00:01:30.500"],
    ["[h]:mm", -0.0625, "-01:30:00"],
    ["000-00-0000", 12345678, "012-34-5678"],
    ['"INV-"0000', 1234, "INV-1234"],
    ["#,##0.00;(#,##0.00)", -1234.567, "-1234.567"],
    ["0.00E+00", "1.5E-3", "0.0015"],
    ['0.0,"K"', 12345, "12345"],
    ['0 "days"', 3, "3"],
    ["General", "0.30000000000000004", "0.3"],
  ])("the format %s of %s gives %s", async (format, value, expected) => {
    expect(await firstSheet(book(row(number(value, 1)), { formats: [format] }))).toBe(expected);
  });

  test.each([
    ["a date may be ISO text", '<c t="d"><v>2023-03-15T00:00:00Z</v></c>', "2023-03-15"],
    ["a text may be CDATA", word("<![CDATA[a & b]]>"), "a & b"],
    ["a text may have escapes", word("a_x000D_\nb_x005F_x0041_"), '"a\nb_x0041_"'],
    [
      "a pronunciation is no part of a text",
      '<c t="inlineStr"><is><t>東</t><rPh><t>とう</t></rPh></is></c>',
      "東",
    ],
    ["a formula's empty text is a value", `${word("a")}<c t="str"><f>""</f><v></v></c>`, "a"],
    [
      "a run may undo its cell's strike",
      '<c s="1" t="inlineStr"><is><r><t>40</t></r><r><rPr/><t>35</t></r></is></c>',
      "~~40~~35",
    ],
    [
      "a shared formula names its first cell",
      '<c r="A1"><f t="shared" si="0">B9*2</f></c><c r="B1"><f t="shared" si="0"/></c>',
      "=B9*2,=(like A1: B9*2)",
    ],
  ])("%s", async (_, cells, expected) => {
    expect(await firstSheet(book(row(cells)))).toBe(expected);
  });

  test("a merged number counts once, and a column's second currency is named", async () => {
    const { note, text } = await read(
      book(row(word("rye"), number(5, 1)) + row(word("spelt")) + row(word("oat"), number(6, 2)), {
        formats: ['0 "€"', '"$"0'],
        after: '<mergeCells><mergeCell ref="B1:B2"/></mergeCells>',
      }),
    );
    expect(text).toContain("rye,5\nspelt,\noat,6");
    expect(note).toMatch(
      /merged over several rows stands only in the first, in column B.*1234 € in column B.* \$1234 in column B/,
    );
  });

  test("a cell in the far corner costs little", async () => {
    const lines = (
      await firstSheet(book(`${row(word("a"))}<row r="1048576"><c r="XFD1048576"><v>7</v></c></row>`))
    ).split("\n");
    expect([lines.length < 100, lines[0].length < 100, lines.at(-1).endsWith(",7")]).toEqual([
      true,
      true,
      true,
    ]);
  });

  test("a corrupt sheet costs no other", async () => {
    const { note, text } = await read(
      file(
        "a",
        changed("ledger.openpyxl.xlsx", "xl/worksheets/sheet1.xml", (xml) => xml.slice(0, 900)),
      ),
    );
    expect([note, text]).toEqual([
      expect.stringContaining("1 sheet corrupt"),
      expect.stringMatching(/is corrupt.*vat,0.07/s),
    ]);
  });

  test.each([
    [
      "a prefix",
      (name, xml) => [
        name,
        name.endsWith(".rels")
          ? xml
          : xml.replace(/<(\/?)(?=\w+[ />])/g, "<$1x:").replace("xmlns=", "xmlns:x="),
      ],
    ],
    [
      "backslashes and capitals",
      (name, xml) => [name.replaceAll("/", "\\").replace("sheet1", "Sheet1"), xml],
    ],
    ["another folder", (name, xml) => [name.replace("xl/", "book/"), xml.replaceAll("xl/", "book/")]],
    [
      "a byte order mark and line breaks",
      (name, xml) => [name, `\ufeff${xml.replace(/(<\/(?:c|row|si)>)/g, "$1\r\n  ")}`],
    ],
    ["UTF-16", (name, xml) => [name, Buffer.from(`\ufeff${xml}`, "utf16le")]],
  ])("parts that are written with %s read alike", async (_, rewrite) => {
    const parts = Object.entries(unzipSync(saved("ledger.libreoffice.xlsx"))).map(([name, xml]) =>
      rewrite(name, strFromU8(xml)),
    );
    const odd = zipSync(Object.fromEntries(parts.map(([name, xml]) => [name, Buffer.from(xml)])));
    expect((await read(file("a", odd))).text).toBe((await read("ledger.libreoffice.xlsx")).text);
  });

  test("a query computes on a sheet with a title, empty rows and merged cells", async () => {
    const orders = times(2000, (n) =>
      row(n % 10 ? "<c/>" : word("North"), number(n, 1), number(45000 + (n % 2), 2), number(2.5)),
    );
    const merges = times(200, (n) => `<mergeCell ref="A${n * 10 + 4}:A${n * 10 + 13}"/>`);
    const header = row(...["region", "code", "day", "amount"].map(word));
    const block = book(row(word("Orders")) + row() + header + orders.join(""), {
      formats: ["00000", "d.m.yy"],
      after: merges.join(""),
    });
    const store = memoryStore();
    const { jq, note } = await cutDown({ content: [block] }, { store, inner: [documentText({ store })] });
    const { output } = await jq(
      '[(map(select(.region == "North" and .day > "2023-03-15").amount) | add), .[7].code]',
    );
    expect(JSON.parse(output)).toEqual([2500, "00007"]);
    expect(note).toContain('1 "Orders", 2 "Empty", 3 "Rates (hidden)", 4 "Plot"');
  });
});

test.each([
  ["numbers", (n) => `${n}`],
  ["prose", (n) => `The dough of batch ${n} rests for an hour.`],
])("the map names each of forty sheets of %s", async (_, cellOf) => {
  const cells = (n) =>
    `<table:table-cell><text:p>${cellOf(n)}</text:p></table:table-cell>`.repeat(cellOf(1) === "1" ? 3 : 1);
  const rows = times(300, (n) => `<table:table-row>${cells(n)}</table:table-row>`).join("");
  const names = times(40, (n) => `Week ${n + 1}`);
  const tables = names.map((name) => `<table:table table:name="${name}">${rows}</table:table>`).join("");
  const book = changed("ledger.odfpy.ods", "content.xml", (xml) =>
    xml.replace(/<table:table .*<\/table:table>/s, tables),
  );
  const store = memoryStore();
  const { note } = await cutDown(
    { content: [file("a", book)] },
    { store, maxTokens: 10_000, inner: [documentText({ store })] },
  );
  expect(names.filter((name) => !note.includes(`"${name}"`))).toEqual([]);
});

test("an ods that repeats one cell without end is refused", async () => {
  const bomb = changed("ledger.odfpy.ods", "content.xml", (xml) =>
    xml.replace(
      /(number-rows-repeated="1048570"><table:table-cell [^>]*)\/>/,
      `$1><text:p>${"a".repeat(9000)}</text:p></table:table-cell>`,
    ),
  );
  expect((await read(file("a", bomb))).note).toContain("its text is over the limit");
});

test("an xls whose sheet ends early says so", async () => {
  const bytes = Buffer.from(saved("ledger.xlwt.xls"));
  // The last record of a sheet has the type 10 and no data.
  const end = bytes.lastIndexOf(Buffer.from("0a000000", "hex"));
  expect((await read(file("a.xls", bytes.fill(0, end, end + 4)))).note).toContain("cut off");
});
