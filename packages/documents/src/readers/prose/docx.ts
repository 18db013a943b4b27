// Converts a Word file (docx) to Markdown. This folder reads docx and pptx with the library anydoc, which
// handles lists, tables, footnotes, equations and charts, but silently drops or misreads other content. So
// that content is first rewritten in the XML as plain runs of text, and anydoc's output is then checked for
// missing text. The elements are those of ECMA-376, part 1, section 17: `p` is a paragraph, `r` a run, `t`
// its text, and a name that ends in `Pr` holds properties. A "part" is an XML file in the docx.
import { type DocumentFailure, type FileText, nonEmpty } from "../../jobs.js";
import { type FormatMarks, marked, writeMarks } from "../marks.js";
import { parseWithAnydoc } from "../office/anydoc.js";
import { type OfficeArchive, pathOf } from "../office/archive.js";
import { isOn, type OfficeElement } from "../office/xml.js";
import { chosenContent, decodeSymbolFont, objectPlaceholder } from "./drawings.js";
import { MarkdownWriter } from "./markdown.js";
import { UNPLACED_REMARK, unplacedText } from "./unplaced-text.js";

export function readDocx(archive: OfficeArchive, main: string): FileText | DocumentFailure {
  const related = archive.relationships(main);
  const rewriter = new DocxRewriter(
    archive.tree(pathOf(related, "styles")),
    archive.tree(pathOf(related, "comments")),
  );
  const document = rewriter.rewrite(archive.tree(main) as OfficeElement);
  const headersAndFooters = related.flatMap(({ type, path }) => {
    const part = (type === "header" || type === "footer") && archive.tree(path);
    const words = part && rewriter.plainTextOf(part);
    return words ? `[Page ${type}: ${words}]` : [];
  });
  archive.replace(main, document);
  for (const { type, path } of related) {
    const notes = (type === "footnotes" || type === "endnotes") && archive.tree(path);
    if (notes) archive.replace(path, rewriter.rewrite(notes));
  }

  const writer = new MarkdownWriter(parseWithAnydoc(archive.zip(), "docx"));
  const written = writer.write();
  const skipped = unplacedText(written, rewriter.runs);
  const text = writeMarks([written + skipped, ...new Set(headersAndFooters)].join("\n\n")).trim();
  if (text !== "" && text.replaceAll("[picture]", "").trim() === "")
    return { failure: "it has only pictures, and may be a scan" };
  return { text, remarks: nonEmpty(...rewriter.remarks, ...writer.remarks, skipped && UNPLACED_REMARK) };
}

/** The elements of tracked changes, and the formatting mark that each gives to its text. */
const TRACKED_CHANGES = new Map<string, FormatMarks>([
  ["ins", { inserted: true }],
  ["moveTo", { inserted: true }],
  ["del", { deleted: true }],
  ["moveFrom", { deleted: true }],
]);
const TRACKED_CHANGES_REMARK = "with changes that are only proposed, in <ins> and <del>";
const DRAWINGS = ["drawing", "pict", "object"];
/** Elements that only wrap their content. */
const WRAPPERS = ["smartTag", "customXml", "dir", "bdo"];
/** The instructions of fields that display nothing, or that may legitimately be empty. */
const SILENT_FIELDS =
  /^(?:XE|T[ACD]|RD|SET|ASK|ADVANCE|ADDIN|PRIVATE|PRINT|IF|NEXT\w*|FORM\w+|SHAPE|EMBED|INCLUDEPICTURE|HYPERLINK)\b|\\h\b(?<=SEQ.*)/i;

/**
 * A Word field, such as a page number or a cross-reference, that spans several runs: first its instruction,
 * and then its saved value.
 */
interface DocxField {
  instruction: string;
  /** The length of `runs` when the field's value began. Unset while its instruction is still being read. */
  valueFrom?: number;
}

/**
 * Rewrites a docx's XML in place, so that anydoc keeps tracked changes, comments, fields, symbols, check
 * boxes and meaningful formatting.
 */
class DocxRewriter {
  /** Every run of text that anydoc is given. Its output is checked against these. */
  readonly runs: string[] = [];
  readonly remarks = new Set<string>();
  readonly #styles: Map<string | undefined, OfficeElement>;
  readonly #comments: Map<string | undefined, OfficeElement>;
  /** The fields that are open at this point in the document, outermost first. */
  readonly #fields: DocxField[] = [];
  /**
   * The prefix of WordprocessingML in the current part. It is needed because equations and drawings have
   * elements with the same local names.
   */
  #prefix = "";

  constructor(styles: OfficeElement | undefined, comments: OfficeElement | undefined) {
    this.#styles = new Map(styles?.elements.map((style) => [style.get("styleId"), style]));
    this.#comments = new Map(comments?.elements.map((comment) => [comment.get("id"), comment]));
  }

  rewrite(root: OfficeElement): OfficeElement {
    const outer = this.#prefix;
    this.#prefix = root.prefix;
    root.children = this.#rewriteChildren(root, {});
    this.#prefix = outer;
    return root;
  }

