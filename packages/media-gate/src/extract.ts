import type { ContentBlock, ToolResult } from "@toolpipe/core";
import { blocksOf, isText, jsonIn, Lifter, mapJsonStrings, type Payload } from "@toolpipe/core/kit";

const wanted = (payload: Payload): boolean => payload.type === "image";

/** Gives each image in a text block a block of its own, after that text and with its annotations. */
export function extractImages(result: ToolResult): ToolResult {
  const blocks = blocksOf(result);
  if (!blocks) return result;
  const carriers = [...blocks];
  let changed = false;

  const content = blocks.flatMap((block): ContentBlock[] => {
    if (!isText(block)) return [block];
    const lifter = new Lifter(carriers, { wanted });
    const text = lift(block.text, lifter);
    if (text === block.text) return [block];
    const { annotations } = block;
    const images = lifter.blocks().map((image) => (annotations ? { ...image, annotations } : image));
    carriers.push(...images);
    changed = true;
    return [{ ...block, text }, ...images];
  });
  return changed ? { ...result, content } : result;
}

/** A string in JSON may be JSON again, as in a gateway's envelope. */
function lift(text: string, lifter: Lifter): string {
  const json = jsonIn(text);
  if (!json) return lifter.fromString(text);
  const start = text.indexOf(json.source);
  const lifted = mapJsonStrings(json.source, (inner) => lift(inner, lifter));
  return lifted === json.source
    ? text
    : text.slice(0, start) + lifted + text.slice(start + json.source.length);
}
