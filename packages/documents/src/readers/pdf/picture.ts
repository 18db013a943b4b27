// Draws one page of a PDF as a PNG or JPEG, as large as the limits on images allow.

import { counted } from "@toolpipe/core/internal";
import { encode as encodePng } from "fast-png";
import jpeg from "jpeg-js";
import { type DocumentFailure, nonEmpty, type PagePicture, type PictureJob } from "../../jobs.js";
import { textOfPage } from "./pdf.js";
import { hasEmbeddedFont, type PdfPage, pdfium, withPdf } from "./pdfium.js";

/**
 * The longest side in pixels, since model APIs shrink a larger image. For an A4 page this is 134 dpi, at
 * which 7-point text can be read.
 */
const MAX_SIDE = 1568;
/** In a picture smaller than this, nothing on the page can be recognised. */
const MIN_SIDE = 100;
/**
 * PNG keeps a drawing crisp. A page whose PNG is larger than this is a scan or a photograph, for which JPEG
 * is better.
 */
const MAX_PNG_BYTES = 500_000;
const JPEG_QUALITY = 80;
const WHITE = 0xffffffff;
/** FPDF_ANNOT draws annotations, and FPDF_REVERSE_BYTE_ORDER gives RGBA instead of BGRA. */
const RENDER_FLAGS = 0x01 | 0x10;

interface RgbaBitmap {
  width: number;
  height: number;
  /** Four bytes for each pixel: red, green, blue and alpha. */
  data: Uint8Array;
}

/** Draws a page, and draws it again smaller until the image file is within `limits.maxBytes`. */
export function drawPage({ bytes, page: number, limits }: PictureJob): PagePicture | DocumentFailure {
  return withPdf(bytes, ({ pageCount, withPage }) => {
    if (number > pageCount) return { failure: `the PDF has only ${counted(pageCount, "page")}` };
    const picture = withPage(number, (page): PagePicture | DocumentFailure => {
      for (let side = Math.min(MAX_SIDE, limits.maxDimension); side >= MIN_SIDE; ) {
        const encoded = encode(draw(page, side), limits);
        const remarks = nonEmpty(
          lacksFont(page) && "some of its characters are not drawn, as the file lacks their font",
        );
        if (encoded.data.length <= limits.maxBytes)
          return { ...encoded, pageCount, text: textOfPage(page).text, remarks };
        // The file's size is roughly proportional to the area. Each attempt is at least a tenth smaller.
        side = Math.floor(side * Math.min(0.9, Math.sqrt(limits.maxBytes / encoded.data.length)));
      }
      return { failure: "the limits leave too little room" };
    });
    return picture ?? { failure: "the page is corrupt" };
  });
}

/** Draws a page with its form fields, with `side` pixels on its longest side. */
function draw({ page, form }: PdfPage, side: number): RgbaBitmap {
  const sides = [pdfium._FPDF_GetPageWidth(page), pdfium._FPDF_GetPageHeight(page)];
  const [width = 1, height = 1] = sides.map((each) => Math.round((each * side) / Math.max(...sides)) || 1);
  const bitmap = pdfium._FPDFBitmap_Create(width, height, 1);
  pdfium._FPDFBitmap_FillRect(bitmap, 0, 0, width, height, WHITE);
  pdfium._FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, RENDER_FLAGS);
  pdfium._FPDF_FFLDraw(form, bitmap, page, 0, 0, width, height, 0, RENDER_FLAGS);
  const start = pdfium._FPDFBitmap_GetBuffer(bitmap);
  const data = pdfium.HEAPU8.slice(start, start + 4 * width * height);
  pdfium._FPDFBitmap_Destroy(bitmap);
  return { width, height, data };
}

function encode(
  bitmap: RgbaBitmap,
  { maxBytes, mimeTypes }: PictureJob["limits"],
): Pick<PagePicture, "data" | "mimeType"> {
  const png = mimeTypes.includes("image/png") && encodePng(bitmap);
  if (png && (png.length <= Math.min(maxBytes, MAX_PNG_BYTES) || !mimeTypes.includes("image/jpeg")))
    return { data: png, mimeType: "image/png" };
  return { data: jpeg.encode(bitmap, JPEG_QUALITY).data, mimeType: "image/jpeg" };
}

/**
 * Whether the page has non-Latin letters whose font is not embedded. Those are not drawn, because PDFium's
 * built-in fonts have only Latin letters and some symbols.
 */
function lacksFont({ text }: PdfPage): boolean {
  for (let index = pdfium._FPDFText_CountChars(text) - 1; index >= 0; index--) {
    if (!/(?!\p{Script=Latin})\p{L}/u.test(String.fromCharCode(pdfium._FPDFText_GetUnicode(text, index))))
      continue;
    if (!hasEmbeddedFont(pdfium._FPDFText_GetTextObject(text, index))) return true;
  }
  return false;
}
