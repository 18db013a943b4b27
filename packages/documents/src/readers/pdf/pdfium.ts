// Loads the PDF library PDFium, compiled to WebAssembly, and manages its memory and handles. The classes of
// its npm package give neither positions nor annotations, so its C functions are called directly:
// https://pdfium.googlesource.com/pdfium/+/main/public/
import { PDFiumModule } from "@hyzyla/pdfium";
import { CORRUPT, LOCKED, UnreadableFileError } from "../../jobs.js";

/** A C function of PDFium. Pointers and handles are numbers too, and a null handle is 0. */
type PdfiumFunction = (...numbers: number[]) => number;
type PdfiumFunctions = Record<
  `_${
    | `FPDF_${"InitLibrary" | "LoadMemDocument" | "GetLastError" | "CloseDocument" | "GetPageCount" | "LoadPage" | "ClosePage"}`
    | `FPDF_${"GetPageWidth" | "GetPageHeight" | "RenderPageBitmap" | "FFLDraw"}`
    | `FPDFDOC_${"Init" | "Exit"}FormFillEnvironment`
    | `FORM_On${"AfterLoad" | "BeforeClose"}Page`
    | `FPDFBitmap_${"Create" | "FillRect" | "GetBuffer" | "Destroy"}`
    | `FPDFPage_${"GetAnnotCount" | "GetAnnot" | "CloseAnnot" | "CountObjects" | "GetObject"}`
    | `FPDFPageObj_${"GetType" | "GetBounds" | "SetStrokeWidth" | "Transform"}`
    | `FPDFFormObj_${"CountObjects" | "GetObject"}`
    | `FPDFAnnot_${"GetSubtype" | "GetStringValue" | "GetFormFieldName" | "GetFormFieldValue"}`
    | `FPDFAnnot_${"CountAttachmentPoints" | "GetAttachmentPoints"}`
    | `FPDFText_${"LoadPage" | "ClosePage" | "CountChars" | "GetUnicode" | "GetLooseCharBox" | "GetCharOrigin"}`
    | `FPDFText_${"GetCharBox" | "GetFontSize" | "GetMatrix" | "GetCharAngle" | "HasUnicodeMapError" | "GetTextObject"}`
    | `FPDFTextObj_${"GetFont" | "SetTextRenderMode"}`
    | "FPDFFont_GetIsEmbedded"
    | "malloc"
    | "free"}`,
  PdfiumFunction
>;

/** The WebAssembly module. Don't keep a reference to `HEAPU8`, which is replaced when the memory grows. */
export const pdfium = (await PDFiumModule({})) as unknown as PdfiumFunctions & { HEAPU8: Uint8Array };
pdfium._FPDF_InitLibrary();

/**
 * The address of a small buffer for the output parameters of PDFium's functions. The next call overwrites it.
 */
export const scratch = pdfium._malloc(64);
let [heap, view] = [pdfium.HEAPU8, new DataView(pdfium.HEAPU8.buffer)];

export function memory(): DataView {
  if (heap !== pdfium.HEAPU8) [heap, view] = [pdfium.HEAPU8, new DataView(pdfium.HEAPU8.buffer)];
  return view;
}

/** Reads the 32-bit float with this index in `scratch`, counting from 0. */
export const floatAt = (index: number): number => memory().getFloat32(scratch + 4 * index, true);

/** Copies bytes into PDFium's memory, and returns their address. The caller has to free it. */
export function copyIn(bytes: Uint8Array): number {
  const address = pdfium._malloc(bytes.length);
  if (address === 0) throw new RangeError("PDFium's memory is full");
  pdfium.HEAPU8.set(bytes, address);
  return address;
}

/**
 * Gets a string from a PDFium function that writes UTF-16 into a buffer. The function is called twice: for
 * the size, and then for the text.
 */
export function stringFrom(write: (buffer: number, size: number) => number): string {
  const size = write(0, 0);
  // The size is in bytes, and includes a terminator of two.
  if (size <= 2) return "";
  const buffer = copyIn(new Uint8Array(size));
  write(buffer, size);
  const text = new TextDecoder("utf-16le").decode(pdfium.HEAPU8.subarray(buffer, buffer + size - 2));
  pdfium._free(buffer);
  return text;
}

export interface PdfBox {
  left: number;
  right: number;
  /** A PDF's y axis points up, so `top` is larger than `bottom`. */
  top: number;
  bottom: number;
}

