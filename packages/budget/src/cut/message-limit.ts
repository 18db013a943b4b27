// What would push a message past the size at which its client hangs up. The reader may be a program, which has
// no `read_result` and checks results against the listed schema, so a result keeps its shape where it can.
import {
  type Annotations,
  type ContentBlock,
  type Context,
  type RequestContext,
  RpcError,
  type ToolResult,
} from "@toolpipe/core";
import {
  BASE64_PLACEHOLDER,
  hasPayloads,
  isForUserAlone,
  markedAsChanged,
  segmentsOf,
  withCut,
  withoutPointer,
  withoutPromisedData,
  withoutUsersCopies,
} from "@toolpipe/core/internal";
import {
  addedText,
  appendBlocks,
  blocksOf,
  cutOf,
  explain,
  isRecord,
  isText,
  isWithinSize,
  jsonSize,
  mapStrings,
  offloadWithLink,
  omit,
  payloadOf,
  placeholderText,
  standInPicker,
  stringifyExact,
  textOf,
} from "@toolpipe/core/kit";
import type { Settings } from "../options.js";
import { cutBefore, withNote } from "../read/note.js";
import { lengthOf } from "../segments.js";
import { clip } from "../slice.js";
import { cut } from "./cut.js";
import { takeNotices } from "./notices.js";
import { type Cutting, NOTE_BYTES, storeWhole } from "./shorten.js";
import { cutSource, wholeSource } from "./source.js";

/** A string is worth shortening from this length on. It is also what is shown of a result that goes as a whole. */
const LONG_TEXT = 64 * 1024;
const START_LENGTH = 16 * 1024;
/** For the note at the end, which names this many originals. */
const MAX_NAMED = 3;
const TOO_LARGE = "too large for one message";

export async function fitOneMessage(result: ToolResult, cutting: Cutting<Context>): Promise<ToolResult> {
  const { meter, context } = cutting;
  const schema = result.structuredContent === undefined ? undefined : (await context.tool())?.outputSchema;
  const strings = longestStrings(result, schema, cutting);
  const shortened = strings && (await shortenStrings(result, strings, schema, cutting));
  if (shortened && meter.fitsOneMessage(shortened)) return shortened;
  const rest = await offloadWhole(withoutPointer(result), cutting);
  return schema && rest.structuredContent === undefined ? withoutPromisedData(rest) : rest;
}

/** As few of the longest strings as have to be shortened; `undefined` if shortening all that may be is not enough. */
function longestStrings(
  result: ToolResult,
  schema: unknown,
  { meter, settings }: Cutting,
): string[] | undefined {
  const counts = new Map<string, number>();
  mapTexts(result, (text) => {
    if (text.length > LONG_TEXT) counts.set(text, (counts.get(text) ?? 0) + 1);
    return text;
  });
  if (counts.size === 0) return undefined;
  const pick = standInPicker(schema);
  mapStrings(result.structuredContent, (text) => {
    if (counts.has(text) && pick(text, standInsFor(text, "[a placeholder]")) === undefined)
      counts.delete(text);
    return text;
  });

  const chosen: string[] = [];
  const bytes = meter.bytes(result);
  // An envelope has each string escaped once more, and may have it twice.
  const growth = meter.isDirect ? 1 : bytes / jsonSize(result);
  let excess = bytes + NOTE_BYTES - settings.maxMessageBytes;
  for (const [text, count] of [...counts].sort(([a], [b]) => b.length - a.length)) {
    if (excess <= 0) break;
    chosen.push(text);
    excess -= (jsonSize(text) - jsonSize(startOf(text)) - NOTE_BYTES) * count * growth - NOTE_BYTES;
  }
  return excess <= 0 ? chosen : undefined;
}

