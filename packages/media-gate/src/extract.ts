import type { ContentBlock, TextContent, ToolResult } from "@toolpipe/core";
import {
  copiedIn,
  endOfString,
  hasBase64Run,
  isForUserAlone,
  Lifter,
  MIN_INLINE_LENGTH,
  type Payload,
  stringAt,
} from "@toolpipe/core/internal";
import { blocksOf, isText, jsonIn, mapBlocks, payloadOf, textOf } from "@toolpipe/core/kit";
import type { Settings } from "./options.js";
import { isWholeImage } from "./whole-image.js";

/** No image's base64 is shorter. Most texts have no such run, and are not parsed. */
const SHORTEST_IMAGE = 40;

/** The base64 of a PNG, JPEG, GIF or WebP in the middle of prose. */
const IN_PROSE =
  /(?<![A-Za-z0-9+/]|base64,)(?:iVBORw0KGgo|\/9j\/|R0lGOD|UklGR)[A-Za-z0-9+/][A-Za-z0-9+/]*=*/g;

/** Gives each image in a text block a block of its own, after that text and with its annotations. */
export function extractImages(result: ToolResult, { extract, maxExtracted }: Settings): ToolResult {
  const minInline = extract === "large" ? MIN_INLINE_LENGTH : 0;
  const blocks = blocksOf(result);
  const mayHaveImage = (block: ContentBlock): block is TextContent =>
    isText(block) && hasBase64Run(block.text, SHORTEST_IMAGE);
  if (!blocks?.some(mayHaveImage)) return result;
  const inBlocks = new Set(blocks.map((block) => payloadOf(block)?.data));
  const lifted = new Set<string>();
  function wanted(payload: Payload): boolean {
    if (payload.type !== "image") return false;
    if (inBlocks.has(payload.data) || lifted.has(payload.data)) return true;
    return lifted.size < maxExtracted && isWholeImage(payload) && !!lifted.add(payload.data);
  }
  const lifter = new Lifter(blocks, { wanted, minInline });
  const steps = blocks.map((block) => {
    const from = lifted.size;
    if (!mayHaveImage(block)) return { block, from, to: from };
    const text = lift(block.text, lifter, minInline);
    return { block: text === block.text ? block : { ...block, text }, from, to: lifted.size };
  });
  if (steps.every(({ block }, index) => block === blocks[index])) return result;

  const images = lifter.blocks([]);
  // An image gets one block, so one from a user's text is not kept from a model whose own text has it too.
  const fromUsers = steps
    .flatMap(({ block, from, to }) => (isForUserAlone(block) ? images.slice(from, to) : []))
    .map((image) => ({ image, data: payloadOf(image)?.data ?? "" }));
  const modelsTexts = blocks.filter((block) => isText(block) && !isForUserAlone(block)).map(textOf);
  const modelsToo = new Set(Array.from(copiedIn(modelsTexts, fromUsers), ({ image }) => image));
  const content = steps.flatMap(({ block, from, to }): ContentBlock[] => [
    block,
    ...images
      .slice(from, to)
      .map((image) =>
        block.annotations && !modelsToo.has(image) ? { ...image, annotations: block.annotations } : image,
      ),
  ]);
  // An image that now has a block is known wherever else it stands, also in the middle of prose.
  const copies = new Lifter(content, { wanted, minInline });
  return mapBlocks({ ...result, content }, (block) => {
    const text = isText(block) && copies.fromString(block.text);
    return isText(block) && text && text !== block.text ? { ...block, text } : block;
  });
}

/** A string in JSON may be JSON again, as in a gateway's envelope. */
function lift(text: string, lifter: Lifter, minInline: number): string {
  if (text.length < minInline && text.startsWith("data:")) return text;
  const json = jsonIn(text);
  if (!json)
    return lifter
      .fromString(text)
      .replace(IN_PROSE, (run) => (run.length < minInline ? run : lifter.fromString(run)));
  const start = text.indexOf(json.source);
  const lifted = mapJsonStrings(json.source, (inner) =>
    hasBase64Run(inner, SHORTEST_IMAGE) ? lift(inner, lifter, minInline) : inner,
  );
  return lifted === json.source
    ? text
    : text.slice(0, start) + lifted + text.slice(start + json.source.length);
}

/** Maps the strings in valid JSON text where they stand, so that its layout and its numbers' digits stay. */
function mapJsonStrings(json: string, map: (text: string) => string): string {
  let mapped = "";
  let copied = 0;
  for (let start = json.indexOf('"'); start >= 0; ) {
    const end = endOfString(json, start);
    const text = stringAt(json, start, end);
    const replacement = map(text);
    if (replacement !== text) {
      mapped += json.slice(copied, start) + JSON.stringify(replacement);
      copied = end;
    }
    start = json.indexOf('"', end);
  }
  return mapped + json.slice(copied);
}
