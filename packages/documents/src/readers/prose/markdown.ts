// Writes Markdown for a docx or pptx that the library anydoc has parsed. anydoc's own Markdown is not used:
// it leaves merged cells blank, and its escapes and emphasis would hide words from a search, and secrets from
// `redact`.
import type { Block, CellSlot, Document, Inline, List, Table } from "@firecrawl/anydoc-wasm";
import { nonEmpty } from "../../jobs.js";

/**
 * Matches a cell that is a number, in any notation. A merged number is not repeated in the rows that it
 * spans, since a sum would count it more than once.
 */
const NUMBER = /^[^\p{L}\d]{0,3}\d[^\p{L}]*$/u;
const MAX_REPEATED_LENGTH = 100;

export class MarkdownWriter {
  readonly #document: Document;
  readonly #noteNumbers: Map<string, number>;
  #hasArrows = false;

  constructor(document: Document) {
    this.#document = document;
    this.#noteNumbers = new Map(document.notes.map(({ id }, index) => [id, index + 1]));
  }

  /**
   * Returns the document, followed by its footnotes. The caller still has to run `writeMarks` on the text.
   */
  write(): string {
    const { blocks, notes } = this.#document;
    const footnotes = notes.map(
      (note, index) => `[^${index + 1}]: ${this.#blocks(note.blocks, "\n").trim()}`,
    );
    return [this.#blocks(blocks), ...footnotes].join("\n\n");
  }

  /** Remarks for the note to the model, on how to interpret the text. Read them after `write`. */
  get remarks(): string[] {
    return nonEmpty(this.#hasArrows && "in a table, ← or ↑ is a cell that is merged with that neighbour");
  }

  #blocks(blocks: Block[] = [], separator = "\n\n"): string {
    return blocks
      .map((block) => this.#block(block))
      .filter((text) => text.trim() !== "")
      .join(separator);
  }

  #block({ kind, level = 1, content, list, table, blocks, text = "" }: Block): string {
    if (list) return this.#list(list);
    if (table) return this.#table(table);
    if (kind === "blockQuote") return this.#blocks(blocks).replace(/^/gm, "> ");
    if (kind === "codeBlock") return `\`\`\`\n${text}\n\`\`\``;
    if (kind === "math") return `$$${text}$$`;
    const words = this.#inlines(content).trim();
    return kind === "heading" && words ? `${"#".repeat(level)} ${words.replaceAll("\n", " ")}` : words;
  }

  #inlines(inlines: Inline[] = []): string {
    return inlines.map((inline) => this.#inline(inline)).join("");
  }

  #inline({ kind, text = "", content, target, noteId = "", checked }: Inline): string {
    if (kind === "lineBreak") return "\n";
    if (kind === "math") return `$${text}$`;
    if (kind === "checkbox") return checked ? "☒" : "☐";
    if (kind === "noteRef") return `[^${this.#noteNumbers.get(noteId)}]`;
    if (kind !== "link") return text;
    const words = this.#inlines(content);
    return !target || target.kind === "anchor" || target.value === words
      ? words
      : `[${words}](${target.value})`;
  }

  #list({ marker, start, items }: List): string {
    const lines = items.map(({ blocks, markerLabel }, index) => {
      const label = marker === "bullet" ? "-" : (markerLabel ?? `${ordinal(start + index, marker)}.`);
      return `${label} ${this.#blocks(blocks, "\n").replaceAll("\n", `\n ${" ".repeat(label.length)}`)}`;
    });
    return lines.join("\n");
  }

  #table({ grid, headerRows, kind }: Table): string {
    // A layout table only positions its content, which is written as ordinary paragraphs.
    if (kind === "layout") return this.#blocks(grid.flat().flatMap(({ cell }) => cell?.blocks ?? []));
    const own = grid.map((row) =>
      row.map(({ cell }) => this.#blocks(cell?.blocks, "\n").replaceAll("\n", "<br>").replaceAll("|", "\\|")),
    );
    // The text for a slot that a merged cell covers. In the cell's first column, a short text that is not a
    // number is repeated. Otherwise an arrow points toward the cell, unless that is empty.
    const covered = ({ originRow = 0, originCol = 0 }: CellSlot, column: number): string => {
      const text = own[originRow]?.[originCol] ?? "";
      if (text === "" || (originCol === column && text.length <= MAX_REPEATED_LENGTH && !NUMBER.test(text)))
        return text;
      this.#hasArrows = true;
      return originCol === column ? "↑" : "←";
    };
    const rows = grid.map((slots, row) =>
      slots.map((slot, column) => (slot.cell ? (own[row]?.[column] ?? "") : covered(slot, column))),
    );
    const width = rows.reduce((most, { length }) => Math.max(most, length), 0);
    // Markdown treats the first row as a header, and a query would then miss it. So if that row looks like
    // data (it has a number that is not a year), an empty header is added.
    if (headerRows === 0 && rows[0]?.some((cell) => NUMBER.test(cell) && !/^(?:19|20)\d\d$/.test(cell)))
      rows.unshift([]);
    rows.splice(1, 0, new Array<string>(width).fill("---"));
    const line = (cells: string[]): string =>
      `|${Array.from({ length: width }, (_, column) => (cells[column] ? ` ${cells[column]} |` : " |")).join("")}`;
    return width === 0 ? "" : rows.map(line).join("\n");
  }
}

const ROMAN = Object.entries({
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
});

/**
 * Formats a list item's number as Word displays it, since the text may refer to the item by that label. After
 * z, Word continues with aa and bb.
 */
function ordinal(number: number, marker: List["marker"]): string {
  if (marker === "decimal" || number < 1 || number > 3999) return String(number);
  let [letters, rest] = ["", number];
  if (marker.endsWith("Alpha"))
    letters = String.fromCharCode(97 + ((number - 1) % 26)).repeat(Math.ceil(number / 26));
  else
    for (const [sign, value] of ROMAN) {
      letters += sign.repeat(Math.floor(rest / value));
      rest %= value;
    }
  return marker.startsWith("upper") ? letters.toUpperCase() : letters;
}
