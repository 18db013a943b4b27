import { type Unzipped, zipSync } from "fflate";
import { convert, type FormatCallback, type HtmlToTextOptions } from "html-to-text";
import mammoth from "mammoth";
import type { Reading } from "../reading.js";

/** A block that opens with these characters. */
const opensWith =
  (prefix: string, lineBreaks: number): FormatCallback =>
  (element, walk, builder) => {
    builder.openBlock({ leadingLineBreaks: lineBreaks });
    builder.addLiteral(prefix);
    walk(element.children, builder);
    builder.closeBlock({ trailingLineBreaks: lineBreaks });
  };

const HEADINGS = [1, 2, 3, 4, 5, 6].map(
  (level) => [`h${level}`, opensWith(`${"#".repeat(level)} `, 2)] as const,
);

/** Headings get marks, and each row of a table is one line, so that a match is found with its row. */
const AS_TEXT: HtmlToTextOptions = {
  wordwrap: false,
  limits: { maxInputLength: Infinity },
  formatters: {
    ...Object.fromEntries(HEADINGS),
    row: opensWith("|", 1),
    cell(element, walk, builder) {
      builder.addInline(" ");
      walk(element.children, builder);
      builder.addInline(" |");
      for (let spanned = Math.min(Number(element.attribs?.colspan ?? 1), 64); spanned > 1; spanned--)
        builder.addInline(" |");
    },
    inCell(element, walk, builder) {
      walk(element.children, builder);
      builder.addInline(" ");
    },
    picture: ({ attribs }, _, builder) =>
      builder.addInline(attribs?.alt ? `[picture: ${attribs.alt}]` : "[picture]"),
  },
  selectors: [
    ...HEADINGS.map(([selector]) => ({ selector, format: selector })),
    { selector: "tr", format: "row" },
    ...["td", "th"].flatMap((cell) => [
      { selector: cell, format: "cell" },
      { selector: `${cell} > p`, format: "inCell" },
      { selector: `${cell} > p > br`, format: "inCell" },
    ]),
    { selector: "img", format: "picture" },
    { selector: "a", options: { hideLinkHrefIfSameAsText: true } },
  ],
};

export async function readDocx(parts: Unzipped, names: string[]): Promise<Reading> {
  const { value } = await mammoth.convertToHtml(
    { buffer: zipSync(parts, { level: 0 }) as Buffer },
    {
      styleMap: ["comment-reference => sup", "p[style-name='Title'] => h1:fresh"],
      includeEmbeddedStyleMap: false,
      convertImage: mammoth.images.imgElement(async () => ({ src: "" })),
    },
  );
  const text = convert(value, AS_TEXT).trim();
  if (text.replaceAll("[picture]", "").trim() === "" && text !== "")
    return { failure: "it has only pictures, and may be a scan" };
  const lacking = [
    names.some((name) => /^word\/(?:header|footer)/.test(name)) && "page headers and footers",
    names.some((name) => /^word\/(?:charts|diagrams|embeddings)\//.test(name)) &&
      "charts and embedded objects",
  ].filter(Boolean);
  return { text, remarks: lacking.map((what) => `without its ${what}`) };
}
