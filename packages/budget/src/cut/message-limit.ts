// Enforces `maxMessageBytes`, the message size at which a client closes the connection. The reader may be a
// program, which has no `read_result` and validates results against the tool's `outputSchema`, so a result
// keeps its shape where it can.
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
  withoutRequiredStructuredContent,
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
import type { BudgetSettings } from "../options.js";
import { earlierCutOf, withNote } from "../read/note.js";
import { lengthOf } from "../segments.js";
import { clip } from "../slice.js";
import { cut } from "./cut.js";
import { takeNotices } from "./notices.js";
import { type CutContext, NOTE_BYTES, storeWhole } from "./shorten.js";
import { recutSource, uncutSource } from "./source.js";

/**
 * Only strings longer than this are shortened. It is also the most bytes of `data` that an error keeps and,
 * without `maxTokens`, how many bytes are shown of a result that is stored whole.
 */
const LONG_TEXT = 64 * 1024;
/** How many characters a shortened string keeps. */
const START_LENGTH = 16 * 1024;
/** The note at the end of the result names at most this many of the stored originals. */
const MAX_NAMED = 3;
const TOO_LARGE = "too large for one message";

/**
 * Shortens a result's longest strings in place. If that is not enough, it stores the whole result and shows
 * its start. Losing structured content that an `outputSchema` promises makes the result an error, since a
 * client would accept nothing else.
 */
export async function fitOneMessage(
  result: ToolResult,
  cutContext: CutContext<Context>,
): Promise<ToolResult> {
  const { meter, context } = cutContext;
  const schema = result.structuredContent === undefined ? undefined : (await context.tool())?.outputSchema;
  const strings = longestStrings(result, schema, cutContext);
  const shortened = strings && (await shortenStrings(result, strings, schema, cutContext));
  if (shortened && meter.fitsOneMessage(shortened)) return shortened;
  const rest = await offloadWhole(withoutPointer(result), cutContext);
  return schema && rest.structuredContent === undefined ? withoutRequiredStructuredContent(rest) : rest;
}

/**
 * Chooses the fewest long strings that must be shortened for the result to fit. Strings for which the schema
 * accepts no replacement are skipped. Returns `undefined` if shortening all the others is not enough.
 */
function longestStrings(
  result: ToolResult,
  schema: unknown,
  { meter, settings }: CutContext,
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
  // An envelope (the result serialised as JSON text) escapes each string once more, and may contain it twice.
  const growth = meter.isDirect ? 1 : bytes / jsonSize(result);
  let excess = bytes + NOTE_BYTES - settings.maxMessageBytes;
  for (const [text, count] of [...counts].sort(([a], [b]) => b.length - a.length)) {
    if (excess <= 0) break;
    chosen.push(text);
    // Each occurrence saves all but its start and its placeholder. The link to the original is added once.
    excess -= (jsonSize(text) - jsonSize(startOf(text)) - NOTE_BYTES) * count * growth - NOTE_BYTES;
  }
  return excess <= 0 ? chosen : undefined;
}

/**
 * Replaces every occurrence of these strings with its start and a placeholder, and stores and links each
 * original.
 */
async function shortenStrings(
  result: ToolResult,
  strings: string[],
  schema: unknown,
  { settings, context, sent }: CutContext,
): Promise<ToolResult> {
  const placeholders = new Map<string, string>();
  const added: ContentBlock[] = [];
  const stringsForModel = modelsStrings(result);
  const stringsAsSent = sent ? modelsStrings({ ...sent, content: blocksOf(sent) ?? [] }) : new Set();
  const named: { id?: string; lines: string }[] = [];
  for (const text of strings) {
    const entry = { data: new TextEncoder().encode(text), mimeType: "text/plain" };
    // A string from `_meta` or from a user-only block is not for the model. Its link is marked for the user,
    // and the note doesn't name it.
    const annotations: Annotations | undefined = stringsForModel.has(text)
      ? undefined
      : { audience: ["user"] };
    const { id, whereabouts, blocks } = await offloadWithLink(
      settings.store,
      stringsAsSent.has(text) ? entry : markedAsChanged(entry),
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
    // If the schema forbids the placeholder inside the string, a text block carries it.
    if (standIn !== standIns[0]) added.push(addedText(`[In the structured content:] ${placeholder}`));
    return standIn;
  });
  const isShortened = structuredContent !== result.structuredContent;
  const structured = structuredContent === undefined ? undefined : isShortened ? "shortened" : "whole";
  const shortened = appendBlocks(structured ? { ...inText, structuredContent } : inText, added);

  // A result that is already cut keeps its note. Only the data in its `_meta` is updated.
  const before = earlierCutOf(shortened);
  if (before) return withCut(shortened, { ...cutOf(shortened)?.cut, ...(structured && { structured }) });
  const { total, repeated } = uncutSource(result, {}).facts;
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

/** Collects the strings in those fields of a result that a model may read. */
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

/**
 * Stores the whole result and shows its start. This is the last resort, for a result that consists of very
 * many small values, or whose schema allows no shorter strings.
 */
async function offloadWhole(result: ToolResult, cutContext: CutContext): Promise<ToolResult> {
  const { meter, settings } = cutContext;
  // With `maxTokens` the text has been shortened already, so media may take the rest of the message.
  const smaller = meter.withLimit({
    bytes: settings.maxTokens < Infinity ? settings.maxMessageBytes - 2 * NOTE_BYTES : LONG_TEXT,
  });
  const before = earlierCutOf(result);
  // A result that is already cut is not stored again. A page or a match list of `read_result` has a `kind`,
  // and is treated as a new result.
  if (before && !before.facts.kind) return cut(recutSource(before), smaller).result;
  const { rest, ...notices } = takeNotices(result);
  const { facts, links } = await storeWhole(rest, cutContext);
  return appendBlocks(cut(uncutSource(rest, { ...facts, ...notices }), smaller).result, links);
}

/**
 * Shortens a JSON-RPC error to fit one message. It keeps its code and the start of its message, which then
 * says where the whole error is stored.
 */
export async function shortenError(
  { code, message, data }: RpcError,
  settings: BudgetSettings,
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

/**
 * Applies `map` to every string of a result except the base64 payloads of its blocks, which are useless once
 * truncated.
 */
function mapTexts(result: ToolResult, map: (text: string) => string): ToolResult {
  const carriers = new Set<unknown>(
    result.content.filter(payloadOf).map((block) => (block.type === "resource" ? block.resource : block)),
  );
  return mapStrings(result, (text, parent, key) =>
    carriers.has(parent) && (key === "data" || key === "blob") ? text : map(text),
  ) as ToolResult;
}

/**
 * Returns the possible replacements for a long string, the best first: its start with a placeholder, its
 * start alone, and a base64 placeholder. A schema may forbid the first, or allow only base64.
 */
function standInsFor(text: string, placeholder: string): string[] {
  const start = startOf(text);
  const dataUrlHeader = /^data:[^,]{0,200},/.exec(text)?.[0] ?? "";
  return [
    start ? `${start}\n${placeholder}` : placeholder,
    ...(start ? [start] : []),
    dataUrlHeader + BASE64_PLACEHOLDER,
  ];
}

/** The start of a text, or "" if that start contains a base64 payload. */
function startOf(text: string): string {
  const start = clip(text, START_LENGTH, "");
  return hasPayloads(start) ? "" : start;
}