/** PDFium's codes for the types of objects on a page. A form object is a group of other objects. */
export const OBJECT = { text: 1, path: 2, form: 5 };

export function objectsOn(page: number): number[] {
  return Array.from({ length: pdfium._FPDFPage_CountObjects(page) }, (_, index) =>
    pdfium._FPDFPage_GetObject(page, index),
  );
}

export function boundsOf(object: number): PdfBox {
  pdfium._FPDFPageObj_GetBounds(object, scratch, scratch + 4, scratch + 8, scratch + 12);
  return { left: floatAt(0), bottom: floatAt(1), right: floatAt(2), top: floatAt(3) };
}

export const hasEmbeddedFont = (textObject: number): boolean =>
  pdfium._FPDFFont_GetIsEmbedded(pdfium._FPDFTextObj_GetFont(textObject)) !== 0;

/**
 * Gives a text object of zero width an outline, and so a width, because PDFium would leave it out of the
 * page's text. A lone character or a vertical line of text has zero width if neither the file nor PDFium has
 * its font, as is common in Chinese, Japanese and Korean.
 */
function outlineUndrawnText(object: number): void {
  const type = pdfium._FPDFPageObj_GetType(object);
  for (let index = type === OBJECT.form ? pdfium._FPDFFormObj_CountObjects(object) : 0; index-- > 0; )
    outlineUndrawnText(pdfium._FPDFFormObj_GetObject(object, index));
  if (type !== OBJECT.text || hasEmbeddedFont(object)) return;
  const { left, right } = boundsOf(object);
  if (right - left > 0.01) return;
  // Render mode 1 draws the outlines of glyphs.
  pdfium._FPDFTextObj_SetTextRenderMode(object, 1);
  pdfium._FPDFPageObj_SetStrokeWidth(object, 0.1);
  // This transformation changes nothing, but makes PDFium recompute the object's bounds.
  pdfium._FPDFPageObj_Transform(object, 1, 0, 0, 1, 0, 0);
}

/** PDFium's handles for an open page, for its text, and for the document's form. */
export interface PdfPage {
  page: number;
  text: number;
  form: number;
}

export interface Pdf {
  pageCount: number;
  /**
   * Opens a page, counting from 1, runs `use` on it and closes it. Returns `undefined` if the page is
   * corrupt.
   */
  withPage<Value>(number: number, use: (page: PdfPage) => Value): Value | undefined;
}

/** FPDF_ERR_PASSWORD and FPDF_ERR_SECURITY. */
const PASSWORD_ERRORS = [4, 5];
/** An FPDF_FORMFILLINFO struct with version 2 and no callbacks. */
const FORM_INFO = copyIn(Uint8Array.from({ length: 256 }, (_, index) => (index === 0 ? 2 : 0)));

/**
 * Opens a PDF, runs `use` on it and closes it. Throws an `UnreadableFileError` if it is locked or corrupt.
 */
export function withPdf<Value>(bytes: Uint8Array, use: (pdf: Pdf) => Value): Value {
  const file = copyIn(bytes);
  const document = pdfium._FPDF_LoadMemDocument(file, bytes.length, 0);
  if (document === 0) {
    pdfium._free(file);
    throw new UnreadableFileError(PASSWORD_ERRORS.includes(pdfium._FPDF_GetLastError()) ? LOCKED : CORRUPT);
  }
  const form = pdfium._FPDFDOC_InitFormFillEnvironment(document, FORM_INFO);
  const withPage: Pdf["withPage"] = (number, usePage) => {
    const page = pdfium._FPDF_LoadPage(document, number - 1);
    if (page === 0) return undefined;
    pdfium._FORM_OnAfterLoadPage(page, form);
    objectsOn(page).forEach(outlineUndrawnText);
    const text = pdfium._FPDFText_LoadPage(page);
    const value = usePage({ page, text, form });
    pdfium._FPDFText_ClosePage(text);
    pdfium._FORM_OnBeforeClosePage(page, form);
    pdfium._FPDF_ClosePage(page);
    return value;
  };
  // No `finally` is needed: an exception ends the worker, which frees all of PDFium's memory.
  const value = use({ pageCount: pdfium._FPDF_GetPageCount(document), withPage });
  pdfium._FPDFDOC_ExitFormFillEnvironment(form);
  pdfium._FPDF_CloseDocument(document);
  pdfium._free(file);
  return value;
}