/** Cuts each of these strings to its start, wherever it stands, and links the original. */
async function shortenStrings(
  result: ToolResult,
  strings: string[],
  schema: unknown,
  { settings, context, sent }: Cutting,
): Promise<ToolResult> {
  const placeholders = new Map<string, string>();
  const added: ContentBlock[] = [];
  const models = modelsStrings(result);
  const toolsOwn = sent ? modelsStrings({ ...sent, content: blocksOf(sent) ?? [] }) : new Set();
  const named: { id?: string; lines: string }[] = [];
  for (const text of strings) {
    const entry = { data: new TextEncoder().encode(text), mimeType: "text/plain" };
    // The link to a string from `_meta` or from a user's block is for the user, and stays out of the note.
    const annotations: Annotations | undefined = models.has(text) ? undefined : { audience: ["user"] };
    const { id, whereabouts, blocks } = await offloadWithLink(
      settings.store,
      toolsOwn.has(text) ? entry : markedAsChanged(entry),
      { name: "original", links: settings.links, annotations },
      context,
    );
    const placeholder = placeholderText(
      { type: "text", size: jsonSize(text) },
      `${TOO_LARGE}; ${whereabouts}`,
    );
    placeholders.set(text, placeholder);
    added.push(...blocks);
    if (!annotations && named.length < MAX_NAMED)
      named.push({ id, lines: [placeholder, ...blocks.filter(isText).map(textOf)].join("\n") });
  }

  const pick = standInPicker(schema);
  const inText = mapTexts(omit(result, "structuredContent"), (text) => {
    const placeholder = placeholders.get(text);
    return placeholder === undefined ? text : (standInsFor(text, placeholder)[0] as string);
  });
  const structuredContent = mapStrings(result.structuredContent, (text) => {
    const placeholder = placeholders.get(text);
    if (placeholder === undefined) return text;
    const standIns = standInsFor(text, placeholder);
    const standIn = pick(text, standIns) ?? text;
    if (standIn !== standIns[0]) added.push(addedText(`[In the structured content:] ${placeholder}`));
    return standIn;
  });
  const isShortened = structuredContent !== result.structuredContent;
  const structured = structuredContent === undefined ? undefined : isShortened ? "shortened" : "whole";
  const shortened = appendBlocks(structured ? { ...inText, structuredContent } : inText, added);

  const before = cutBefore(shortened);
  if (before) return withCut(shortened, { ...cutOf(shortened)?.cut, ...(structured && { structured }) });
  const { total, repeated } = wholeSource(result, {}).facts;
  const starts = mapTexts(result, (text) => (placeholders.has(text) ? startOf(text) : text));
  const shown = lengthOf(segmentsOf(repeated ? omit(starts, "structuredContent") : starts));
  const [advice, otherIds] = [
    named.map(({ lines }) => lines).join("\n"),
    named.flatMap(({ id }) => id ?? []),
  ];
  return withNote(shortened, {
    total,
    hidden: Math.max(total - shown, 0),
    offset: 0,
    more: named.length === 0 ? "users" : undefined,
    structured,
    advice,
    otherIds,
  });
}

/** The strings in what a model may read of a result. */
function modelsStrings(result: ToolResult): Set<string> {
  const strings = new Set<string>();
  const blocks = result.content.filter((block) => isRecord(block) && !isForUserAlone(block));
  const fields = blocks.map((block) =>
    block.type === "resource" ? omit(block.resource ?? {}, "_meta") : omit(block, "_meta"),
  );
  const rest = ["content", "structuredContent", "_meta"].reduce(omit, result);
  mapStrings([fields, withoutUsersCopies(result), rest], (text) => {
    strings.add(text);
    return text;
  });
  return strings;
}

/** The last resort, for a result that is made of very many small things, or whose schema allows no shorter string. */
async function offloadWhole(result: ToolResult, cutting: Cutting): Promise<ToolResult> {
  const { meter, settings } = cutting;
  // Where tokens are limited the text is short already, and media may have the rest of the message.
  const smaller = meter.withLimit({
    bytes: settings.maxTokens < Infinity ? settings.maxMessageBytes - 2 * NOTE_BYTES : LONG_TEXT,
  });
  const before = cutBefore(result);
  if (before && !before.facts.kind) return cut(cutSource(before), smaller).result;
  const { rest, ...notices } = takeNotices(result);
  const { facts, links } = await storeWhole(rest, cutting);
  return appendBlocks(cut(wholeSource(rest, { ...facts, ...notices }), smaller).result, links);
}

/** An error of the same code that one message holds. */
export async function shortenError(
  { code, message, data }: RpcError,
  settings: Settings,
  context: RequestContext,
): Promise<RpcError> {
  const entry = {
    data: new TextEncoder().encode(stringifyExact({ code, message, data })),
    mimeType: "application/json",
  };
  const { whereabouts, blocks } = await offloadWithLink(
    settings.store,
    entry,
    { name: "original", links: false },
    context,
  );
  const placeholder = placeholderText(
    { type: "error", size: entry.data.length },
    `${TOO_LARGE}; ${whereabouts}`,
  );
  explain(context, `the error is ${TOO_LARGE}`);
  const lines = [startOf(message), placeholder, ...blocks.filter(isText).map(({ text }) => text)];
  return new RpcError(
    code,
    lines.filter(Boolean).join("\n"),
    isWithinSize(data, LONG_TEXT) ? data : undefined,
  );
}

/** Maps all strings of a result but the payloads of its blocks, which are of no use in part. */
function mapTexts(result: ToolResult, map: (text: string) => string): ToolResult {
  const carriers = new Set<unknown>(
    result.content.filter(payloadOf).map((block) => (block.type === "resource" ? block.resource : block)),
  );
  return mapStrings(result, (text, parent, key) =>
    carriers.has(parent) && (key === "data" || key === "blob") ? text : map(text),
  ) as ToolResult;
}

/** The best first. A schema may allow no placeholder in the string, or nothing but base64. */
function standInsFor(text: string, placeholder: string): string[] {
  const start = startOf(text);
  const dataUrlHeader = /^data:[^,]{0,200},/.exec(text)?.[0] ?? "";
  return [
    start ? `${start}\n${placeholder}` : placeholder,
    ...(start ? [start] : []),
    dataUrlHeader + BASE64_PLACEHOLDER,
  ];
}

/** The start of a text; nothing if that has base64 in it. */
function startOf(text: string): string {
  const start = clip(text, START_LENGTH, "");
  return hasPayloads(start) ? "" : start;
}
