// Reads the cells of an OpenDocument spreadsheet (ods) in one pass over its XML. Each cell has both its value
// and the text that it displays (OpenDocument 1.3, part 3, section 9.1). "Marks" are the formatting that is
// kept: struck-out, superscript and subscript text.
import { type DocumentFailure, type FileText, LOCKED } from "../../jobs.js";
import { type FormatMarks, marked, withoutMarks, writeMarks } from "../marks.js";
import type { OfficeArchive } from "../office/archive.js";
import { attributeIn, type OfficeAttributes, type OfficeXmlListener, scanXml } from "../office/xml.js";
import { NO_COMMENTS, NO_DRAWINGS, Sheet, workbookText } from "./sheet.js";
import { clockTime, isShownAsCode, plainNumber, shortDate, unitExample } from "./values.js";

/** The elements in a sheet that are not read, and the remark that tells the model so. */
const OMITTED_ELEMENTS = new Map([
  ["annotation", NO_COMMENTS],
  ...["shapes", "frame", "custom-shape", "g"].map((name) => [name, NO_DRAWINGS] as const),
]);
/**
 * The most spaces that one element may expand to. No spreadsheet program allows more consecutive characters
 * in a cell.
 */
const MAX_SPACES = 32_767;

type OdsStyle = FormatMarks & { isHiddenSheet?: boolean };

export function readOds(archive: OfficeArchive, main: string): FileText | DocumentFailure {
  if (archive.tree("META-INF/manifest.xml")?.all("encryption-data").length) return LOCKED;
  const styles = new Map<string | undefined, OdsStyle>();
  const common = archive.part("styles.xml");
  if (common?.length) scanXml(common, { open: styleReader(styles) });
  const [sheets, omitted] = [[] as Sheet[], new Set<string>()];
  scanXml(archive.part(main) as Uint8Array, sheetReader(styles, sheets, omitted));
  return workbookText(sheets, [...omitted]);
}

/** Returns a listener for opening tags that collects named styles into `styles`. */
function styleReader(styles: Map<string | undefined, OdsStyle>): OfficeXmlListener["open"] {
  let style: OdsStyle = {};
  return (name, attributes) => {
    const get = (key: string): string | undefined => attributeIn(attributes(), key);
    if (name === "style") {
      style = { ...styles.get(get("parent-style-name")) };
      styles.set(get("name"), style);
    } else if (name === "table-properties") style.isHiddenSheet = get("display") === "false";
    else if (name === "text-properties") {
      const [lines, position] = [
        [get("text-line-through-style"), get("text-line-through-type")],
        get("text-position"),
      ];
      if (lines.some(Boolean)) style.struck = !lines.includes("none");
      if (position)
        Object.assign(style, {
          superscript: /^(?:super|[1-9])/.test(position),
          subscript: /^(?:sub|-)/.test(position),
        });
    } else if (name.endsWith("-style")) style = {};
  };
}

/**
 * Returns a listener for content.xml that fills `sheets`, and adds remarks on content that is not read to
 * `omitted`.
 */
