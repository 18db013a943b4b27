// Draws one page of a PDF, as large as its reader's limits allow.

import { counted } from "@toolpipe/core/internal";
import { encode as encodePng } from "fast-png";
import jpeg from "jpeg-js";
import { type Failure, type Picture, type PictureJob, said } from "../../reading.js";
import { textOfPage } from "./pdf.js";
import { hasOwnFont, type PdfPage, pdfium, withPdf } from "./pdfium.js";

/** Model APIs shrink a larger image. On a page of A4 this is 134 dpi, at which type of 7 points can be read. */
const MAX_SIDE = 1568;
/** Below this, nothing on a page can be made out. */
const MIN_SIDE = 100;
/** A drawing stays sharp as a PNG. A larger one is a scan or a photograph, which is better off as a JPEG. */
const MAX_PNG_BYTES = 500_000;
const JPEG_QUALITY = 80;
const WHITE = 0xffffffff;
/** FPDF_ANNOT, and FPDF_REVERSE_BYTE_ORDER for red before blue. */
const FLAGS = 0x01 | 0x10;

interface Bitmap {
  width: number;
  height: number;
  /** Red, green, blue and alpha. */
  data: Uint8Array;
}

export function drawPage({ bytes, page: number, limits }: PictureJob): Picture | Failure {
  return withPdf(bytes, ({ pageCount, withPage }) => {
    if (number > pageCount) return { failure: `the PDF has only ${counted(pageCount, "page")}` };
    const picture = withPage(number, (page): Picture | Failure => {
      for (let side = Math.min(MAX_SIDE, limits.maxDimension); side >= MIN_SIDE; ) {
        const encoded = encode(draw(page, side), limits);
        const remarks = said(
          lacksFont(page) && "some of its characters are not drawn, as the file lacks their font",
        );
        if (encoded.data.length <= limits.maxBytes)
          return { ...encoded, pageCount, text: textOfPage(page).text, remarks };
        side = Math.floor(side * Math.min(0.9, Math.sqrt(limits.maxBytes / encoded.data.length)));
      }
      return { failure: "the limits leave too little room" };
    });
    return picture ?? { failure: "the page is corrupt" };
  });
}

function draw({ page, form }: PdfPage, side: number): Bitmap {
  const sides = [pdfium._FPDF_GetPageWidth(page), pdfium._FPDF_GetPageHeight(page)];
  const [width = 1, height = 1] = sides.map((each) => Math.round((each * side) / Math.max(...sides)) || 1);
  const bitmap = pdfium._FPDFBitmap_Create(width, height, 1);
  pdfium._FPDFBitmap_FillRect(bitmap, 0, 0, width, height, WHITE);
  pdfium._FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, FLAGS);
  pdfium._FPDF_FFLDraw(form, bitmap, page, 0, 0, width, height, 0, FLAGS);
  const start = pdfium._FPDFBitmap_GetBuffer(bitmap);
  const data = pdfium.HEAPU8.slice(start, start + 4 * width * height);
  pdfium._FPDFBitmap_Destroy(bitmap);
  return { width, height, data };
}

function encode(
  bitmap: Bitmap,
  { maxBytes, mimeTypes }: PictureJob["limits"],
): Pick<Picture, "data" | "mimeType"> {
  const png = mimeTypes.includes("image/png") && encodePng(bitmap);
  if (png && (png.length <= Math.min(maxBytes, MAX_PNG_BYTES) || !mimeTypes.includes("image/jpeg")))
    return { data: png, mimeType: "image/png" };
  return { data: jpeg.encode(bitmap, JPEG_QUALITY).data, mimeType: "image/jpeg" };
}

/** PDFium has fonts of its own only for Latin letters and some symbols. */
function lacksFont({ text }: PdfPage): boolean {
  for (let index = pdfium._FPDFText_CountChars(text) - 1; index >= 0; index--) {
    if (!/(?!\p{Script=Latin})\p{L}/u.test(String.fromCharCode(pdfium._FPDFText_GetUnicode(text, index))))
      continue;
    if (!hasOwnFont(pdfium._FPDFText_GetTextObject(text, index))) return true;
  }
  return false;
}
