// Reads the cells of an ods in one pass. A cell has both its value and the text that it shows: OpenDocument 1.3, part 3, 9.1.
import { type Failure, type FileText, LOCKED } from "../../reading.js";
import { type Marks, marked, withoutMarks, writeMarks } from "../marks.js";
import type { Archive } from "../office/archive.js";
import { type Attributes, attributeIn, scanXml, type XmlListener } from "../office/xml.js";
import { NO_COMMENTS, NO_DRAWINGS, Sheet, workbookText } from "./sheet.js";
import { clockTime, isShownAsCode, plainNumber, shortDate, unitExample } from "./values.js";

/** What is in a sheet and is not read, by its element. */
const LACKING = new Map([
  ["annotation", NO_COMMENTS],
  ...["shapes", "frame", "custom-shape", "g"].map((name) => [name, NO_DRAWINGS] as const),
]);
/** No spreadsheet lets a cell have more characters in a row. */
const MAX_SPACES = 32_767;

type Style = Marks & { isHiddenSheet?: boolean };

export function readOds(archive: Archive, main: string): FileText | Failure {
  if (archive.tree("META-INF/manifest.xml")?.all("encryption-data").length) return LOCKED;
  const styles = new Map<string | undefined, Style>();
  const common = archive.part("styles.xml");
  if (common?.length) scanXml(common, { open: styleReader(styles) });
  const [sheets, lacking] = [[] as Sheet[], new Set<string>()];
  scanXml(archive.part(main) as Uint8Array, sheetReader(styles, sheets, lacking));
  return workbookText(sheets, [...lacking]);
}

function styleReader(styles: Map<string | undefined, Style>): XmlListener["open"] {
  let style: Style = {};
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

function sheetReader(
  styles: Map<string | undefined, Style>,
  sheets: Sheet[],
  lacking: Set<string>,
): XmlListener {
  const readStyle = styleReader(styles);
  let sheet: Sheet | undefined;
  let [row, column, rowCount] = [0, 0, 1];
  /** The style of each column's cells, where they name none. */
  let columnStyles: (string | undefined)[] = [];
  let cell: Attributes | undefined;
  let cellMarks: Marks = {};
  let paragraphs: string[] = [];
  /** The marks of the paragraph and of each span that is open in it. */
  const spans: Marks[] = [];
  /** How deep the scan is inside something that is not read. */
  let skipped = 0;

  const count = (attributes: Attributes, name: string): number =>
    Math.max(Number.parseInt(attributeIn(attributes, name) ?? "", 10) || 1, 1);
  const add = (text: string): void => {
    const marks = spans.at(-1);
    if (marks && skipped === 0) paragraphs.push(paragraphs.pop() + marked(text, marks));
  };

  function openInCell(name: string, attributes: () => Attributes): void {
    if (name === "p" || name === "h") {
      paragraphs.push("");
      spans.push(cellMarks);
    } else if (name === "span")
      spans.push({ ...spans.at(-1), ...styles.get(attributeIn(attributes(), "style-name")) });
    else if (name === "s") add(" ".repeat(Math.min(count(attributes(), "c"), MAX_SPACES)));
    else if (name === "tab" || name === "line-break") add(name === "tab" ? "\t" : "\n");
  }

  function endCell(attributes: Attributes, into: Sheet): void {
    const columnCount = count(attributes, "number-columns-repeated");
    const text = cellText(attributes, paragraphs.join("\n"), cellMarks, column, into);
    // An empty cell may be repeated to the sheet's very end.
    for (let down = 0; down < rowCount && text !== ""; down++)
      for (let across = 0; across < columnCount; across++) into.set(row + down, column + across, text);
    const rowsSpanned = count(attributes, "number-rows-spanned");
    if (rowsSpanned > 1) into.merges.push({ top: row, left: column, bottom: row + rowsSpanned - 1 });
    column += columnCount;
  }

  return {
    open(name, attributes, prefix) {
      if (skipped > 0 || (sheet && LACKING.has(name))) {
        if (skipped++ === 0) lacking.add(LACKING.get(name) as string);
      } else if (cell) openInCell(name, attributes);
      else if (name === "table-cell" || name === "covered-table-cell") {
        [cell, paragraphs] = [attributes(), []];
        cellMarks = { struck: styles.get(attributeIn(cell, "style-name") ?? columnStyles[column])?.struck };
      } else if (name === "table") {
        const { isHiddenSheet = false } = styles.get(attributeIn(attributes(), "style-name")) ?? {};
        const title = attributeIn(attributes(), "name");
        sheet = new Sheet(title ?? "", isHiddenSheet);
        // A table with no name is the cache of a link to another program.
        if (title !== undefined) sheets.push(sheet);
        [row, columnStyles] = [0, []];
      } else if (sheet && (name === "table-row" || name === "table-column")) {
        const own = attributes();
        if ((attributeIn(own, "visibility") ?? "visible") !== "visible") sheet.hidden++;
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
      if (skipped > 0) skipped--;
      else if (name === "p" || name === "h" || name === "span") spans.pop();
      else if (name === "table-row") row += rowCount;
      else if (cell && name.endsWith("table-cell")) {
        if (sheet) endCell(cell, sheet);
        cell = undefined;
      }
    },
  };
}

function cellText(cell: Attributes, words: string, marks: Marks, column: number, sheet: Sheet): string {
  const type = attributeIn(cell, "value-type");
  if (type !== undefined && type !== "string")
    return writeMarks(marked(valueText(cell, type, withoutMarks(words), column, sheet), marks));
  const formula = type === undefined && words === "" ? attributeIn(cell, "formula") : undefined;
  if (formula) sheet.formulas++;
  return formula?.replace(/^\w+:/, "") ?? (writeMarks(words) || (attributeIn(cell, "string-value") ?? ""));
}

function valueText(cell: Attributes, type: string, shown: string, column: number, sheet: Sheet): string {
  const literal = attributeIn(cell, /^(?:date|time|boolean)$/.test(type) ? `${type}-value` : "value");
  // A formula that has failed is saved with the value 0.
  if (literal === undefined || /^(?:#[A-Z]|Err:\d)/.test(shown)) return shown;
  if (type === "boolean") return literal;
  if (type === "date") return shortDate(literal);
  if (type === "time") return durationOf(literal) ?? shown;
  if (isShownAsCode(Number(literal), shown)) return shown.trim();
  const plain = plainNumber(literal);
  sheet.noteUnit(column, unitExample(plain, shown));
  return plain;
}

/** Reads an ISO 8601 duration, such as "PT36H00M00S". */
function durationOf(iso: string): string | undefined {
  const [, sign, ...amounts] = /^(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?$/.exec(iso) ?? [];
  const seconds = [86_400, 3600, 60, 1].reduce(
    (sum, unit, index) => sum + unit * Number(amounts[index] ?? 0),
    0,
  );
  return sign === undefined ? undefined : clockTime(seconds * (sign ? -1000 : 1000));
}
