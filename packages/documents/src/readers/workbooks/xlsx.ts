// Reads the cells of an Excel workbook (xlsx) in one pass over each sheet's XML. No spreadsheet library is
// used, since those give a cell's value or its format, but not both. The elements are those of ECMA-376, part
// 1, section 18. A cell `c` has a value `v` and a formula `f`, and the attributes `r` (address), `s` (style)
// and `t` (type). The types are "s" (an index into the shared strings), "inlineStr", "str" (a formula's text
// result), "e" (error), "b" (boolean) and "d" (date); any other is a number.
import { type DocumentFailure, type FileText, nonEmpty, unlessCorrupt } from "../../jobs.js";
import { type FormatMarks, marked, writeMarks } from "../marks.js";
import { type OfficeArchive, pathOf } from "../office/archive.js";
import {
  isOn,
  isTrue,
  type OfficeAttributes,
  type OfficeElement,
  type OfficeXmlListener,
  scanXml,
} from "../office/xml.js";
import { NO_COMMENTS, NO_DRAWINGS, Sheet, workbookText } from "./sheet.js";
import { type ExcelNumberFormat, numberFormat, plainNumber, shortDate } from "./values.js";

interface XlsxWorkbook {
  strings: XlsxString[];
  /** The cell styles, indexed by a cell's `s` attribute. */
  styles: (ExcelNumberFormat & { isStruck: boolean })[];
  /** Whether the program that wrote the file left its formulas to be calculated when it is next opened. */
  isUncalculated: boolean;
}

export function readXlsx(archive: OfficeArchive, main: string): FileText | DocumentFailure {
  const root = archive.tree(main) as OfficeElement;
  const related = archive.relationships(main);
  const workbook: XlsxWorkbook = {
    strings: sharedStrings(archive.part(pathOf(related, "sharedStrings") ?? "xl/sharedStrings.xml")),
    styles: stylesIn(
      archive.tree(pathOf(related, "styles")),
      isTrue(root.child("workbookPr")?.get("date1904")),
    ),
    isUncalculated: isTrue(root.child("calcPr")?.get("fullCalcOnLoad")),
  };
  const byId = new Map(related.map((each) => [each.id, each]));
  const sheets = (root.child("sheets")?.elements ?? []).map((entry) => {
    const newSheet = (): Sheet =>
      new Sheet(unescaped(entry.get("name") ?? ""), /hidden/i.test(entry.get("state") ?? ""));
    const { type, path } = byId.get(entry.get(":id")) ?? {};
    if (type === "chartsheet")
      return Object.assign(newSheet(), { emptyReason: "a chart, which is not read" });
    // A macro module is listed as a sheet, but has no XML of its own.
    if (!entry.get(":id")) return newSheet();
    const part = archive.part(path);
    const sheet = part && unlessCorrupt(() => readCells(part, newSheet(), workbook));
    return sheet ?? Object.assign(newSheet(), { emptyReason: "corrupt" });
  });
  return workbookText(
    sheets,
    nonEmpty(
      archive.has(/(?:^|\/)comments[^/]*(?:\/|\.xml$)/) && NO_COMMENTS,
      archive.has(/drawings\/drawing/) && NO_DRAWINGS,
    ),
  );
}

function stylesIn(root: OfficeElement | undefined, is1904: boolean): XlsxWorkbook["styles"] {
  const patterns = new Map(
    root?.child("numFmts")?.elements.map((each) => [each.get("numFmtId"), each.get("formatCode")]),
  );
  const fonts = root?.child("fonts")?.all("font") ?? [];
  const formats = new Map<string, ExcelNumberFormat>();
  return (root?.child("cellXfs")?.all("xf") ?? []).map((style) => {
    const id = style.get("numFmtId") ?? "0";
    if (!formats.has(id)) formats.set(id, numberFormat(Number(id), patterns.get(id), is1904));
    return { ...formats.get(id), isStruck: isOn(fonts[Number(style.get("fontId"))]?.child("strike")) };
  });
}

/**
 * Decodes Excel's escapes, such as _x000D_, for characters that XML can't hold. Also normalises line breaks,
 * which may have a carriage return in either form.
 */
function unescaped(text: string): string {
  return text
    .replace(/_x([\da-f]{4})_/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)))
    .replace(/\r\r?\n/g, "\n");
}

/**
 * A string in two forms: for a normal cell, and for a cell whose font is struck out. A run that has its own
 * font is the same in both.
 */
type XlsxString = [usual: string, struck: string];

const bothForms = (text: string): XlsxString => [text, text && `~~${text}~~`];

/**
 * Collects the text of one string, which may consist of several formatted runs. Its phonetic guide (`rPh`) is
 * skipped.
 */
class RichText implements OfficeXmlListener {
  #runs: { text: string; marks: FormatMarks | undefined }[] = [];
  #marks: FormatMarks | undefined;
  #isInText = false;
  #isInPhonetic = false;

  open(name: string, attributes: () => OfficeAttributes): void {
    if (name === "t") this.#isInText = !this.#isInPhonetic;
    else if (name === "rPh") this.#isInPhonetic = true;
    else if (name === "rPr") this.#marks = {};
    else if (name === "strike") this.#marks = { ...this.#marks, struck: isTrue(attributes().val ?? "1") };
    else if (name === "vertAlign") this.#marks = { ...this.#marks, [attributes().val ?? ""]: true };
  }

