import type { ContentBlock, TextContent, ToolResult } from "../contract/mcp.js";
import { endOfString, jsonIn, stringAt } from "../json/text.js";
import { isForUserAlone } from "../protocol/audience.js";
import { blocksOf, isText, mapBlocks, textOf } from "../protocol/blocks.js";
import { hasBase64Run } from "./base64.js";
import { copiedIn } from "./copies.js";
import { Lifter } from "./lifter.js";
import { type Payload, payloadOf } from "./payload.js";

export interface Lifting {
  /** Which payloads to take out of the texts. `isNew` is false for one that has a block already. */
  wanted(payload: Payload, isNew: boolean): boolean;
  /** The most payloads that get a block. The others stay in their texts. All by default. */
  maxCount?: number;
  /** No such payload's base64 is shorter. Most texts have no such run, and are not parsed. */
  minLength: number;
  /** The shortest one that is taken out as a `data:` URL, or from the middle of a text. */
  minInline: number;
}

/** Base64 that is broken into lines has this many characters in a row. In JSON, the escapes of its line breaks are part of the run. */
const SHORTEST_LINE = 40;

/** The base64 of a PNG, JPEG, GIF or WebP in the middle of prose. */
const IN_PROSE =
  /(?<![A-Za-z0-9+/]|base64,)(?:iVBORw0KGgo|\/9j\/|R0lGOD|UklGR)[A-Za-z0-9+/][A-Za-z0-9+/]*=*/g;

/** Gives each wanted payload in a text block a block of its own, after that text and with its annotations. */
export function liftFromTexts(result: ToolResult, lifting: Lifting): ToolResult {
  const { maxCount = Infinity, minLength, minInline } = lifting;
  const blocks = blocksOf(result);
  const mayHavePayload = (block: ContentBlock): block is TextContent =>
    isText(block) && hasBase64Run(block.text, minLength);
  if (!blocks?.some(mayHavePayload)) return result;
  const inBlocks = new Set(blocks.map((block) => payloadOf(block)?.data));
  const lifted = new Set<string>();
  function wanted(payload: Payload): boolean {
    const isNew = !inBlocks.has(payload.data) && !lifted.has(payload.data);
    if ((isNew && lifted.size >= maxCount) || !lifting.wanted(payload, isNew)) return false;
    if (isNew) lifted.add(payload.data);
    return true;
  }
  const lifter = new Lifter(blocks, { wanted, minInline });
  const steps = blocks.map((block) => {
    const from = lifted.size;
    if (!mayHavePayload(block)) return { block, from, to: from };
    const text = lift(block.text, lifter, minInline);
    return { block: text === block.text ? block : { ...block, text }, from, to: lifted.size };
  });
  if (steps.every(({ block }, index) => block === blocks[index])) return result;

  const added = lifter.blocks([]);
  // A payload gets one block, so one from a user's text is not kept from a model whose own text has it too.
  const fromUsers = steps
    .flatMap(({ block, from, to }) => (isForUserAlone(block) ? added.slice(from, to) : []))
    .map((block) => ({ block, data: payloadOf(block)?.data ?? "" }));
  const modelsTexts = blocks.filter((block) => isText(block) && !isForUserAlone(block)).map(textOf);
  const modelsToo = new Set(Array.from(copiedIn(modelsTexts, fromUsers), ({ block }) => block));
  const content = steps.flatMap(({ block, from, to }): ContentBlock[] => [
    block,
    ...added
      .slice(from, to)
      .map((each) =>
        block.annotations && !modelsToo.has(each) ? { ...each, annotations: block.annotations } : each,
      ),
  ]);
  // A payload that now has a block is known wherever else it stands, also in the middle of prose.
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
    hasBase64Run(inner, SHORTEST_LINE) ? lift(inner, lifter, minInline) : inner,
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
