// Draws a number as a PNG for `toolpipe probe`. If the model can report the number, its host has passed the
// image on.

import { PNG } from "pngjs";

const [WIDTH, HEIGHT, STROKE, GAP] = [60, 110, 14, 36];
const MIDDLE = (HEIGHT - STROKE) / 2;

/** The bars of a seven-segment display, each as left, top, width and height, with the digits that have it. */
const BARS: [number, number, number, number, string][] = [
  [0, 0, WIDTH, STROKE, "2356789"],
  [0, 0, STROKE, MIDDLE + STROKE, "45689"],
  [WIDTH - STROKE, 0, STROKE, MIDDLE + STROKE, "234789"],
  [0, MIDDLE, WIDTH, STROKE, "2345689"],
  [0, MIDDLE, STROKE, MIDDLE + STROKE, "268"],
  [WIDTH - STROKE, MIDDLE, STROKE, MIDDLE + STROKE, "3456789"],
  [0, HEIGHT - STROKE, WIDTH, STROKE, "235689"],
];

/** The digits that can be drawn. 0 and 1 are left out, as they could be read as letters. */
export const DRAWABLE = "23456789";

/** Draws digits in black on white, and gives the PNG as base64. */
export function drawDigits(digits: string): string {
  const png = new PNG({ width: GAP + digits.length * (WIDTH + GAP), height: HEIGHT + 2 * GAP });
  const black = Buffer.from([0, 0, 0, 255]);
  png.data.fill(255);
  for (const [place, digit] of [...digits].entries()) {
    for (const [left, top, width, height] of BARS.filter((bar) => bar[4].includes(digit))) {
      for (let y = GAP + top; y < GAP + top + height; y++) {
        const start = y * png.width + GAP + place * (WIDTH + GAP) + left;
        png.data.fill(black, start * 4, (start + width) * 4);
      }
    }
  }
  return PNG.sync.write(png, { colorType: 0 }).toString("base64");
}