  close(name: string): void {
    if (name === "t") this.#isInText = false;
    else if (name === "rPh") this.#isInPhonetic = false;
    else if (name === "r") this.#marks = undefined;
  }

  text(text: string): void {
    if (this.#isInText) this.#runs.push({ text: unescaped(text), marks: this.#marks });
  }

  /** Returns the string collected so far, and starts the next. */
  take(): XlsxString {
    const runs = this.#runs.splice(0);
    if (runs.length < 2 && !runs[0]?.marks) return bothForms(runs[0]?.text ?? "");
    const written = (struck: boolean): string =>
      writeMarks(runs.map(({ text, marks = { struck } }) => marked(text, marks)).join(""));
    return [written(false), written(true)];
  }
}

function sharedStrings(part: Uint8Array | undefined): XlsxString[] {
  const [strings, rich] = [[] as XlsxString[], new RichText()];
  if (part?.length)
    scanXml(part, {
      open: (name, attributes) => rich.open(name, attributes),
      close: (name) => (name === "si" ? strings.push(rich.take()) : rich.close(name)),
      text: (text) => rich.text(text),
    });
  return strings;
}

/** Parses an address such as "B7" into a row and a column, counting from 0. */
function parseAddress(address: string): [row: number, column: number] {
  let [column, at] = [0, 0];
  for (; address.charCodeAt(at) >= 65; at++) column = column * 26 + (address.charCodeAt(at) & 31);
  return [Number(address.slice(at)) - 1, column - 1];
}

function readCells(part: Uint8Array, sheet: Sheet, { strings, styles, isUncalculated }: XlsxWorkbook): Sheet {
  const rich = new RichText();
  let [row, column] = [-1, -1];
  let cell: OfficeAttributes | undefined;
  let [element, value, hasValue] = ["", "", false];
  let formula: string | undefined;
  /**
   * The text to show for each group of cells that share a formula. Only the group's first cell contains the
   * formula.
   */
  const shared = new Map<string | undefined, string>();
  let group: string | undefined;
  /**
   * The formulas whose saved value is 0, which a program that can't calculate may save for all of them. They
   * are shown as formulas at the end, unless one formula has another value, which sets this to `undefined`.
   */
  let zeros: [row: number, column: number, formula: string][] | undefined = isUncalculated ? [] : undefined;

  function textOf(attributes: OfficeAttributes): string {
    const { t: type, s = "0" } = attributes;
    // The index into an `XlsxString`: 1 selects the struck-out form.
    const form = styles[Number(s)]?.isStruck ? 1 : 0;
    if (type === "s" && value !== "") return strings[Number(value)]?.[form] ?? "#REF!";
    const text = type === "inlineStr" ? rich.take()[form] : "";
    return text || (form ? bothForms(valueText(attributes))[form] : valueText(attributes));
  }

  function valueText({ t: type, s = "0" }: OfficeAttributes): string {
    if (value === "" || type === "str" || type === "inlineStr" || type === "e") return unescaped(value);
    if (type === "b") return String(isTrue(value));
    if (type === "d") return shortDate(value);
    const style = styles[Number(s)];
    sheet.recordUnit(column, style?.unit);
    return style?.write && Number.isFinite(Number(value))
      ? style.write(Number(value))
      : plainNumber(value.trim());
  }

  function endCell(attributes: OfficeAttributes): void {
    const text = textOf(attributes);
    sheet.set(row, column, text);
    if (formula === undefined) return;
    if (formula && group) shared.set(group, `=(like ${attributes.r}: ${formula})`);
    const written = formula ? `=${formula}` : (shared.get(group) ?? "=(formula)");
    // An empty cell has no saved value, unless its formula has really produced an empty string.
    if (text === "" && (attributes.t !== "str" || !hasValue)) showFormula(row, column, written);
    else if (value === "0") zeros?.push([row, column, written]);
    else zeros = undefined;
  }

  function showFormula(...place: [row: number, column: number, formula: string]): void {
    sheet.set(...place);
    sheet.unsavedFormulaCount++;
  }

  scanXml(part, {
    open(name, attributes) {
      element = name;
      if (name === "c") {
        cell = attributes();
        if (cell.r) [row, column] = parseAddress(cell.r);
        else column++;
        [value, formula, hasValue] = ["", undefined, false];
      } else if (name === "v") hasValue = true;
      else if (name === "f" && cell) [formula, group] = ["", attributes().si];
      else if (cell) rich.open(name, attributes);
      else if (name === "row" || name === "col") {
        const { r, hidden } = attributes();
        if (name === "row") [row, column] = [r ? Number(r) - 1 : row + 1, -1];
        if (isTrue(hidden)) sheet.hiddenCount++;
      } else if (name === "mergeCell") {
        const [[top, left] = [0, 0], [bottom] = [0]] = (attributes().ref ?? "").split(":").map(parseAddress);
        sheet.merges.push({ top, left, bottom });
      }
    },
    text(text) {
      if (element === "v") value += text;
      else if (element === "f" && cell) formula += text;
      else rich.text(text);
    },
    close(name) {
      element = "";
      if (name !== "c") return rich.close(name);
      endCell(cell as OfficeAttributes);
      cell = undefined;
    },
  });
  for (const zero of zeros ?? []) showFormula(...zero);
  return sheet;
}
