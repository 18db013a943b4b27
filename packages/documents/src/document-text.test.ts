import { deflateSync } from "node:zlib";
import { documentText } from "@toolpipe/documents";
import { cutDown, times } from "@toolpipe/fixtures/asking";
import { changed, file, pdf, read, saved } from "@toolpipe/fixtures/documents";
import { through } from "@toolpipe/fixtures/helpers";
import { image, PNG, text } from "@toolpipe/fixtures/results";
import { stack } from "@toolpipe/fixtures/stacks";
import { memoryStore } from "@toolpipe/store";
import { strToU8, zipSync } from "fflate";
import { describe, expect, test } from "vitest";

const DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document";
const MENU = await pdf(["Rye is baked daily.", null, "Spelt on Fridays."]);

test("a PDF gives a note, a link to the original and its text by page, with its annotations and no copy", async () => {
  const annotations = { priority: 1 };
  const block = file("menu.pdf", MENU, "application/octet-stream", { annotations, _meta: { shelf: 2 } });
  const tools = { menu: () => ({ content: [block], structuredContent: { copy: block.resource.blob } }) };
  const client = await stack([documentText({ store: memoryStore() })], tools);
  const { content, structuredContent } = await client.callTool({ name: "menu" });
  const [note, link, pages] = content;
  expect(note).toEqual(
    text(
      expect.stringContaining(
        `its text follows; 3 pages, without any pictures; no text on page 2; the original is the resource ${link.uri}]`,
      ),
      { annotations, _meta: { shelf: 2 } },
    ),
  );
  expect(pages).toEqual(
    text(
      "[Page 1 of 3]\nRye is baked daily.\n\f[Page 2 of 3]\n[This page has no text; it may be a scan or a picture.]\n\f[Page 3 of 3]\nSpelt on Fridays.",
      { annotations },
    ),
  );
  expect(structuredContent).toEqual({ copy: note.text });
  expect((await client.readResource({ uri: link.uri })).contents[0]).toMatchObject({
    mimeType: "application/pdf",
    blob: block.resource.blob,
  });
});

test("a form's values and comments are part of the text", async () => {
  const form = (page) =>
    page
      .font("Helvetica")
      .text("Order")
      .initForm()
      .formText("loaves", 10, 10, 90, 20, { value: "12" })
      .note(10, 90, 20, 20, "Sliced");
  expect((await read(file("order.pdf", await pdf([form])))).text).toBe(
    "[Page 1 of 1]\nOrder\n[Comment: Sliced]\n[Field loaves: 12]",
  );
});

test("a docx keeps its headings, lists, links and rows", async () => {
  expect((await read(file("menu", saved("menu.docx")))).text).toBe(
    [
      "# Bäckerei menu",
      "Rye is baked daily at 5 & sold by [weight](https://example.com/rye). 東京 a_b <x>",
      "- Rye\n- Spelt\n  - whole",
      "1. Mix\n2. Bake",
      "| Loaf | Price | Note |\n| --- | --- | --- |\n| Rye | 3.50 | two<br>paras |\n| Closed | ← | |\n| | 4 | x<br>y |",
      "## Second page",
      "The oven is at 240 °C.",
    ].join("\n\n"),
  );
});

test("an xlsx gives each sheet as CSV, with the digits of a large integer", async () => {
  const book = changed("stock.xlsx", "xl/worksheets/sheet3.xml", (xml) =>
    xml.replace("<v>240<", "<v>12345678901234567891<"),
  );
  expect((await read(file("stock.xlsx", book))).text.split("\n\f")).toEqual([
    '[Sheet 1 of 3: Stock]\nloaf,price,baked,fresh\n"Rye, ""dark""",3.1,2026-03-15,true\nBrötchen,6.2,,#DIV/0!',
    "[Sheet 2 of 3: Empty]\n[This sheet is empty.]",
    "[Sheet 3 of 3: Ovens]\noven,degrees\nstone,12345678901234567891",
  ]);
});

