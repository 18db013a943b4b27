// How a result that doesn't fit is shown: with a short start and a map of the whole, or with as much as there is room for.
import { type Contents, sizeOfParts } from "../formats/index.js";
import { sketchOfLines } from "../formats/lines.js";
import { lineCounter } from "../text/lines.js";
import { pagesOf } from "../text/stretch.js";
import { sketchOfData } from "./data-outline.js";
import type { Sketch, WriteCall } from "./drawing.js";
import { pageNames, partLines, sheetLines, wordsAfter } from "./parts-map.js";

/** In a text that is no data, parts that are a smaller share of it are not worth their lines in the map. */
const MIN_PARTS_SHARE = 0.1;
const MAX_WORDS_BESIDE = 2000;

export function sketchOf(text: string, contents: Contents, call: WriteCall): Sketch {
  const { parts, main, remarks } = contents;
  const pages = pagesOf(text);
  const paging = [
    ...(pages.length > 1 ? [`It has ${pages.length} pages. For one, call ${call({ page: 2 })}`] : []),
    ...pageNames(text, pages),
  ];
  const share = sizeOfParts(parts) / text.length;
  const isWorkbook = pages.length > 1 && main?.values.length === 0;
  // Tables stand in documents, whose words are to be read too.
  const isDocument =
    !isWorkbook && main?.values.length === 0 && share < 0.9 && text.length * (1 - share) > MAX_WORDS_BESIDE;
  if (main && share >= 0.5 && !isDocument) {
    const others = isWorkbook
      ? sheetLines(text, pages, contents)
      : [...partLines(text, contents), ...wordsAfter(text, parts)];
    return sketchOfData(main, call, [...remarks, ...paging, ...others]);
  }
  const title = main && `It has data from line ${lineCounter(text)(main.start)} on.`;
  return sketchOfLines(text, call, {
    pageCount: pages.length,
    isDocument: isDocument && share >= 0.5,
    lines: [...paging, ...remarks, ...(share >= MIN_PARTS_SHARE ? partLines(text, contents) : [])],
    ofData: main && sketchOfData(main, call, [], title).map,
  });
}
