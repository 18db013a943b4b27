// Extracts the text of a PDF's pages, with its form values and comments. This folder gets characters from the
// library PDFium (pdfium.ts, characters.ts), groups them into fragments (fragments.ts), and arranges those in
// lines and columns (layout.ts), so that a table's numbers stay under their headings. picture.ts draws a page
// as an image.
import { counted } from "@toolpipe/core/internal";
import {
  CORRUPT,
  type DocumentPage,
  type ExtractionResult,
  nonEmpty,
  shortList,
  type TextJob,
} from "../../jobs.js";
import { fragmentsOf } from "./fragments.js";
import { layOut } from "./layout.js";
import {
  copyIn,
  floatAt,
  type Pdf,
  type PdfBox,
  type PdfPage,
  pdfium,
  scratch,
  stringFrom,
  withPdf,
} from "./pdfium.js";

/** PDFium's codes for the subtypes of annotations. A widget is a form field. */
const ANNOTATION = { link: 2, strikeOut: 12, popup: 16, widget: 20 };
const CONTENTS_KEY = copyIn(new TextEncoder().encode("Contents\0"));

export function readPdf({ bytes, stopAt }: TextJob): ExtractionResult {
  return withPdf(bytes, (pdf) => readPages(pdf, stopAt));
}

/**
 * Reads pages until the time `stopAt`, but always the first. The remarks name the pages whose text is missing
 * or unreliable.
 */
function readPages({ pageCount, withPage }: Pdf, stopAt: number): ExtractionResult {
  const pages: DocumentPage[] = [];
  const [blank, corrupt, withUnknownCharacters, inColumns]: [number[], number[], number[], number[]] = [
    [],
    [],
    [],
    [],
  ];
  for (let number = 1; number <= pageCount && (number === 1 || Date.now() < stopAt); number++) {
    const text = withPage(number, (page) => {
      if (hasUnknownCharacters(page)) withUnknownCharacters.push(number);
      const { text, hasColumns } = textOfPage(page);
      if (hasColumns) inColumns.push(number);
      return text;
    });
    // `withPage` returns `undefined` for a corrupt page.
    if (!text) (text === undefined ? corrupt : blank).push(number);
    const emptyPageNote =
      text === undefined
        ? "[This page is corrupt.]"
        : "[This page has no text; it may be a scan or a picture.]";
    pages.push({ heading: `Page ${number} of ${pageCount}`, text: text || emptyPageNote });
  }
  if (corrupt.length === pages.length) return CORRUPT;
  const pageToShow = blank[0] ?? withUnknownCharacters[0] ?? 1;
  if (blank.length + corrupt.length === pageCount) {
    const where = pageCount === 1 ? "its page" : `any of its ${pageCount} pages`;
    return { failure: `it has no text on ${where}, and may be a scan`, pageToShow };
  }
  const listPages = (numbers: number[]): string =>
    `${numbers.length === 1 ? "page" : "pages"} ${shortList(numbers)}`;
  const remarks = nonEmpty(
    `${counted(pageCount, "page")}, without any pictures`,
    blank.length > 0 && `no text on ${listPages(blank)}`,
    corrupt.length > 0 && `${listPages(corrupt)} corrupt`,
    withUnknownCharacters.length > 0 &&
      `characters on ${listPages(withUnknownCharacters)} may be wrong or missing, as their font doesn't say what they are`,
    inColumns.length > 0 &&
      `text that stands side by side on ${listPages(inColumns)} is given one column after the other`,
    pages.length < pageCount && `the time limit let only the first ${pages.length} be read`,
  );
  return { text: pages, remarks, pageToShow };
}

/** One page's text, followed by its comments and the values of its form fields. */
export function textOfPage(handles: PdfPage): ReturnType<typeof layOut> {
  const { page, form } = handles;
  const [comments, fields, struck] = [new Set<string>(), new Set<string>(), [] as PdfBox[]];
  for (let index = 0, count = pdfium._FPDFPage_GetAnnotCount(page); index < count; index++) {
    const annotation = pdfium._FPDFPage_GetAnnot(page, index);
    const type = pdfium._FPDFAnnot_GetSubtype(annotation);
    if (type === ANNOTATION.strikeOut) struck.push(...boxesOf(annotation));
    if (type === ANNOTATION.widget) {
      const name = stringFrom((...buffer) => pdfium._FPDFAnnot_GetFormFieldName(form, annotation, ...buffer));
      const value = stringFrom((...buffer) =>
        pdfium._FPDFAnnot_GetFormFieldValue(form, annotation, ...buffer),
      );
      if (value) fields.add(`[Field ${name}: ${value}]`);
    } else if (type !== ANNOTATION.link && type !== ANNOTATION.popup) {
      const comment = stringFrom((...buffer) =>
        pdfium._FPDFAnnot_GetStringValue(annotation, CONTENTS_KEY, ...buffer),
      );
      if (comment) comments.add(`[Comment: ${comment}]`);
    }
    pdfium._FPDFPage_CloseAnnot(annotation);
  }
  const { text, hasColumns } = layOut(fragmentsOf(handles, struck));
  return { text: nonEmpty(text, ...comments, ...fields).join("\n"), hasColumns };
}

/** The box of each line that a strike-out annotation covers. PDFium gives four corners for each. */
function boxesOf(annotation: number): PdfBox[] {
  return Array.from({ length: pdfium._FPDFAnnot_CountAttachmentPoints(annotation) }, (_, index) => {
    pdfium._FPDFAnnot_GetAttachmentPoints(annotation, index, scratch);
    const [xs, ys] = [[0, 2, 4, 6].map(floatAt), [1, 3, 5, 7].map(floatAt)];
    return { left: Math.min(...xs), right: Math.max(...xs), top: Math.max(...ys), bottom: Math.min(...ys) };
  });
}

/**
 * Whether over 2% of a page's characters have no Unicode mapping, because their font has only glyph shapes. A
 * few such characters are usually the symbols of a formula or a list.
 */
function hasUnknownCharacters({ text }: PdfPage): boolean {
  const count = pdfium._FPDFText_CountChars(text);
  let unknown = 0;
  for (let index = 0; index < count; index++)
    unknown += Number(pdfium._FPDFText_HasUnicodeMapError(text, index) === 1);
  return unknown > count / 50;
}
