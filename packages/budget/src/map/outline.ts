// How a result that doesn't fit is shown: with a short start and a map of the whole, or with as much as there is room for.

import { innerId, MAX_INNER_DEPTH } from "@toolpipe/core/internal";
import type { Examined } from "../formats/examine.js";
import { sizeOfParts } from "../formats/index.js";
import { sketchOfLines } from "../formats/lines.js";
import { canQuery } from "../query/worker-module.js";
import { type Asking, wayToAsk } from "../read/calls.js";
import { lineCounter } from "../text/lines.js";
import { pagesOf, type Stretch } from "../text/stretch.js";
import { sketchOfData } from "./data-outline.js";
import { inTurn, type Sketch, type WriteCall } from "./drawing.js";
import { hashOf } from "./likeness.js";
import { pageNames, partLines, sheetLines, wordsAfter } from "./parts-map.js";
import { PathMap } from "./paths.js";
import { MAX_LEAD, prefaceOf } from "./start.js";
import { sketchOfStructure } from "./structure-outline.js";
import { sampleOfLines, styleOf } from "./style.js";

/** In a text that is no data, parts that are a smaller share of it are not worth their lines in the map. */
const MIN_PARTS_SHARE = 0.1;
/** The most that the paths of JSON take beside the map of the string that it wraps. */
const WRAPPER_LENGTH = 800;

/** `within` narrows an outline to a range of lines. `depth` is how many texts this one is inside. */
export async function sketchOf(
  found: Examined,
  asking: Asking,
  within?: Stretch,
  depth = 0,
): Promise<Sketch> {
  const { text, kind, parts, main, remarks, structure, inner } = found;
  const innerAsking = { ...asking, id: innerId(asking.id ?? "", 1) };
  const call: WriteCall = (args) => wayToAsk(asking, args);
  const title = depth === 0 ? "Map of the whole result" : "Map of that text";
  // Lines that repeat, as a log's do, are asked about and never read through.
  const wanted = (): Pick<Sketch, "mayBeWantedWhole"> => ({
    mayBeWantedWhole: styleOf(sampleOfLines(text)) !== "records",
  });

  const isMappedInside = inner && !structure?.readable?.sections && depth < MAX_INNER_DEPTH;
  const inside = isMappedInside ? await inner.examined() : undefined;
  if (inside && hasOwnMap(inside)) {
    const sketch = await sketchOf(inside, innerAsking, undefined, depth + 1);
    return roundInner(found, innerAsking, title, sketch);
  }

  const pages = pagesOf(text);
  const paging = [
    ...(pages.length > 1 ? [`It has ${pages.length} pages. For one, call ${call({ page: 2 })}`] : []),
    ...pageNames(text, pages),
  ];
  if (main && kind === "data" && !structure) {
    const isWorkbook = pages.length > 1 && main.values.length === 0;
    const others = isWorkbook
      ? sheetLines(text, pages, found)
      : [...partLines(text, found), ...wordsAfter(text, parts)];
    const sketch = sketchOfData(main, call, [...remarks, ...paging, ...others], `${title}.`);
    if (sketch.likeness) sketch.likeness.own.whole = hashOf(text);
    return main.mayBeWantedWhole ? { ...sketch, ...wanted() } : sketch;
  }
  const hasParts = sizeOfParts(parts) / text.length >= MIN_PARTS_SHARE;
  const lines = [...remarks, ...(hasParts ? partLines(text, found) : [])];
  const ofData =
    main && !main.structure
      ? sketchOfData(main, call, [], `It has data from line ${lineCounter(text)(main.start)} on.`).map
      : undefined;
  if (!structure)
    return sketchOfLines(text, call, {
      pageCount: pages.length,
      isDocument: kind === "document",
      lines: [...paging, ...lines],
      ofData,
    });
  const innerCall: WriteCall = (args) => wayToAsk(innerAsking, args);
  return {
    ...sketchOfStructure(found, structure, { title, call, innerCall, lines, ofData, within }),
    ...wanted(),
  };
}

/** The paths of JSON in a string, and the lines of a log in one, are in the map of the JSON round them. */
function hasOwnMap({ kind, main, structure }: Examined): boolean {
  return structure !== undefined || (kind === "data" && main?.values.length !== 1);
}

/** The map and the start of a text that only wraps another, whose own sketch is `inside`. */
function roundInner(
  { text, parts, main, structure, inner, remarks }: Examined,
  { id }: Asking,
  title: string,
  inside: Sketch,
): Sketch {
  const wrapper = inner?.path !== undefined ? main : undefined;
  const paths = wrapper && new PathMap(wrapper.shapes());
  const opening = wrapper
    ? [
        `${title}. ${canQuery ? "For jq" : "In its paths"}, . is ${wrapper.subject}.`,
        ...remarks,
        ...wordsAfter(text, parts),
      ]
    : [`${title}: XML in very long lines.`];
  const told = wrapper
    ? `The string at ${inner?.path} is a text of its own, with the id ${id}${canQuery ? ", and is the last of $parts" : ""}.`
    : `The id ${id} has it as a text with a line for each element.`;
  return {
    map: (maxLength) =>
      inTurn(maxLength, [
        () => opening,
        paths && ((room) => paths.lines(Math.min(room / 4, WRAPPER_LENGTH))),
        () => [told],
        inside.map,
      ]),
    start: Math.min(wrapper?.start ?? structure?.start ?? 0, MAX_LEAD),
    preface:
      inside.preface ??
      prefaceOf(wrapper ? "The long string in it" : "With a line for each element, it", inner?.text ?? ""),
    mayBeWantedWhole: inside.mayBeWantedWhole,
    namesInner: (inside.namesInner ?? 0) + 1,
  };
}