  /**
   * Returns the text of something that anydoc doesn't read, such as a header or a comment, on one line. Its
   * runs are not added to `runs`.
   */
  plainTextOf(root: OfficeElement): string {
    const from = this.runs.length;
    const paragraphs = this.rewrite(root).all("p");
    this.runs.length = from;
    const lines = paragraphs.map((paragraph) =>
      paragraph
        .all("t")
        .map(({ text }) => text)
        .join(""),
    );
    return lines.join(" ").replace(/\s+/g, " ").trim();
  }

  #rewriteChildren(parent: OfficeElement, marks: FormatMarks, font?: string): (OfficeElement | string)[] {
    return parent.children.flatMap((child) =>
      typeof child === "string" ? child : this.#rewriteElement(child, marks, font),
    );
  }

  /** Rewrites an element, and returns the nodes that replace it. */
  #rewriteElement(
    element: OfficeElement,
    marks: FormatMarks,
    font?: string,
  ): OfficeElement | (OfficeElement | string)[] {
    const { name } = element;
    if (name === "AlternateContent")
      return chosenContent(element).flatMap((each) => this.#rewriteElement(each, marks, font));
    if (element.prefix !== this.#prefix) {
      // An equation's text is not added to `runs`: anydoc converts it to LaTeX, so it would not be found in
      // the output.
      element.children = name === "t" ? [marked(element.text, marks)] : this.#rewriteChildren(element, marks);
      return element;
    }
    const change = TRACKED_CHANGES.get(name);
    if (change) this.remarks.add(TRACKED_CHANGES_REMARK);
    if (change || WRAPPERS.includes(name)) return this.#rewriteChildren(element, { ...marks, ...change });

    const text = this.#textFor(element, font);
    if (text !== undefined) return this.#textElement(element, text, marks);
    if (name === "fldChar") return this.#rewriteFieldChar(element, marks);
    this.#prepare(element);
    if (name === "rPr") return element;

    const from = this.runs.length;
    const ownFont = element.child("rPr", "rFonts")?.get("ascii");
    element.children = this.#rewriteChildren(element, { ...marks, ...this.#marksSetBy(element) }, ownFont);
    // A field that has added no run has no saved value.
    if (name === "fldSimple" && this.runs.length === from)
      element.children.push(
        element.make("r", ...this.#emptyFieldText(element, element.get("instr") ?? "", marks)),
      );
    return DRAWINGS.includes(name) ? this.#withPlaceholder(element, marks) : element;
  }

  /**
   * Adjusts an element that stays in the tree, or records a remark about it, before its children are
   * rewritten.
   */
  #prepare(element: OfficeElement): void {
    switch (element.name) {
      case "delInstrText":
      case "instrText":
        element.name = "instrText";
        (this.#fields.at(-1) ?? { instruction: "" }).instruction += element.text;
        break;
      // A tracked change to a whole paragraph or row is among its properties. It is removed there, because
      // anydoc would drop a paragraph or row that is marked as deleted.
      case "rPr":
      case "trPr":
        element.remove(...TRACKED_CHANGES.keys());
        break;
      case "sdt":
        showCheckBox(element);
        break;
      case "altChunk":
        this.remarks.add("without a part that is embedded in another format (altChunk)");
    }
  }

  /** The formatting marks that a run, a paragraph or a table row gives to the text inside it. */
  #marksSetBy(element: OfficeElement): FormatMarks | undefined {
    if (element.name === "r") return this.#marksOf(element.child("rPr"), element.child("rPr", "rStyle"));
    if (element.name === "p") return this.#marksOf(undefined, element.child("pPr", "pStyle"));
    const change = element.child("trPr")?.elements.find(({ name }) => TRACKED_CHANGES.has(name));
    if (change) this.remarks.add(TRACKED_CHANGES_REMARK);
    return change && TRACKED_CHANGES.get(change.name);
  }

  /** The plain text that replaces an element, or `undefined` if the element is not replaced by text. */
  #textFor(element: OfficeElement, font: string | undefined): string | undefined {
    switch (element.name) {
      case "t":
      case "delText":
        return decodeSymbolFont(element.text, font);
      case "sym":
        return decodeSymbolFont(
          String.fromCharCode(Number.parseInt(element.get("char") ?? "", 16) || 0xfffd),
          element.get("font"),
        );
      case "noBreakHyphen":
        return "-";
      case "tab":
      case "ptab":
        // A `tab` with a position defines a tab stop, and is not a character.
        return element.get("pos") === undefined ? " " : undefined;
      // Ruby is a pronunciation guide that is set above East Asian text.
      case "ruby": {
        const [base, reading] = ["rubyBase", "rt"].map((name) =>
          this.plainTextOf(element.make("ruby", element.make("p", ...element.all(name)))),
        );
        return `${base}(${reading})`;
      }
      case "commentReference": {
        const comment = this.#comments.get(element.get("id"));
        // Each comment is used only once, so that a comment that refers to itself can't cause endless
        // recursion.
        this.#comments.delete(element.get("id"));
        const author = comment?.get("author");
        return comment ? ` [Comment${author ? ` by ${author}` : ""}: ${this.plainTextOf(comment)}]` : "";
      }
      default:
        return undefined;
    }
  }

  /**
   * Creates a text element with formatting marks. The text is added to `runs`, unless it is inside a field's
   * instruction.
   */
  #textElement(prefixSource: OfficeElement, text: string, marks: FormatMarks): OfficeElement {
    if (text !== "" && this.#fields.every(({ valueFrom }) => valueFrom !== undefined)) this.runs.push(text);
    const element = prefixSource.make("t", marked(text, marks));
    element.attributes["xml:space"] = "preserve";
    return element;
  }

  /**
   * The formatting marks of a run. Its own properties override those of its style, which override those of
   * the styles that the style is based on.
   */
  #marksOf(
    properties: OfficeElement | undefined,
    styleName: OfficeElement | undefined,
    depth = 0,
  ): FormatMarks {
    // The limit on depth ends a cycle of styles that are based on each other.
    const style = styleName && depth < 20 ? this.#styles.get(styleName.get("val")) : undefined;
    const marks = style ? this.#marksOf(style.child("rPr"), style.child("basedOn"), depth + 1) : {};
    for (const property of properties?.elements ?? []) {
      if (property.name === "vanish") marks.hidden = isOn(property);
      if (property.name === "strike") marks.struck = isOn(property);
      if (property.name !== "vertAlign") continue;
      marks.superscript = property.get("val") === "superscript";
      marks.subscript = property.get("val") === "subscript";
    }
    if (isOn(properties?.child("dstrike"))) marks.struck = true;
    return marks;
  }

  /**
   * Handles a `fldChar`, which begins a field, separates its instruction from its value, or ends it. Adds
   * text for a form field or an empty field.
   */
  #rewriteFieldChar(mark: OfficeElement, marks: FormatMarks): OfficeElement[] {
    const type = mark.get("fldCharType");
    if (type === "begin") {
      const value = formValue(mark.child("ffData"));
      const shown = value === undefined ? [] : [this.#textElement(mark, value, marks)];
      this.#fields.push({ instruction: "" });
      return [...shown, mark];
    }
    const field = type === "end" ? this.#fields.pop() : this.#fields.at(-1);
    if (!field) return [];
    field.valueFrom ??= this.runs.length;
    const isEmpty = type === "end" && field.valueFrom === this.runs.length;
    return [mark, ...(isEmpty ? this.#emptyFieldText(mark, field.instruction, marks) : [])];
  }

  /** The text for a field that has no saved value: its instruction in braces, as Word can show it. */
  #emptyFieldText(prefixSource: OfficeElement, instruction: string, marks: FormatMarks): OfficeElement[] {
    const code = instruction.trim();
    if (code === "" || SILENT_FIELDS.test(code)) return [];
    this.remarks.add("a field that has no saved value stands as its {instruction}");
    return [this.#textElement(prefixSource, `{${code}}`, marks)];
  }

  /** Puts a placeholder such as "[picture]" before a drawing that is a picture or an embedded object. */
  #withPlaceholder(drawing: OfficeElement, marks: FormatMarks): OfficeElement[] {
    const isPicture = drawing.all("blip").length + drawing.all("imagedata").length > 0;
    const what = drawing.all("OLEObject").length > 0 ? "embedded object" : isPicture ? "picture" : undefined;
    if (what) this.remarks.add(`without its ${what}s`);
    return what
      ? [this.#textElement(drawing, objectPlaceholder(what, drawing.all("docPr")[0]), marks), drawing]
      : [drawing];
  }
}

const checkBoxSymbol = (isTicked: boolean): string => (isTicked ? "☒" : "☐");

/** The state of a legacy form field (a check box or a drop-down list), which has no text of its own. */
function formValue(data: OfficeElement | undefined): string | undefined {
  const [checkBox, list] = [data?.child("checkBox"), data?.child("ddList")];
  if (checkBox) return checkBoxSymbol(isOn(checkBox.child("checked") ?? checkBox.child("default")));
  const chosen = (list?.child("result") ?? list?.child("default"))?.get("val");
  return list?.all("listEntry")[Number(chosen ?? 0)]?.get("val");
}

/**
 * Replaces the character of a check box content control with ☒ or ☐, according to its state. The original may
 * be any character of any font.
 */
function showCheckBox(control: OfficeElement): void {
  const checkBox = control.child("sdtPr", "checkbox");
  const run =
    checkBox &&
    control
      .child("sdtContent")
      ?.all("r")
      .find((each) => each.child("t") ?? each.child("sym"));
  if (run) run.children = [run.make("t", checkBoxSymbol(isOn(checkBox.child("checked"))))];
}
