// Reads the cells of an xlsx in one pass over each sheet. The elements are those of ECMA-376, part 1, section 18.
import { type Failure, type FileText, said, unlessCorrupt } from "../../reading.js";
import { type Marks, marked, writeMarks } from "../marks.js";
import { type Archive, pathOf } from "../office/archive.js";
import { type Attributes, type Element, isOn, isTrue, scanXml, type XmlListener } from "../office/xml.js";
import { NO_COMMENTS, NO_DRAWINGS, Sheet, workbookText } from "./sheet.js";
import { type NumberFormat, numberFormat, plainNumber, shortDate } from "./values.js";

interface Workbook {
  strings: Text[];
  /** By a cell's `s`. */
  styles: (NumberFormat & { isStruck: boolean })[];
  /** Whether the program that wrote it has left the formulas for a spreadsheet to work out. */
  isUncalculated: boolean;
}

export function readXlsx(archive: Archive, main: string): FileText | Failure {
  const root = archive.tree(main) as Element;
  const related = archive.relationships(main);
  const workbook: Workbook = {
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
    if (type === "chartsheet") return Object.assign(newSheet(), { absence: "a chart, which is not read" });
    // A module of macros is listed as a sheet, and has no part.
    if (!entry.get(":id")) return newSheet();
    const part = archive.part(path);
    const sheet = part && unlessCorrupt(() => readCells(part, newSheet(), workbook));
    return sheet ?? Object.assign(newSheet(), { absence: "corrupt" });
  });
  return workbookText(
    sheets,
    said(
      archive.has(/(?:^|\/)comments[^/]*(?:\/|\.xml$)/) && NO_COMMENTS,
      archive.has(/drawings\/drawing/) && NO_DRAWINGS,
    ),
  );
}

function stylesIn(root: Element | undefined, is1904: boolean): Workbook["styles"] {
  const patterns = new Map(
    root?.child("numFmts")?.elements.map((each) => [each.get("numFmtId"), each.get("formatCode")]),
  );
  const fonts = root?.child("fonts")?.all("font") ?? [];
  const formats = new Map<string, NumberFormat>();
  return (root?.child("cellXfs")?.all("xf") ?? []).map((style) => {
    const id = style.get("numFmtId") ?? "0";
    if (!formats.has(id)) formats.set(id, numberFormat(Number(id), patterns.get(id), is1904));
    return { ...formats.get(id), isStruck: isOn(fonts[Number(style.get("fontId"))]?.child("strike")) };
  });
}

/** Excel writes a character that XML can't hold as _x000D_, and a line break in either way. */
function unescaped(text: string): string {
  return text
    .replace(/_x([\da-f]{4})_/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)))
    .replace(/\r\r?\n/g, "\n");
}

/** A text as it reads in a usual cell, and in one whose font is struck out. A run with a font of its own reads alike in both. */
type Text = [usual: string, struck: string];

const inEitherCell = (text: string): Text => [text, text && `~~${text}~~`];

/** Gathers the text of one string, which may come in runs with formatting, and with a guide to its pronunciation. */
class RichText implements XmlListener {
  #runs: { text: string; marks: Marks | undefined }[] = [];
  #marks: Marks | undefined;
  #isInText = false;
  #isInGuide = false;

  open(name: string, attributes: () => Attributes): void {
    if (name === "t") this.#isInText = !this.#isInGuide;
    else if (name === "rPh") this.#isInGuide = true;
    else if (name === "rPr") this.#marks = {};
    else if (name === "strike") this.#marks = { ...this.#marks, struck: isTrue(attributes().val ?? "1") };
    else if (name === "vertAlign") this.#marks = { ...this.#marks, [attributes().val ?? ""]: true };
  }

  close(name: string): void {
    if (name === "t") this.#isInText = false;
    else if (name === "rPh") this.#isInGuide = false;
    else if (name === "r") this.#marks = undefined;
  }

