// Where a PDF's characters stand, on the page as it is turned for reading.
import { type Box, floatAt, memory, pdfium, scratch } from "./pdfium.js";

/** A character's box is as high as its font, and as wide as the room that the character takes. */
export interface Character extends Box {
  text: string;
  index: number;
  hasSpaceBefore: boolean;
}

export const heightOf = ({ top, bottom }: Box): number => top - bottom;

/** A box on a page that is turned back by this many quarters. */
export function turned(box: Box, turns: number): Box {
  return turns === 0
    ? box
    : turned({ left: -box.top, right: -box.bottom, top: box.right, bottom: box.left }, turns - 1);
}

const doubleAt = (index: number): number => memory().getFloat64(scratch + 8 * index, true);

/** The characters of one page, by their index. */
export class Characters {
  readonly count: number;
  /** By how many quarters most of the text is turned, as a wide table's is. */
  readonly turns: number;
  readonly #text: number;

  constructor(text: number) {
    this.#text = text;
    this.count = pdfium._FPDFText_CountChars(text);
    const votes = [0, 0, 0, 0];
    for (let index = 0; index < this.count; index += Math.ceil(this.count / 50)) {
      const turns = this.turnsAt(index);
      // The spaces and line breaks that PDFium adds have no direction.
      if (this.codeAt(index) > 32) votes[turns] = (votes[turns] as number) + 1;
    }
    this.turns = votes.indexOf(Math.max(...votes));
  }

  codeAt(index: number): number {
    return pdfium._FPDFText_GetUnicode(this.#text, index);
  }

  turnsAt(index: number): number {
    return Math.round(pdfium._FPDFText_GetCharAngle(this.#text, index) / (Math.PI / 2)) & 3;
  }

  boxAt(index: number): Box {
    pdfium._FPDFText_GetLooseCharBox(this.#text, index, scratch);
    return turned({ left: floatAt(0), top: floatAt(1), right: floatAt(2), bottom: floatAt(3) }, this.turns);
  }

  /** The box of what is drawn. */
  inkAt(index: number): Box {
    pdfium._FPDFText_GetCharBox(this.#text, index, scratch, scratch + 8, scratch + 16, scratch + 24);
    return turned(
      { left: doubleAt(0), right: doubleAt(1), bottom: doubleAt(2), top: doubleAt(3) },
      this.turns,
    );
  }

  baselineAt(index: number): number {
    pdfium._FPDFText_GetCharOrigin(this.#text, index, scratch, scratch + 8);
    const [x, y] = [doubleAt(0), doubleAt(1)];
    return turned({ left: x, right: x, top: y, bottom: y }, this.turns).bottom;
  }

  /** The size of its type. Fonts of one size differ in height, most of all those for formulas. */
  sizeAt(index: number): number {
    pdfium._FPDFText_GetMatrix(this.#text, index, scratch);
    return Math.hypot(floatAt(2), floatAt(3)) * pdfium._FPDFText_GetFontSize(this.#text, index);
  }
}
