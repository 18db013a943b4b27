// Converts a PowerPoint file (pptx) to Markdown, slide by slide. The library anydoc reads lists, tables,
// charts and diagrams, but doesn't report where a slide ends. So each slide gets a marker, and content that
// anydoc would drop or misread is first rewritten as plain text. The elements are those of ECMA-376, part 1,
// sections 19 and 21.
import { counted } from "@toolpipe/core/internal";
import { type DocumentPage, type FileText, nonEmpty, unlessCorrupt } from "../../jobs.js";
import { marked, writeMarks } from "../marks.js";
import { parseWithAnydoc } from "../office/anydoc.js";
import { type OfficeArchive, pathOf } from "../office/archive.js";
import { OfficeElement } from "../office/xml.js";
import { chosenContent, decodeSymbolFont, objectPlaceholder } from "./drawings.js";
import { MarkdownWriter } from "./markdown.js";
import { UNPLACED_REMARK, unplacedText } from "./unplaced-text.js";

/**
 * The marker that is inserted at the start of each slide, in a shape of its own, with the slide's index after
 * it. It is a Unicode noncharacter, so no real text contains it.
 */
const SLIDE_START = "\ufdef";
const DRAWING_ML = "http://schemas.openxmlformats.org/drawingml/2006/main";

interface RewrittenSlide {
  isHidden: boolean;
  /** Every run of text that anydoc is given. Its output is checked against these. */
  runs: string[];
}

export function readPptx(archive: OfficeArchive, main: string): FileText {
  const paths = new Map(archive.relationships(main).map(({ id, path }) => [id, path]));
  const omitted = new Set<string>(archive.has(/^ppt\/comments\//) ? ["comments"] : []);
  const slides = (archive.tree(main)?.child("sldIdLst")?.elements ?? []).map((entry, index) =>
    unlessCorrupt(() => rewriteSlide(archive, paths.get(entry.get(":id")) as string, index, omitted)),
  );
  if (slides.length === 0) return { text: "", remarks: ["it has no slides"] };

  const writer = new MarkdownWriter(parseWithAnydoc(archive.zip(), "pptx"));
  const passages = writer.write().split(SLIDE_START).slice(1);
  const written = new Map(
    passages.map((passage) => [Number.parseInt(passage, 10), passage.replace(/^\d+/, "")]),
  );
  let hasSkipped = false;
  const text = slides.map((slide, index): DocumentPage => {
    const heading = `Slide ${index + 1} of ${slides.length}${slide?.isHidden ? " (hidden)" : ""}`;
    if (!slide) return { heading, text: "[This slide is corrupt.]" };
    const own = written.get(index) ?? "";
    const skipped = unplacedText(own, slide.runs);
    hasSkipped ||= skipped !== "";
    return { heading, text: writeMarks(own + skipped).trim() || "[This slide has no text.]" };
  });
  const remarks = nonEmpty(
    counted(slides.length, "slide"),
    passages.some((passage) => passage.includes("\n> ")) && "the speaker's notes are the lines after >",
    ...[...omitted].map((what) => `without its ${what}`),
    ...writer.remarks,
    hasSkipped && UNPLACED_REMARK,
  );
  return { text, remarks };
}

/**
 * Rewrites a slide and its speaker's notes in the archive. The kinds of content that are not read are added
 * to `omitted`.
 */
function rewriteSlide(
  archive: OfficeArchive,
  path: string,
  index: number,
  omitted: Set<string>,
): RewrittenSlide {
  const runs: string[] = [];

  /** Rewrites an element, and returns the elements that replace it. */
  function rewriteElement(element: OfficeElement, isNotes: boolean): OfficeElement[] {
    const { name } = element;
    if (name === "AlternateContent")
      return chosenContent(element).flatMap((each) => rewriteElement(each, isNotes));
    // A shape (`sp`) may fill a placeholder (`ph`) of the slide's layout. Those for the slide's number, its
    // thumbnail and the header are dropped.
    const place = name === "sp" ? element.child("nvSpPr", "nvPr") : undefined;
    const role = place?.child("ph")?.get("type") ?? "";
    if (/^(?:sldNum|sldImg|hdr)$/.test(role)) return [];
    // anydoc omits the footer and the date, which may be the only place that says "draft". So they are turned
    // into ordinary shapes.
    if (/^(?:ftr|dt)$/.test(role)) {
      if (isNotes) return [];
      place?.remove("ph");
    }
    const isObject = name === "graphicFrame" && element.all("oleObj").length > 0;
    if (name === "pic" || isObject) {
      const what = isObject ? "embedded object" : "picture";
      omitted.add(`${what}s`);
      return [shapeWith(element, objectPlaceholder(what, element.all("cNvPr")[0]))];
    }
    // A run (`r`) or a field (`fld`) has its text in a `t` element.
    const text = name === "r" || name === "fld" ? element.child("t") : undefined;
    if (text) markRun(text, element.child("rPr"));
    // An equation is not entered: anydoc converts its text to LaTeX, so that would not be found in the
    // output.
    else if (name !== "oMath" && element.elements.length > 0)
      element.children = element.elements.flatMap((child) => rewriteElement(child, isNotes));
    return [element];
  }

  function markRun(text: OfficeElement, properties: OfficeElement | undefined): void {
    // Only characters in this private-use range are drawn in the run's symbol font.
    const words = text.text.replace(/[\uf020-\uf0ff]/g, (symbol) =>
      decodeSymbolFont(symbol, properties?.child("sym")?.get("typeface")),
    );
    const rise = Number.parseFloat(properties?.get("baseline") ?? "0");
    const struck = (properties?.get("strike") ?? "noStrike") !== "noStrike";
    runs.push(words);
    text.children = [marked(words, { struck, superscript: rise > 0, subscript: rise < 0 })];
  }

  const slide = archive.tree(path) as OfficeElement;
  rewriteElement(slide, false);
  slide.child("cSld", "spTree")?.children.unshift(shapeWith(slide, SLIDE_START + index));
  archive.replace(path, slide);
  const notesPath = pathOf(archive.relationships(path), "notesSlide");
  const notes = archive.tree(notesPath);
  if (notesPath && notes) archive.replace(notesPath, rewriteElement(notes, true)[0] as OfficeElement);
  return { isHidden: /^(?:0|false)$/.test(slide.get("show") ?? ""), runs };
}

/** Creates a shape that holds only this text. */
function shapeWith(prefixSource: OfficeElement, text: string): OfficeElement {
  const paragraph = new OfficeElement("p", "a:", { "xmlns:a": DRAWING_ML });
  paragraph.children = [paragraph.make("r", paragraph.make("t", text))];
  return prefixSource.make("sp", prefixSource.make("txBody", paragraph));
}