test.each([
  ["text/csv", Buffer.from("loaf,price\nGröße,2\n")],
  [undefined, Buffer.from("loaf,price\nGröße,2\n")],
  ["application/vnd.ms-excel", Buffer.from("\ufeffloaf,price\nGröße,2\n")],
  ["text/csv", Buffer.from("\ufeffloaf,price\nGröße,2\n", "utf16le")],
  ["text/csv; charset=ISO-8859-1", Buffer.from("loaf,price\nGröße,2\n", "latin1")],
])("a text blob labelled %s gives its text (%#)", async (mimeType, bytes) => {
  expect((await read(file("prices", bytes, mimeType))).text).toBe("loaf,price\nGröße,2\n");
});

test.each([
  ["bill.pdf", "application/pdf"],
  ["bill.docx", DOCX],
])("a web page that comes as %s gives its text", async (name, mimeType) => {
  const page = "<!doctype html><p>Please sign in</p>";
  expect((await read(file(name, page, mimeType))).text).toBe(page);
});

test("text with no label is known by its lack of control characters, in any script", async () => {
  expect((await read(file("note", "東京のパン屋"))).text).toBe("東京のパン屋");
});

test("bytes of another charset than the label's are counted", async () => {
  expect(
    (await read(file("a.txt", Buffer.from("The Größe of a loaf", "latin1"), "text/plain"))).note,
  ).toContain("2 characters are not utf-8");
});

describe("a note says why there is no text, and links the original, for", async () => {
  const padded = changed("menu.docx", "word/document.xml", (xml) => xml + " ".repeat(3e6));
  const lying = Buffer.from(padded);
  // In the central directory, an entry's unpacked size stands 22 bytes before its name.
  lying.writeUInt32LE(500, lying.lastIndexOf("word/document.xml") - 22);
  const compound = (stream) =>
    Buffer.concat([
      Buffer.from("d0cf11e0a1b11ae1", "hex"),
      Buffer.alloc(504),
      Buffer.from(stream, "utf16le"),
    ]);

  test.each([
    ["a scan", file("a.pdf", await pdf([null, null])), "no text on any of its 2 pages, and may be a scan"],
    ["a locked PDF", file("a.pdf", await pdf(["Rye"], { userPassword: "x" })), "locked with a password"],
    ["half a PDF", file("a.pdf", MENU.subarray(0, 300)), "corrupt or cut off"],
    ["an empty file", file("a.pdf", "", "application/pdf"), "it is empty"],
    ["a locked docx", file("a", compound("EncryptedPackage"), DOCX), "locked with a password"],
    ["half an xls", file("a.xls", saved("ledger.xlwt.xls").subarray(0, 900)), "corrupt"],
    ["half a docx", file("a.docx", saved("menu.docx").subarray(0, 3000)), "corrupt or cut off"],
    [
      "a docx with broken XML",
      file(
        "a",
        changed("menu.docx", "word/document.xml", (xml) => xml.slice(0, 2500)),
      ),
      "corrupt or cut off",
    ],
    ["an archive that unpacks past the limit", file("a", padded), "over the limit of 1000000"],
    ["one that lies about that", file("a", lying), "corrupt or cut off"],
    ["a file past the limit", file("a.txt", "a".repeat(1_000_100)), "over the limit of 1000000 bytes"],
  ])("%s", async (_, block, cause) => {
    const { note, text } = await read(block, { maxBytes: 1e6 });
    expect([note, text]).toEqual([
      expect.stringMatching(`no text could be read, as .*${cause}.*; the original is the resource toolpipe:`),
      undefined,
    ]);
  });

  test("a PDF that takes too long, and for the files after it", async () => {
    const stream = deflateSync(Buffer.alloc(4e7, "q Q\n"), { level: 1 }).toString("latin1");
    const objects = [
      "<</Type/Catalog/Pages 2 0 R>>",
      "<</Type/Pages/Kids[3 0 R]/Count 1>>",
      "<</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]/Contents 4 0 R>>",
      `<</Filter/FlateDecode/Length ${stream.length}>>stream\n${stream}\nendstream`,
    ];
    const slow = `%PDF-1.4\n${objects.map((body, index) => `${index + 1} 0 obj\n${body}\nendobj\n`).join("")}trailer<</Root 1 0 R>>`;
    const content = [
      file("slow.pdf", Buffer.from(slow, "latin1")),
      file("menu.pdf", MENU),
      file("a.txt", "Still read"),
    ];
    const result = await through(documentText({ store: memoryStore(), timeoutMs: 200, links: false }), {
      content,
    });
    expect(result.content.map((block) => /time limit of 0.2 s|Still read/.exec(block.text)?.[0])).toEqual([
      "time limit of 0.2 s",
      "time limit of 0.2 s",
      undefined,
      "Still read",
    ]);
  });
});

