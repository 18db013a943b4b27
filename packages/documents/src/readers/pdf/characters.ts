// Reads the characters of a PDF page, and their positions, from PDFium. Positions are given on the page as it
// is rotated for reading, so that most of its text runs horizontally.
import { floatAt, memory, type PdfBox, pdfium, scratch } from "./pdfium.js";

/**
 * A character and its box, which is as high as the font and as wide as the space that the character takes in
 * its line.
 */
export interface PdfCharacter extends PdfBox {
  text: string;
  /** The character's index on the page, for `PdfPageCharacters`. */
  index: number;
  hasSpaceBefore: boolean;
}

export const heightOf = ({ top, bottom }: PdfBox): number => top - bottom;

/** Rotates a box anticlockwise about the origin, by this many quarter turns. */
export function rotated(box: PdfBox, turns: number): PdfBox {
  return turns === 0
    ? box
    : rotated({ left: -box.top, right: -box.bottom, top: box.right, bottom: box.left }, turns - 1);
}

/** Reads the 64-bit float with this index in `scratch`, the buffer where PDFium writes its outputs. */
const doubleAt = (index: number): number => memory().getFloat64(scratch + 8 * index, true);

/** The characters of one page, by index. It is constructed from PDFium's handle for the page's text. */
export class PdfPageCharacters {
  readonly count: number;
  /**
   * By how many quarter turns most of the text is rotated, judged from a sample. A wide table is often set
   * sideways.
   */
  readonly turns: number;
  readonly #textPage: number;

  constructor(textPage: number) {
    this.#textPage = textPage;
    this.count = pdfium._FPDFText_CountChars(textPage);
    const votes = [0, 0, 0, 0];
    for (let index = 0; index < this.count; index += Math.ceil(this.count / 50)) {
      const turns = this.turnsAt(index);
      // The spaces and line breaks that PDFium adds have no direction.
      if (this.codeAt(index) > 32) votes[turns] = (votes[turns] as number) + 1;
    }
    this.turns = votes.indexOf(Math.max(...votes));
  }

  codeAt(index: number): number {
    return pdfium._FPDFText_GetUnicode(this.#textPage, index);
  }

  /** By how many quarter turns one character is rotated, from 0 to 3. */
  turnsAt(index: number): number {
    return Math.round(pdfium._FPDFText_GetCharAngle(this.#textPage, index) / (Math.PI / 2)) & 3;
  }

  boxAt(index: number): PdfBox {
    pdfium._FPDFText_GetLooseCharBox(this.#textPage, index, scratch);
    return rotated({ left: floatAt(0), top: floatAt(1), right: floatAt(2), bottom: floatAt(3) }, this.turns);
  }

  /** The tight box around the drawn glyph, which is usually smaller than `boxAt`. */
  inkAt(index: number): PdfBox {
    pdfium._FPDFText_GetCharBox(this.#textPage, index, scratch, scratch + 8, scratch + 16, scratch + 24);
    return rotated(
      { left: doubleAt(0), right: doubleAt(1), bottom: doubleAt(2), top: doubleAt(3) },
      this.turns,
    );
  }

  baselineAt(index: number): number {
    pdfium._FPDFText_GetCharOrigin(this.#textPage, index, scratch, scratch + 8);
    const [x, y] = [doubleAt(0), doubleAt(1)];
    return rotated({ left: x, right: x, top: y, bottom: y }, this.turns).bottom;
  }

  /**
   * The character's font size on the page. The height of its box is no substitute: fonts of one size differ
   * in height, above all those for formulas.
   */
  sizeAt(index: number): number {
    pdfium._FPDFText_GetMatrix(this.#textPage, index, scratch);
    return Math.hypot(floatAt(2), floatAt(3)) * pdfium._FPDFText_GetFontSize(this.#textPage, index);
  }
}