  text(text: string): void {
    if (this.#isInText) this.#runs.push({ text: unescaped(text), marks: this.#marks });
  }

  take(): Text {
    const runs = this.#runs.splice(0);
    if (runs.length < 2 && !runs[0]?.marks) return inEitherCell(runs[0]?.text ?? "");
    const written = (struck: boolean): string =>
      writeMarks(runs.map(({ text, marks = { struck } }) => marked(text, marks)).join(""));
    return [written(false), written(true)];
  }
}

function sharedStrings(part: Uint8Array | undefined): Text[] {
  const [strings, rich] = [[] as Text[], new RichText()];
  if (part?.length)
    scanXml(part, {
      open: (name, attributes) => rich.open(name, attributes),
      close: (name) => (name === "si" ? strings.push(rich.take()) : rich.close(name)),
      text: (text) => rich.text(text),
    });
  return strings;
}

/** The row and the column of an address such as "B7", from 0. */
function placeOf(address: string): [row: number, column: number] {
  let [column, at] = [0, 0];
  for (; address.charCodeAt(at) >= 65; at++) column = column * 26 + (address.charCodeAt(at) & 31);
  return [Number(address.slice(at)) - 1, column - 1];
}

function readCells(part: Uint8Array, sheet: Sheet, { strings, styles, isUncalculated }: Workbook): Sheet {
  const rich = new RichText();
  let [row, column] = [-1, -1];
  let cell: Attributes | undefined;
  let [element, value, hasValue] = ["", "", false];
  let formula: string | undefined;
  /** The first formula of each group that shares one, for its other cells, which don't repeat it. */
  const shared = new Map<string | undefined, string>();
  let group: string | undefined;
  /** A program that can't calculate may save 0 for every formula. */
  let zeros: [row: number, column: number, formula: string][] | undefined = isUncalculated ? [] : undefined;

  function textOf(attributes: Attributes): string {
    const { t: type, s = "0" } = attributes;
    const form = styles[Number(s)]?.isStruck ? 1 : 0;
    if (type === "s" && value !== "") return strings[Number(value)]?.[form] ?? "#REF!";
    const text = type === "inlineStr" ? rich.take()[form] : "";
    return text || (form ? inEitherCell(valueText(attributes))[form] : valueText(attributes));
  }

  function valueText({ t: type, s = "0" }: Attributes): string {
    if (value === "" || type === "str" || type === "inlineStr" || type === "e") return unescaped(value);
    if (type === "b") return String(isTrue(value));
    if (type === "d") return shortDate(value);
    const style = styles[Number(s)];
    sheet.noteUnit(column, style?.unit);
    return style?.write && Number.isFinite(Number(value))
      ? style.write(Number(value))
      : plainNumber(value.trim());
  }

  function endCell(attributes: Attributes): void {
    const text = textOf(attributes);
    sheet.set(row, column, text);
    if (formula === undefined) return;
    if (formula && group) shared.set(group, `=(like ${attributes.r}: ${formula})`);
    const written = formula ? `=${formula}` : (shared.get(group) ?? "=(formula)");
    if (text === "" && (attributes.t !== "str" || !hasValue)) showFormula(row, column, written);
    else if (value === "0") zeros?.push([row, column, written]);
    else zeros = undefined;
  }

  function showFormula(...place: [row: number, column: number, formula: string]): void {
    sheet.set(...place);
    sheet.formulas++;
  }

  scanXml(part, {
    open(name, attributes) {
      element = name;
      if (name === "c") {
        cell = attributes();
        if (cell.r) [row, column] = placeOf(cell.r);
        else column++;
        [value, formula, hasValue] = ["", undefined, false];
      } else if (name === "v") hasValue = true;
      else if (name === "f" && cell) [formula, group] = ["", attributes().si];
      else if (cell) rich.open(name, attributes);
      else if (name === "row" || name === "col") {
        const { r, hidden } = attributes();
        if (name === "row") [row, column] = [r ? Number(r) - 1 : row + 1, -1];
        if (isTrue(hidden)) sheet.hidden++;
      } else if (name === "mergeCell") {
        const [[top, left] = [0, 0], [bottom] = [0]] = (attributes().ref ?? "").split(":").map(placeOf);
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
      endCell(cell as Attributes);
      cell = undefined;
    },
  });
  for (const zero of zeros ?? []) showFormula(...zero);
  return sheet;
}
