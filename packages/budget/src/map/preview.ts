// This folder builds the preview of a result that doesn't fit: how much of its start is shown, and its map,
// which is an outline of the whole result. The map lets a model ask for just what it needs, in place of
// paging through everything. This file chooses the kind of preview: for data, for a structured text, for
// plain lines, or for a wrapper around another text.

import { innerId, MAX_INNER_DEPTH } from "@toolpipe/core/internal";
import type { TextAnalysis } from "../formats/examine.js";
import { sizeOfParts } from "../formats/index.js";
import { previewOfLines } from "../formats/lines.js";
import { hasWorkers } from "../query/worker-module.js";
import { formatQueryCall, type QueryTarget } from "../read/calls.js";
import { lineCounter } from "../text/lines.js";
import { type OffsetRange, pagesOf } from "../text/range.js";
import { previewOfData } from "./data-preview.js";
import { pageNames, partLines, sheetLines, wordsAfter } from "./parts-map.js";
import { PathMap } from "./paths.js";
import { type PreviewSpec, renderSections, type WriteCall } from "./render.js";
import { hashOf } from "./similarity.js";
import { MAX_LEAD, prefaceOf } from "./start.js";
import { previewOfStructure } from "./structure-preview.js";
import { sampleOfLines, styleOf } from "./style.js";

/**
 * In a text that is not data, the parts (lists and tables) are listed in the map only if they are at least
 * this share of it.
 */
const MIN_PARTS_SHARE = 0.1;
/**
 * The most characters for the paths of JSON that only wraps a string, which leaves the rest for the map of
 * that string.
 */
const WRAPPER_LENGTH = 800;

/** `within` narrows an outline to a range of lines. `depth` is how many texts this text is nested inside. */
export async function previewSpecOf(
  found: TextAnalysis,
  asking: QueryTarget,
  within?: OffsetRange,
  depth = 0,
): Promise<PreviewSpec> {
  const { text, kind, parts, main, remarks, structure, inner } = found;
  const innerAsking = { ...asking, id: innerId(asking.id ?? "", 1) };
  const call: WriteCall = (args) => formatQueryCall(asking, args);
  const title = depth === 0 ? "Map of the whole result" : "Map of that text";
  // Lines that repeat, as a log's do, are queried and never read in full.
  const readWholeFlag = (): Pick<PreviewSpec, "mayBeReadWhole"> => ({
    mayBeReadWhole: styleOf(sampleOfLines(text)) !== "records",
  });

  // The visible text of HTML, which has `sections`, is covered by the page's own outline.
  const isMappedInside = inner && !structure?.readable?.sections && depth < MAX_INNER_DEPTH;
  const inside = isMappedInside ? await inner.examined() : undefined;
  if (inside && hasOwnMap(inside)) {
    const spec = await previewSpecOf(inside, innerAsking, undefined, depth + 1);
    return previewOfWrapper(found, innerAsking, title, spec);
  }

  const pages = pagesOf(text);
  const paging = [
    ...(pages.length > 1 ? [`It has ${pages.length} pages. For one, call ${call({ page: 2 })}`] : []),
    ...pageNames(text, pages),
  ];
  if (main && kind === "data" && !structure) {
    // A part has no `values` unless it is JSON.
    const isWorkbook = pages.length > 1 && main.values.length === 0;
    const others = isWorkbook
      ? sheetLines(text, pages, found)
      : [...partLines(text, found), ...wordsAfter(text, parts)];
    const spec = previewOfData(main, call, [...remarks, ...paging, ...others], `${title}.`);
    if (spec.similarity) spec.similarity.own.whole = hashOf(text);
    return main.mayBeReadWhole ? { ...spec, ...readWholeFlag() } : spec;
  }
  const hasParts = sizeOfParts(parts) / text.length >= MIN_PARTS_SHARE;
  const lines = [...remarks, ...(hasParts ? partLines(text, found) : [])];
  const ofData =
    main && !main.structure
      ? previewOfData(main, call, [], `It has data from line ${lineCounter(text)(main.start)} on.`).map
      : undefined;
  if (!structure)
    return previewOfLines(text, call, {
      pageCount: pages.length,
      isDocument: kind === "document",
      lines: [...paging, ...lines],
      ofData,
    });
  const innerCall: WriteCall = (args) => formatQueryCall(innerAsking, args);
  return {
    ...previewOfStructure(found, structure, { title, call, innerCall, lines, ofData, within }),
    ...readWholeFlag(),
  };
}

/**
 * Whether an inner text needs its own map: it has a structure, or is data other than one JSON value. The map
 * of the enclosing JSON covers a JSON value or a log inside a string.
 */
function hasOwnMap({ kind, main, structure }: TextAnalysis): boolean {
  return structure !== undefined || (kind === "data" && main?.values.length !== 1);
}

/** The preview of a text that only wraps another text. `inside` is the preview of that inner text. */
function previewOfWrapper(
  { text, parts, main, structure, inner, remarks }: TextAnalysis,
  { id }: QueryTarget,
  title: string,
  inside: PreviewSpec,
): PreviewSpec {
  const wrapper = inner?.path !== undefined ? main : undefined;
  const paths = wrapper && new PathMap(wrapper.shapes());
  const opening = wrapper
    ? [
        `${title}. ${hasWorkers ? "For jq" : "In its paths"}, . is ${wrapper.subject}.`,
        ...remarks,
        ...wordsAfter(text, parts),
      ]
    : [`${title}: XML in very long lines.`];
  const innerIdLine = wrapper
    ? `The string at ${inner?.path} is a text of its own, with the id ${id}${hasWorkers ? ", and is the last of $parts" : ""}.`
    : `The id ${id} has it as a text with a line for each element.`;
  return {
    map: (maxLength) =>
      renderSections(maxLength, [
        () => opening,
        paths && ((room) => paths.lines(Math.min(room / 4, WRAPPER_LENGTH))),
        () => [innerIdLine],
        inside.map,
      ]),
    start: Math.min(wrapper?.start ?? structure?.start ?? 0, MAX_LEAD),
    preface:
      inside.preface ??
      prefaceOf(wrapper ? "The long string in it" : "With a line for each element, it", inner?.text ?? ""),
    mayBeReadWhole: inside.mayBeReadWhole,
    innerTextCount: (inside.innerTextCount ?? 0) + 1,
  };
}
