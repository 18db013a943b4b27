// The judge is what `fixtures/documents/make.py` has put into the files.
import { times } from "@toolpipe/fixtures/asking";
import { file, pdf, read } from "@toolpipe/fixtures/documents";
import { describe, expect, test } from "vitest";

const pageOf = async (name, number) => (await read(name)).text.split("\n\f")[number - 1].replace(/^.*\n/, "");

/** Each figure with the heading that it shares the most characters' places with. */
function byHeading(table) {
  const [header, ...lines] = table.split("\n");
  const headings = [...header.matchAll(/\S+/g)];
  return lines.flatMap((line) =>
    [...line.matchAll(/\d[\d,.]*/g)].map(({ 0: figure, index }) => {
      const shared = ({ 0: name, index: at }) =>
        Math.min(at + name.length, index + figure.length) - Math.max(at, index);
      const [best] = headings.toSorted((a, b) => shared(b) - shared(a));
      return `${shared(best) > 0 ? best[0] : "none"} ${figure}`;
    }),
  );
}

const BOOKINGS = ["Debit 500", "Balance 1,100", "Credit 500", "Balance 1,600", "Debit 12,000.50", "Credit 7"];

describe.each(["statement.reportlab.pdf", "statement.libreoffice.pdf"])("%s", (name) => {
  test("has each figure of its table under its heading", async () => {
    expect(byHeading(await pageOf(name, 1))).toEqual(BOOKINGS);
  });

  test("has its two columns of prose one after the other", async () => {
    const sentences = times(30, (n) => `Sentence ${n + 1} tells how the dough rests.`);
    expect((await pageOf(name, 2)).replaceAll("\n", " ")).toBe(sentences.join(" "));
    expect((await read(name)).note).toContain("side by side on page 2 is given one column after the other");
  });

  test("has its Japanese, Chinese and Korean, and its struck and raised text", async () => {
    expect(await pageOf(name, 3)).toBe(
      "請求金額は三万円です\n发票金额为三万元\n청구금액은삼만원\n~~40~~35 for 10<sup>3</sup>",
    );
  });
});

test("a table that is turned on its page keeps its columns", async () => {
  expect(byHeading(await pageOf("statement.reportlab.pdf", 4))).toEqual(BOOKINGS);
});

test("vertical writing is read from the right", async () => {
  expect(await pageOf("statement.reportlab.pdf", 5)).toBe("一行目は右にある\n二行目は左にある");
});

test("an underline, a fraction and a chart's grid strike nothing out, and an annotation does", async () => {
  const draw = (page) => {
    page.text("Underlined", 50, 50, { underline: true }).text("Label", 200, 100);
    page.moveTo(50, 105).lineTo(500, 105).stroke();
    page.text("1", 300, 120).text("2", 300, 132).moveTo(299, 131).lineTo(308, 131).stroke();
    page.text("Gone", 50, 150).strike(50, 150, 30, 12);
  };
  expect((await read(file("a.pdf", await pdf([draw])))).text).toBe(
    "[Page 1 of 1]\nUnderlined\nLabel\n1\n2\n~~Gone~~",
  );
});

test("a row keeps its figures beside long cells that wrap", async () => {
  const words = "The flour came late and was paid for in the week after. ".repeat(3);
  const draw = (page) => {
    for (const [x, name] of [
      [50, "Item"],
      [250, "Reason"],
      [450, "Debit"],
      [520, "Credit"],
    ])
      page.text(name, x, 50, { lineBreak: false });
    for (const [y, x, figure] of [
      [80, 450, "500"],
      [200, 520, "600"],
    ])
      page
        .text(words, 50, y, { width: 180 })
        .text(words, 250, y, { width: 180 })
        .text(figure, x, y, { lineBreak: false });
  };
  expect(byHeading(await pageOf(file("a.pdf", await pdf([draw])), 1))).toEqual(["Debit 500", "Credit 600"]);
});

test("a column of single digits is no number", async () => {
  const draw = (page) => {
    for (const [x, cells] of [
      [50, ["Item", "rye", "oat"]],
      [150, ["Count", "1", "2"]],
    ])
      for (const [row, cell] of cells.entries()) page.text(cell, x, 50 + 13 * row);
  };
  expect(byHeading(await pageOf(file("a.pdf", await pdf([draw])), 1))).toEqual(["Count 1", "Count 2"]);
});

test("a table that is written a column at a time keeps its rows, also with a footer below", async () => {
  const draw = (page) => {
    for (const row of times(20, (n) => n)) page.text("Flour from the mill by the river", 50, 50 + 15 * row);
    for (const row of times(20, (n) => n)) page.text(`${row}`, 300, 50 + 15 * row);
    page.text("All amounts are in euros, and include tax.", 50, 600);
  };
  const lines = (await pageOf(file("a.pdf", await pdf([draw])), 1)).split("\n");
  expect(lines.slice(0, -1).map((line) => line.replace(/ +/g, " "))).toEqual(
    times(20, (n) => `Flour from the mill by the river ${n}`),
  );
});

test("a table with two long texts in a row keeps its rows, when it is written a column at a time", async () => {
  const rows = times(8, (n) => [
    `Flour from mill ${n} by the river`,
    `Paid by the baker of shop ${n}`,
    `${n * 7}.50`,
  ]);
  const draw = (page) => {
    for (const column of [0, 1, 2])
      for (const [row, cells] of rows.entries()) page.text(cells[column], 50 + 200 * column, 50 + 15 * row);
  };
  const lines = (await pageOf(file("a.pdf", await pdf([draw])), 1)).split("\n");
  expect(lines.map((line) => line.split(/ {2,}/))).toEqual(rows);
});

test("a line above small type strikes nothing out, though a large letter follows", async () => {
  const draw = (page) => {
    page.text("Chapter ", 50, 140, { lineBreak: false, baseline: "alphabetic" });
    page.fontSize(72).text("1", 96, 140, { lineBreak: false, baseline: "alphabetic" });
    page.moveTo(50, 115).lineTo(94, 115).stroke();
  };
  expect(await pageOf(file("a.pdf", await pdf([draw])), 1)).toMatch(/^Chapter *1$/);
});
