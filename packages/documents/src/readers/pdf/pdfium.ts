// PDFium as WebAssembly. The package's own classes give no positions and no annotations, so its C functions are called:
// https://pdfium.googlesource.com/pdfium/+/main/public/
import { PDFiumModule } from "@hyzyla/pdfium";
import { CORRUPT, LOCKED, Unreadable } from "../../reading.js";

/** Every argument and every result is a number. A handle is 0 where there is no such thing. */
type Call = (...numbers: number[]) => number;
type Functions = Record<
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
  Call
>;

/** PDFium's memory is replaced when it grows, so `HEAPU8` is not to be kept. */
export const pdfium = (await PDFiumModule({})) as unknown as Functions & { HEAPU8: Uint8Array };
pdfium._FPDF_InitLibrary();

/** Where a function writes a few numbers. */
export const scratch = pdfium._malloc(64);
let [heap, view] = [pdfium.HEAPU8, new DataView(pdfium.HEAPU8.buffer)];

export function memory(): DataView {
  if (heap !== pdfium.HEAPU8) [heap, view] = [pdfium.HEAPU8, new DataView(pdfium.HEAPU8.buffer)];
  return view;
}

/** The float that was written at this place in `scratch`, from 0. */
export const floatAt = (index: number): number => memory().getFloat32(scratch + 4 * index, true);

/** A copy of some bytes in PDFium's memory, which the caller has to free. */
export function copyIn(bytes: Uint8Array): number {
  const address = pdfium._malloc(bytes.length);
  if (address === 0) throw new RangeError("PDFium's memory is full");
  pdfium.HEAPU8.set(bytes, address);
  return address;
}

/** Calls a function that writes UTF-16, first for the size and then for the text. */
export function stringFrom(write: (buffer: number, size: number) => number): string {
  const size = write(0, 0);
  if (size <= 2) return "";
  const buffer = copyIn(new Uint8Array(size));
  write(buffer, size);
  const text = new TextDecoder("utf-16le").decode(pdfium.HEAPU8.subarray(buffer, buffer + size - 2));
  pdfium._free(buffer);
  return text;
}

export interface Box {
  left: number;
  right: number;
  /** A PDF counts upward, so `top` is larger than `bottom`. */
  top: number;
  bottom: number;
}

export const OBJECT = { text: 1, path: 2, form: 5 };

export function objectsOn(page: number): number[] {
  return Array.from({ length: pdfium._FPDFPage_CountObjects(page) }, (_, index) =>
    pdfium._FPDFPage_GetObject(page, index),
  );
}

export function boundsOf(object: number): Box {
  pdfium._FPDFPageObj_GetBounds(object, scratch, scratch + 4, scratch + 8, scratch + 12);
  return { left: floatAt(0), bottom: floatAt(1), right: floatAt(2), top: floatAt(3) };
}

export const hasOwnFont = (textObject: number): boolean =>
  pdfium._FPDFFont_GetIsEmbedded(pdfium._FPDFTextObj_GetFont(textObject)) !== 0;

/**
 * PDFium leaves out a text that has no width. That is so for a lone character or a vertical line in a font that neither the
 * file nor PDFium has, as is common in Chinese, Japanese and Korean. An outline gives such a text a width.
 */
function outlineUndrawnText(object: number): void {
  const type = pdfium._FPDFPageObj_GetType(object);
  for (let index = type === OBJECT.form ? pdfium._FPDFFormObj_CountObjects(object) : 0; index-- > 0; )
    outlineUndrawnText(pdfium._FPDFFormObj_GetObject(object, index));
  if (type !== OBJECT.text || hasOwnFont(object)) return;
  const { left, right } = boundsOf(object);
  if (right - left > 0.01) return;
  pdfium._FPDFTextObj_SetTextRenderMode(object, 1);
  pdfium._FPDFPageObj_SetStrokeWidth(object, 0.1);
  // PDFium works out an object's bounds again when the object is moved, even by nothing.
  pdfium._FPDFPageObj_Transform(object, 1, 0, 0, 1, 0, 0);
}

/** The handles of a page that is open. */
export interface PdfPage {
  page: number;
  text: number;
  form: number;
}

export interface Pdf {
  pageCount: number;
  /** `undefined` if the page, counted from 1, is corrupt. */
  withPage<Value>(number: number, use: (page: PdfPage) => Value): Value | undefined;
}

const PASSWORD_ERRORS = [4, 5];
/** FPDF_FORMFILLINFO: its version, and no callbacks. */
const FORM_INFO = copyIn(Uint8Array.from({ length: 256 }, (_, index) => (index === 0 ? 2 : 0)));

export function withPdf<Value>(bytes: Uint8Array, use: (pdf: Pdf) => Value): Value {
  const file = copyIn(bytes);
  const document = pdfium._FPDF_LoadMemDocument(file, bytes.length, 0);
  if (document === 0) {
    pdfium._free(file);
    throw new Unreadable(PASSWORD_ERRORS.includes(pdfium._FPDF_GetLastError()) ? LOCKED : CORRUPT);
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
  // A throw ends the worker, and so frees all this.
  const value = use({ pageCount: pdfium._FPDF_GetPageCount(document), withPage });
  pdfium._FPDFDOC_ExitFormFillEnvironment(form);
  pdfium._FPDF_CloseDocument(document);
  pdfium._free(file);
  return value;
}
