// Reads a pptx with anydoc, which knows its lists, tables, charts and diagrams, but not where a slide ends. What it would
// drop or misread is first rewritten as plain text. The elements are those of ECMA-376, part 1, sections 19 and 21.
import { counted } from "@toolpipe/core/internal";
import { type FileText, type Page, said, unlessCorrupt } from "../../reading.js";
import { marked, writeMarks } from "../marks.js";
import { structureOf } from "../office/anydoc.js";
import { type Archive, pathOf } from "../office/archive.js";
import { Element } from "../office/xml.js";
import { chosenContent, inSymbolFont, standIn } from "./drawings.js";
import { MarkdownWriter } from "./markdown.js";
import { SKIPPED_REMARK, skippedIn } from "./skipped.js";

/** Stands in a shape of its own at the start of each slide. It is a noncharacter, which no text has. */
const SLIDE_START = "\ufdef";
const DRAWING_ML = "http://schemas.openxmlformats.org/drawingml/2006/main";

interface Slide {
  isHidden: boolean;
  /** The texts that anydoc is given, and so has to give back. */
  runs: string[];
}

export function readPptx(archive: Archive, main: string): FileText {
  const paths = new Map(archive.relationships(main).map(({ id, path }) => [id, path]));
  const lacking = new Set<string>(archive.has(/^ppt\/comments\//) ? ["comments"] : []);
  const slides = (archive.tree(main)?.child("sldIdLst")?.elements ?? []).map((entry, index) =>
    unlessCorrupt(() => rewriteSlide(archive, paths.get(entry.get(":id")) as string, index, lacking)),
  );
  if (slides.length === 0) return { text: "", remarks: ["it has no slides"] };

  const writer = new MarkdownWriter(structureOf(archive.zip(), "pptx"));
  const passages = writer.write().split(SLIDE_START).slice(1);
  const written = new Map(
    passages.map((passage) => [Number.parseInt(passage, 10), passage.replace(/^\d+/, "")]),
  );
  let hasSkipped = false;
  const text = slides.map((slide, index): Page => {
    const heading = `Slide ${index + 1} of ${slides.length}${slide?.isHidden ? " (hidden)" : ""}`;
    if (!slide) return { heading, text: "[This slide is corrupt.]" };
    const own = written.get(index) ?? "";
    const skipped = skippedIn(own, slide.runs);
    hasSkipped ||= skipped !== "";
    return { heading, text: writeMarks(own + skipped).trim() || "[This slide has no text.]" };
  });
  const remarks = said(
    counted(slides.length, "slide"),
    passages.some((passage) => passage.includes("\n> ")) && "the speaker's notes are the lines after >",
    ...[...lacking].map((what) => `without its ${what}`),
    ...writer.remarks,
    hasSkipped && SKIPPED_REMARK,
  );
  return { text, remarks };
}

function rewriteSlide(archive: Archive, path: string, index: number, lacking: Set<string>): Slide {
  const runs: string[] = [];

  /** What takes an element's place. */
  function rewritten(element: Element, isNotes: boolean): Element[] {
    const { name } = element;
    if (name === "AlternateContent")
      return chosenContent(element).flatMap((each) => rewritten(each, isNotes));
    const place = name === "sp" ? element.child("nvSpPr", "nvPr") : undefined;
    const role = place?.child("ph")?.get("type") ?? "";
    if (/^(?:sldNum|sldImg|hdr)$/.test(role)) return [];
    // anydoc leaves out a footer and a date, which may be all that says "draft".
    if (/^(?:ftr|dt)$/.test(role)) {
      if (isNotes) return [];
      place?.remove("ph");
    }
    const isObject = name === "graphicFrame" && element.all("oleObj").length > 0;
    if (name === "pic" || isObject) {
      const what = isObject ? "embedded object" : "picture";
      lacking.add(`${what}s`);
      return [shapeWith(element, standIn(what, element.all("cNvPr")[0]))];
    }
    const text = name === "r" || name === "fld" ? element.child("t") : undefined;
    if (text) markRun(text, element.child("rPr"));
    // anydoc writes an equation's letters as LaTeX, so those can't be looked for in its text.
    else if (name !== "oMath" && element.elements.length > 0)
      element.children = element.elements.flatMap((child) => rewritten(child, isNotes));
    return [element];
  }

  function markRun(text: Element, properties: Element | undefined): void {
    const words = text.text.replace(/[\uf020-\uf0ff]/g, (symbol) =>
      inSymbolFont(symbol, properties?.child("sym")?.get("typeface")),
    );
    const rise = Number.parseFloat(properties?.get("baseline") ?? "0");
    const struck = (properties?.get("strike") ?? "noStrike") !== "noStrike";
    runs.push(words);
    text.children = [marked(words, { struck, superscript: rise > 0, subscript: rise < 0 })];
  }

  const slide = archive.tree(path) as Element;
  rewritten(slide, false);
  slide.child("cSld", "spTree")?.children.unshift(shapeWith(slide, SLIDE_START + index));
  archive.replace(path, slide);
  const notesPath = pathOf(archive.relationships(path), "notesSlide");
  const notes = archive.tree(notesPath);
  if (notesPath && notes) archive.replace(notesPath, rewritten(notes, true)[0] as Element);
  return { isHidden: /^(?:0|false)$/.test(slide.get("show") ?? ""), runs };
}

function shapeWith(beside: Element, text: string): Element {
  const paragraph = new Element("p", "a:", { "xmlns:a": DRAWING_ML });
  paragraph.children = [paragraph.make("r", paragraph.make("t", text))];
  return beside.make("sp", beside.make("txBody", paragraph));
}
