// Reads a docx with anydoc, which knows its lists, tables, notes, equations and charts. What anydoc would drop or misread
// is first rewritten as plain runs of text. The elements are those of ECMA-376, part 1, section 17.
import { type Failure, type FileText, said } from "../../reading.js";
import { type Marks, marked, writeMarks } from "../marks.js";
import { structureOf } from "../office/anydoc.js";
import { type Archive, pathOf } from "../office/archive.js";
import { type Element, isOn } from "../office/xml.js";
import { chosenContent, inSymbolFont, standIn } from "./drawings.js";
import { MarkdownWriter } from "./markdown.js";
import { SKIPPED_REMARK, skippedIn } from "./skipped.js";

export function readDocx(archive: Archive, main: string): FileText | Failure {
  const related = archive.relationships(main);
  const rewriter = new Rewriter(
    archive.tree(pathOf(related, "styles")),
    archive.tree(pathOf(related, "comments")),
  );
  const document = rewriter.rewrite(archive.tree(main) as Element);
  const margins = related.flatMap(({ type, path }) => {
    const part = (type === "header" || type === "footer") && archive.tree(path);
    const words = part && rewriter.wordsOf(part);
    return words ? `[Page ${type}: ${words}]` : [];
  });
  archive.replace(main, document);
  for (const { type, path } of related) {
    const notes = (type === "footnotes" || type === "endnotes") && archive.tree(path);
    if (notes) archive.replace(path, rewriter.rewrite(notes));
  }

  const writer = new MarkdownWriter(structureOf(archive.zip(), "docx"));
  const written = writer.write();
  const skipped = skippedIn(written, rewriter.runs);
  const text = writeMarks([written + skipped, ...new Set(margins)].join("\n\n")).trim();
  if (text !== "" && text.replaceAll("[picture]", "").trim() === "")
    return { failure: "it has only pictures, and may be a scan" };
  return { text, remarks: said(...rewriter.remarks, ...writer.remarks, skipped && SKIPPED_REMARK) };
}

/** The proposed changes, by their elements. */
const CHANGES = new Map<string, Marks>([
  ["ins", { inserted: true }],
  ["moveTo", { inserted: true }],
  ["del", { deleted: true }],
  ["moveFrom", { deleted: true }],
]);
const PROPOSED = "with changes that are only proposed, in <ins> and <del>";
const DRAWINGS = ["drawing", "pict", "object"];
/** Elements that only wrap their content. */
const WRAPPERS = ["smartTag", "customXml", "dir", "bdo"];
/** Fields that show nothing, or may rightly be empty. */
const SILENT_FIELDS =
  /^(?:XE|T[ACD]|RD|SET|ASK|ADVANCE|ADDIN|PRIVATE|PRINT|IF|NEXT\w*|FORM\w+|SHAPE|EMBED|INCLUDEPICTURE|HYPERLINK)\b|\\h\b(?<=SEQ.*)/i;

/** A field that is spread over several runs: its instruction, and then the value that was saved with it. */
interface Field {
  instruction: string;
  /** How many runs of text there were when its value began. */
  valueFrom?: number;
}

class Rewriter {
  /** The texts that anydoc is given, and so has to give back. */
  readonly runs: string[] = [];
  readonly remarks = new Set<string>();
  readonly #styles: Map<string | undefined, Element>;
  readonly #comments: Map<string | undefined, Element>;
  readonly #fields: Field[] = [];
  /** The prefix of WordprocessingML in the part at hand. Equations and drawings have elements of the same names. */
  #prefix = "";

  constructor(styles: Element | undefined, comments: Element | undefined) {
    this.#styles = new Map(styles?.elements.map((style) => [style.get("styleId"), style]));
    this.#comments = new Map(comments?.elements.map((comment) => [comment.get("id"), comment]));
  }

  rewrite(root: Element): Element {
    const outer = this.#prefix;
    this.#prefix = root.prefix;
    root.children = this.#inside(root, {});
    this.#prefix = outer;
    return root;
  }

  /** The text of a part that anydoc doesn't read, on one line. */
  wordsOf(root: Element): string {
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

  #inside(parent: Element, marks: Marks, font?: string): (Element | string)[] {
    return parent.children.flatMap((child) =>
      typeof child === "string" ? child : this.#rewritten(child, marks, font),
    );
  }