test("other files, and those that `reads` leaves, stay as they are", async () => {
  const zip = zipSync({ "a.txt": strToU8("a") });
  const odt = zipSync({
    mimetype: strToU8("application/vnd.oasis.opendocument.text"),
    "content.xml": strToU8("<a/>"),
  });
  const xlsb = changed("stock.xlsx", "_rels/.rels", (xml) => xml.replace("workbook.xml", "workbook.bin"));
  const others = {
    content: [
      image(),
      file("a.odt", odt),
      file("a.xlsb", xlsb, "application/vnd.ms-excel.sheet.binary.macroEnabled.12"),
      file("a.zip", zip),
      file("a", Buffer.from(PNG, "base64")),
      file("a.bin", [0, 1, 2, 3], "text/plain"),
      file("a.svg", "<svg/>", "image/svg+xml"),
    ],
  };
  expect(await through(documentText(), others)).toBe(others);
  const menu = { content: [file("menu.pdf", MENU)] };
  expect(await through(documentText({ reads: ({ uri }) => !uri.endsWith(".pdf") }), menu)).toBe(menu);
});

test("without a store the file stays beside its text", async () => {
  const block = file("a.csv", "a,b", "text/csv");
  expect((await through(documentText(), { content: [block] })).content).toEqual([
    block,
    text("[resource: file:///a.csv (text/csv) its text follows]"),
    text("a,b"),
  ]);
});

describe("under a budget,", () => {
  const cut = (...content) => {
    const store = memoryStore();
    return cutDown({ content }, { store, inner: [documentText({ store })] });
  };

  test("pages are read by number, through all the documents of a result", async () => {
    const report = await pdf(
      times(60, (n) => `Chapter ${n + 1}. ${"The dough rests, and then it is baked. ".repeat(9)}`),
    );
    const { shown, map, ask } = await cut(file("report.pdf", report), file("menu.pdf", MENU));
    expect([shown.length > 10_000, map]).toEqual([true, [expect.stringContaining("It has 63 pages.")]]);
    expect(await ask({ page: 57 })).toMatch(/^\[Page 57 of 60\]\nChapter 57\./);
    expect(await ask({ page: 63 })).toMatch(/^\[Page 3 of 3; page 63 of the result\]\nSpelt on Fridays\./);
  });

  test("the largest sheet is mapped, and each can be queried", async () => {
    const rows = times(
      3000,
      (n) =>
        `<row r="${n + 3}"><c r="A${n + 3}" t="str"><v>oven ${n}</v></c><c r="B${n + 3}"><v>${n}</v></c></row>`,
    ).join("");
    const book = changed("stock.xlsx", "xl/worksheets/sheet3.xml", (xml) =>
      xml.replace("</sheetData>", `${rows}$&`),
    );
    const { map, ask } = await cut(file("stock.xlsx", book));
    expect(map).toEqual(
      expect.arrayContaining([
        ".: array of 3001",
        'Page 1: [Sheet 1 of 3: Stock] 2 rows of ["loaf","price","baked","fresh"]',
        "Page 3: [Sheet 3 of 3: Ovens]",
      ]),
    );
    expect([await ask({ jq: "map(.degrees) | max" }), await ask({ jq: "map(.price)", page: 1 })]).toEqual([
      expect.stringMatching(/^2999\n\[This result has 2 parts/),
      "[3.1,6.2]",
    ]);
  });
});