function sheetReader(
  styles: Map<string | undefined, OdsStyle>,
  sheets: Sheet[],
  omitted: Set<string>,
): OfficeXmlListener {
  const readStyle = styleReader(styles);
  let sheet: Sheet | undefined;
  // `rowCount` is the number of times that the current row is repeated.
  let [row, column, rowCount] = [0, 0, 1];
  /** The default style of each column, for cells that name none. */
  let columnStyles: (string | undefined)[] = [];
  let cell: OfficeAttributes | undefined;
  let cellMarks: FormatMarks = {};
  let paragraphs: string[] = [];
  /** The formatting marks of the open paragraph, and of each span that is open inside it. */
  const spans: FormatMarks[] = [];
  /** The depth of the scan inside an omitted element, or 0 outside any. */
  let skipDepth = 0;

  const count = (attributes: OfficeAttributes, name: string): number =>
    Math.max(Number.parseInt(attributeIn(attributes, name) ?? "", 10) || 1, 1);
  const add = (text: string): void => {
    const marks = spans.at(-1);
    if (marks && skipDepth === 0) paragraphs.push(paragraphs.pop() + marked(text, marks));
  };

  /** Handles a paragraph (`p`), a heading (`h`), a span, or white space. `s` stands for `c` spaces. */
  function openInCell(name: string, attributes: () => OfficeAttributes): void {
    if (name === "p" || name === "h") {
      paragraphs.push("");
      spans.push(cellMarks);
    } else if (name === "span")
      spans.push({ ...spans.at(-1), ...styles.get(attributeIn(attributes(), "style-name")) });
    else if (name === "s") add(" ".repeat(Math.min(count(attributes(), "c"), MAX_SPACES)));
    else if (name === "tab" || name === "line-break") add(name === "tab" ? "\t" : "\n");
  }

  function endCell(attributes: OfficeAttributes, into: Sheet): void {
    const columnCount = count(attributes, "number-columns-repeated");
    const text = cellText(attributes, paragraphs.join("\n"), cellMarks, column, into);
    // Empty cells are skipped, since one may be repeated to the very end of the sheet.
    for (let down = 0; down < rowCount && text !== ""; down++)
      for (let across = 0; across < columnCount; across++) into.set(row + down, column + across, text);
    const rowsSpanned = count(attributes, "number-rows-spanned");
    if (rowsSpanned > 1) into.merges.push({ top: row, left: column, bottom: row + rowsSpanned - 1 });
    column += columnCount;
  }

  return {
    open(name, attributes, prefix) {
      if (skipDepth > 0 || (sheet && OMITTED_ELEMENTS.has(name))) {
        if (skipDepth++ === 0) omitted.add(OMITTED_ELEMENTS.get(name) as string);
      } else if (cell) openInCell(name, attributes);
      else if (name === "table-cell" || name === "covered-table-cell") {
        [cell, paragraphs] = [attributes(), []];
        cellMarks = { struck: styles.get(attributeIn(cell, "style-name") ?? columnStyles[column])?.struck };
      } else if (name === "table") {
        const { isHiddenSheet = false } = styles.get(attributeIn(attributes(), "style-name")) ?? {};
        const title = attributeIn(attributes(), "name");
        sheet = new Sheet(title ?? "", isHiddenSheet);
        // A table with no name is not a sheet, but the cached data of a link to another program.
        if (title !== undefined) sheets.push(sheet);
        [row, columnStyles] = [0, []];
      } else if (sheet && (name === "table-row" || name === "table-column")) {
        const own = attributes();
        if ((attributeIn(own, "visibility") ?? "visible") !== "visible") sheet.hiddenCount++;
        if (name === "table-row") [column, rowCount] = [0, count(own, "number-rows-repeated")];
        else {
          const repeated = new Array<string | undefined>(
            Math.min(count(own, "number-columns-repeated"), 16_384),
          );
          columnStyles.push(...repeated.fill(attributeIn(own, "default-cell-style-name")));
        }
      } else if (!sheet) readStyle(name, attributes, prefix);
    },
    text: add,
    close(name) {
      if (skipDepth > 0) skipDepth--;
      else if (name === "p" || name === "h" || name === "span") spans.pop();
      else if (name === "table-row") row += rowCount;
      else if (cell && name.endsWith("table-cell")) {
        if (sheet) endCell(cell, sheet);
        cell = undefined;
      }
    },
  };
}

/** A cell's text for the CSV: its typed value, its displayed text, or its formula if no value was saved. */
function cellText(
  cell: OfficeAttributes,
  words: string,
  marks: FormatMarks,
  column: number,
  sheet: Sheet,
): string {
  const type = attributeIn(cell, "value-type");
  if (type !== undefined && type !== "string")
    return writeMarks(marked(valueText(cell, type, withoutMarks(words), column, sheet), marks));
  const formula = type === undefined && words === "" ? attributeIn(cell, "formula") : undefined;
  if (formula) sheet.unsavedFormulaCount++;
  return formula?.replace(/^\w+:/, "") ?? (writeMarks(words) || (attributeIn(cell, "string-value") ?? ""));
}

function valueText(
  cell: OfficeAttributes,
  type: string,
  shown: string,
  column: number,
  sheet: Sheet,
): string {
  const literal = attributeIn(cell, /^(?:date|time|boolean)$/.test(type) ? `${type}-value` : "value");
  // A formula that failed is saved with the value 0, so its displayed error is used instead.
  if (literal === undefined || /^(?:#[A-Z]|Err:\d)/.test(shown)) return shown;
  if (type === "boolean") return literal;
  if (type === "date") return shortDate(literal);
  if (type === "time") return durationOf(literal) ?? shown;
  if (isShownAsCode(Number(literal), shown)) return shown.trim();
  const plain = plainNumber(literal);
  sheet.recordUnit(column, unitExample(plain, shown));
  return plain;
}

/**
 * Converts an ISO 8601 duration, such as "PT36H00M00S", to "36:00:00". Returns `undefined` if it can't be
 * parsed.
 */
function durationOf(iso: string): string | undefined {
  const [, sign, ...amounts] = /^(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?$/.exec(iso) ?? [];
  const seconds = [86_400, 3600, 60, 1].reduce(
    (sum, unit, index) => sum + unit * Number(amounts[index] ?? 0),
    0,
  );
  return sign === undefined ? undefined : clockTime(seconds * (sign ? -1000 : 1000));
}