  /** What takes an element's place. */
  #rewritten(element: Element, marks: Marks, font?: string): Element | (Element | string)[] {
    const { name } = element;
    if (name === "AlternateContent")
      return chosenContent(element).flatMap((each) => this.#rewritten(each, marks, font));
    if (element.prefix !== this.#prefix) {
      // anydoc writes an equation's letters as LaTeX, so those can't be looked for in its text.
      element.children = name === "t" ? [marked(element.text, marks)] : this.#inside(element, marks);
      return element;
    }
    const change = CHANGES.get(name);
    if (change) this.remarks.add(PROPOSED);
    if (change || WRAPPERS.includes(name)) return this.#inside(element, { ...marks, ...change });

    const text = this.#textFor(element, font);
    if (text !== undefined) return this.#text(element, text, marks);
    if (name === "fldChar") return this.#fieldMark(element, marks);
    this.#prepare(element);
    if (name === "rPr") return element;

    const from = this.runs.length;
    const ownFont = element.child("rPr", "rFonts")?.get("ascii");
    element.children = this.#inside(element, { ...marks, ...this.#marksSetBy(element) }, ownFont);
    if (name === "fldSimple" && this.runs.length === from)
      element.children.push(element.make("r", ...this.#unfilled(element, element.get("instr") ?? "", marks)));
    return DRAWINGS.includes(name) ? this.#withStandIn(element, marks) : element;
  }

  /** Changes or notes an element that stays, before its content is rewritten. */
  #prepare(element: Element): void {
    switch (element.name) {
      case "delInstrText":
      case "instrText":
        element.name = "instrText";
        (this.#fields.at(-1) ?? { instruction: "" }).instruction += element.text;
        break;
      // A change to a whole paragraph or row stands among its properties, and anydoc would drop one that is to go.
      case "rPr":
      case "trPr":
        element.remove(...CHANGES.keys());
        break;
      case "sdt":
        showCheckBox(element);
        break;
      case "altChunk":
        this.remarks.add("without a part that is embedded in another format (altChunk)");
    }
  }

  /** The marks that a run, a paragraph or a row gives to the text in it. */
  #marksSetBy(element: Element): Marks | undefined {
    if (element.name === "r") return this.#marksOf(element.child("rPr"), element.child("rPr", "rStyle"));
    if (element.name === "p") return this.#marksOf(undefined, element.child("pPr", "pStyle"));
    const change = element.child("trPr")?.elements.find(({ name }) => CHANGES.has(name));
    if (change) this.remarks.add(PROPOSED);
    return change && CHANGES.get(change.name);
  }

  /** The text of an element that is nothing more to a reader. */
  #textFor(element: Element, font: string | undefined): string | undefined {
    switch (element.name) {
      case "t":
      case "delText":
        return inSymbolFont(element.text, font);
      case "sym":
        return inSymbolFont(
          String.fromCharCode(Number.parseInt(element.get("char") ?? "", 16) || 0xfffd),
          element.get("font"),
        );
      case "noBreakHyphen":
        return "-";
      case "tab":
      case "ptab":
        return element.get("pos") === undefined ? " " : undefined;
      case "ruby": {
        const [base, reading] = ["rubyBase", "rt"].map((name) =>
          this.wordsOf(element.make("ruby", element.make("p", ...element.all(name)))),
        );
        return `${base}(${reading})`;
      }
      case "commentReference": {
        const comment = this.#comments.get(element.get("id"));
        // A comment is given once, so one that refers to itself ends.
        this.#comments.delete(element.get("id"));
        const author = comment?.get("author");
        return comment ? ` [Comment${author ? ` by ${author}` : ""}: ${this.wordsOf(comment)}]` : "";
      }
      default:
        return undefined;
    }
  }

  #text(beside: Element, text: string, marks: Marks): Element {
    if (text !== "" && this.#fields.every(({ valueFrom }) => valueFrom !== undefined)) this.runs.push(text);
    const element = beside.make("t", marked(text, marks));
    element.attributes["xml:space"] = "preserve";
    return element;
  }

  /** The marks that a run's own properties set, over those of its style and of the styles that this is based on. */
  #marksOf(properties: Element | undefined, styleName: Element | undefined, depth = 0): Marks {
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

  #fieldMark(mark: Element, marks: Marks): Element[] {
    const type = mark.get("fldCharType");
    if (type === "begin") {
      const value = formValue(mark.child("ffData"));
      const shown = value === undefined ? [] : [this.#text(mark, value, marks)];
      this.#fields.push({ instruction: "" });
      return [...shown, mark];
    }
    const field = type === "end" ? this.#fields.pop() : this.#fields.at(-1);
    if (!field) return [];
    field.valueFrom ??= this.runs.length;
    const isEmpty = type === "end" && field.valueFrom === this.runs.length;
    return [mark, ...(isEmpty ? this.#unfilled(mark, field.instruction, marks) : [])];
  }

  /** A field that was saved with no value is shown by its instruction, as Word can show it. */
  #unfilled(beside: Element, instruction: string, marks: Marks): Element[] {
    const code = instruction.trim();
    if (code === "" || SILENT_FIELDS.test(code)) return [];
    this.remarks.add("a field that has no saved value stands as its {instruction}");
    return [this.#text(beside, `{${code}}`, marks)];
  }

  #withStandIn(drawing: Element, marks: Marks): Element[] {
    const isPicture = drawing.all("blip").length + drawing.all("imagedata").length > 0;
    const what = drawing.all("OLEObject").length > 0 ? "embedded object" : isPicture ? "picture" : undefined;
    if (what) this.remarks.add(`without its ${what}s`);
    return what ? [this.#text(drawing, standIn(what, drawing.all("docPr")[0]), marks), drawing] : [drawing];
  }
}

const box = (isTicked: boolean): string => (isTicked ? "☒" : "☐");

/** The state of a check box or a drop-down list in an older form, which has no text of its own. */
function formValue(data: Element | undefined): string | undefined {
  const [checkBox, list] = [data?.child("checkBox"), data?.child("ddList")];
  if (checkBox) return box(isOn(checkBox.child("checked") ?? checkBox.child("default")));
  const chosen = (list?.child("result") ?? list?.child("default"))?.get("val");
  return list?.all("listEntry")[Number(chosen ?? 0)]?.get("val");
}

/** A newer form's check box may be drawn with any character of any font, so its state is what counts. */
function showCheckBox(control: Element): void {
  const checkBox = control.child("sdtPr", "checkbox");
  const run =
    checkBox &&
    control
      .child("sdtContent")
      ?.all("r")
      .find((each) => each.child("t") ?? each.child("sym"));
  if (run) run.children = [run.make("t", box(isOn(checkBox.child("checked"))))];
}
