// The judge is what `fixtures/documents/make.py` has put into the files.

import { documentText } from "@toolpipe/documents";
import { changed, file, read } from "@toolpipe/fixtures/documents";
import { through } from "@toolpipe/fixtures/helpers";
import { redact } from "@toolpipe/redact";
import { memoryStore } from "@toolpipe/store";
import { describe, expect, test } from "vitest";

test.each(["contract.python-docx.docx", "contract.libreoffice.docx"])(
  "%s keeps its meaning",
  async (name) => {
    const { note, text } = await read(name);
    expect(text.split("\n\n")).toEqual([
      "# Supply contract",
      "Dose 10<sup>3</sup> of H<sub>2</sub>O",
      "Price ~~40~~35, not ~~50~~",
      "The fee is <del>500</del><ins>900</ins>",
      "Due on 5 March",
      "The rate is $\\frac{7}{100}$ a year",
      "☒ Delivery ☐ Collection",
      "Shown<hidden> and not</hidden>",
      "Rye only [Comment by Buyer: Spelt too?]",
      "1. Mix\n2. Rest",
      "| Region | Item | Freight |\n| --- | --- | --- |\n| North | rye | 3 |\n| North | spelt | ↑ |\n| Closed | ← | 9 |",
      "3. Bake",
      "[picture]",
      "[Page header: Draft]",
    ]);
    expect(note).toMatch(/only proposed.*without its pictures.*merged with that neighbour/);
  },
);

describe("in a docx,", () => {
  const run = (words, properties = "") =>
    `<w:r><w:rPr>${properties}</w:rPr><w:t xml:space="preserve">${words}</w:t></w:r>`;
  const line = (...runs) => `<w:p>${runs.join("")}</w:p>`;
  const mark = (type, data = "") => `<w:r><w:fldChar w:fldCharType="${type}">${data}</w:fldChar></w:r>`;
  const field = (code, value, data) =>
    `${mark("begin", data)}<w:r><w:instrText>${code}</w:instrText></w:r>${value ? mark("separate") + run(value) : ""}${mark("end")}`;
  const row = (properties, ...cells) =>
    `<w:tr><w:trPr>${properties}</w:trPr>${cells.map((words) => `<w:tc>${line(run(words))}</w:tc>`).join("")}</w:tr>`;
  const withBody = (body) =>
    file(
      "a.docx",
      changed("contract.python-docx.docx", "word/document.xml", (xml) =>
        xml.replace(/<w:body>.*<\/w:body>/s, () => `<w:body>${body}</w:body>`),
      ),
    );

  test.each([
    ["a field gives its value", line(field("DATE", "5 March")), "5 March"],
    [
      "a field with no value gives its instruction",
      line(field("REF total"), '<w:fldSimple w:instr="PAGE"/>'),
      "{REF total}{PAGE}",
    ],
    ["an index entry gives nothing", line(run("Rye"), field('XE "rye"')), "Rye"],
    [
      "an older form gives its states",
      line(
        field(
          "FORMCHECKBOX",
          "",
          '<w:ffData><w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox></w:ffData>',
        ),
        field(
          "FORMDROPDOWN",
          "",
          '<w:ffData><w:ddList><w:result w:val="1"/><w:listEntry w:val="rye"/><w:listEntry w:val="spelt"/></w:ddList></w:ffData>',
        ),
      ),
      "☒spelt",
    ],
    [
      "a symbol font's characters are what they show",
      line(run("5 "), run("m", '<w:rFonts w:ascii="Symbol"/>'), run("g")),
      "5 μg",
    ],
    [
      "a pronunciation follows its word",
      line(`<w:r><w:ruby><w:rt>${run("とう")}</w:rt><w:rubyBase>${run("東")}</w:rubyBase></w:ruby></w:r>`),
      "東(とう)",
    ],
    ["a mark that is switched off is none", line(run("40", '<w:strike w:val="0"/>')), "40"],
    ["a character past U+FFFF may be a reference", line(run("&#129366; &amp; &lt;b&gt;")), "🥖 & <b>"],
    [
      "a row that is proposed to go is still there",
      `<w:tbl>${row("", "Loaf", "Price")}${row('<w:del w:id="1"/>', "rye", "a|b")}</w:tbl>`,
      "| Loaf | Price |\n| --- | --- |\n| <del>rye</del> | <del>a\\|b</del> |",
    ],
    [
      "a first row of data is not made a header",
      `<w:tbl>${row("", "rye", "3")}${row("", "spelt", "4")}</w:tbl>`,
      "| | |\n| --- | --- |\n| rye | 3 |\n| spelt | 4 |",
    ],
  ])("%s", async (_, body, expected) => {
    expect((await read(withBody(body))).text).toBe(`${expected}\n\n[Page header: Draft]`);
  });

  test("text that the library passes over is given, and what is not read is named", async () => {
    const { note, text } = await read(
      withBody(`<w:future>${line(run("Rye costs 3"))}</w:future><w:altChunk r:id="rId99"/>`),
    );
    expect(text).toContain("[Unplaced text]\nRye costs 3");
    expect(note).toMatch(/altChunk.*could not be put in its place/);
  });

  test("a secret is found, though it is split into runs with emphasis", async () => {
    const block = withBody(line(run("key ghp_"), run("a1B2".repeat(9), "<w:b/>")));
    const result = await through([documentText({ store: memoryStore() }), redact()], { content: [block] });
    expect(JSON.stringify(result)).not.toMatch(/a1B2|toolpipe:\/\/store/);
  });
});

test.each(["talk.python-pptx.pptx", "talk.libreoffice.pptx"])(
  "%s gives a page for each slide",
  async (name) => {
    const { note, text } = await read(name);
    expect(text.split("\n\f")).toEqual([
      "[Slide 1 of 4]\n## The new oven\n\n- Holds 2 m<sup>3</sup> for ~~40~~35\n\n> Mention the warranty",
      "[Slide 2 of 4]\n## Prices\n\n| Region | Price |\n| --- | --- |\n| North | 3 |\n| North | 4 |",
      "[Slide 3 of 4]\n[picture: image.png]",
      expect.stringMatching(
        /^\[Slide 4 of 4 \(hidden\)\]\n## Sales\n.*\| May \| 120 \|\n\| June \| 150 \|$/s,
      ),
    ]);
    expect(note).toMatch(/4 slides; the speaker's notes.*without its pictures/);
  },
);

test("a corrupt slide costs no other", async () => {
  const talk = changed("talk.python-pptx.pptx", "ppt/slides/slide2.xml", (xml) => xml.slice(0, 900));
  const slides = (await read(file("talk", talk))).text.split("\n\f");
  expect(slides.slice(1, 3)).toEqual([
    "[Slide 2 of 4]\n[This slide is corrupt.]",
    "[Slide 3 of 4]\n[picture: image.png]",
  ]);
});
