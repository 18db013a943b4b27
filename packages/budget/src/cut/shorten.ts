// This folder cuts results: it stores the whole of a result that is over the budget, shows what fits, and
// appends a note on how to read the rest, so that nothing is lost silently. A result that an inner `budget`
// has cut already is shortened further, and its note keeps the id and figures of the tool's own result.

import type { ContentBlock, Context, RequestContext, ToolResult } from "@toolpipe/core";
import {
  isAsSent,
  readerCall,
  referencedStore,
  resultEntry,
  type Segment,
  storeUri,
  withChangesMarked,
  withCut,
  withoutPointer,
} from "@toolpipe/core/internal";
import {
  cutOf,
  isText,
  moveStructuredToText,
  offloadWithLink,
  omit,
  payloadOf,
  textOf,
} from "@toolpipe/core/kit";
import type { CutPreview } from "../map/render.js";
import type { BudgetCost, BudgetMeter } from "../meter.js";
import type { BudgetSettings } from "../options.js";
import { hasWorkers } from "../query/worker-module.js";
import { rememberId } from "../read/entries.js";
import { type EarlierCut, earlierCutOf, type NoteFacts } from "../read/note.js";
import { shortenPage } from "../read/page.js";
import { fitRemarks, takeRemarks, withRemarks } from "../read/remarks.js";
import { shortenMatches } from "../read/search.js";
import { cacheForFirstQuery, StoredText } from "../read/stored-text.js";
import { cut } from "./cut.js";
import { withLongStart } from "./long-start.js";
import { takeNotices } from "./notices.js";
import { previewOf } from "./preview.js";
import { recordSeen, seenBy } from "./seen.js";
import { type CutSource, recutSource, uncutSource } from "./source.js";

/** The bytes to allow for the placeholder, link and advice that come with one shortened string. */
export const NOTE_BYTES = 1024;

/** Everything that is needed to cut one call's result. */
export interface CutContext<Request extends RequestContext = RequestContext> {
  settings: BudgetSettings;
  meter: BudgetMeter;
  context: Request;
  /** The result as the tool sent it, if that is known. */
  sent?: ToolResult;
  /**
   * Set if the result is the answer to a query: whether that came by the `read_result` tool or in a
   * resource's URI.
   */
  askedBy?: "tool" | "resource";
  /**
   * Overrides the start and the map that a tool's result would get. Set for some answers of `read_result`.
   */
  preview?: CutPreview;
  /** Extra lines for the note. */
  advice?: string;
  /** For an answer of `read_result`: the remarks (warnings about its data) that are stored with it. */
  remarks?: string[];
}

/**
 * Brings a result within its budget. A result that is already cut is shortened further, and is not stored as
 * if it were whole.
 */
export async function shorten(received: ToolResult, cutContext: CutContext): Promise<ToolResult> {
  const { meter, settings } = cutContext;
  // An answer of an inner `read_result` ends with a block of remarks (warnings about its data). They move
  // into the note, so that they are not cut off.
  const answer = takeRemarks(received);
  if (answer) {
    const advice = fitRemarks(answer.lines, meter, settings.toolName);
    return shorten(answer.rest, { ...cutContext, advice, remarks: answer.remarks });
  }
  // Structured content moves into the text if the host would show it in place of the blocks, and so hide the
  // note. It also moves if a block refers the model to it, since the cut may remove it.
  const movesData = meter.hidesBlocks(received.isError) || withoutPointer(received) !== received;
  const result = movesData ? moveStructuredToText(received) : received;
  if (result !== received && meter.fits(result)) return result;
  const before = earlierCutOf(result);
  const shortened = before && (await shortenAgain(before, cutContext));
  if (shortened) return shortened;
  const structured = result.structuredContent === received.structuredContent ? undefined : "gone";
  const { rest, otherIds, advice = cutContext.advice } = takeNotices(result);
  const { facts, stored } = await storeWhole(withRemarks(rest, cutContext.remarks), cutContext);
  const source = uncutSource(rest, { ...facts, structured, advice, otherIds });
  return cutStored(withReferenceAdvice(source, stored, cutContext), cutContext);
}

/**
 * Adds a line to the note on how to pass the stored result to another tool. It does so only if the pipeline's
 * `references` would accept the result, and the note has room.
 */
function withReferenceAdvice(
  source: CutSource,
  stored: ToolResult,
  { settings, meter, context, sent }: CutContext,
): CutSource {
  const { id, advice, noQueries } = source.facts;
  if (!sent || id === undefined || referencedStore(context as Context) !== settings.store) return source;
  const line = `To pass it to a tool, give ${storeUri(id)} as the argument; add ${noQueries ? "" : "?jq= or "}?lines= for a part.`;
  if (!isAsSent(stored, source.segments) || fitRemarks([line], meter, settings.toolName) !== `[${line}]`)
    return source;
  return { ...source, facts: { ...source.facts, advice: [advice ?? [], `[${line}]`].flat().join("\n") } };
}

function hidesText({ unshown }: { unshown: Segment[] }): boolean {
  return unshown.some(({ block }) => !payloadOf(block));
}

/**
 * Cuts a result that has just been stored. If text is hidden and `read_result` can query it, the result gets
 * a map (an outline of the whole).
 */
async function cutStored(source: CutSource, cutContext: CutContext): Promise<ToolResult> {
  const { meter, remarks, settings, context, askedBy } = cutContext;
  const plain = cut(source, meter);
  const { tool, id, resource, otherIds = [] } = source.facts;
  if (!settings.store || tool === undefined || id === undefined || !hidesText(plain)) return plain.result;
  const cutWith = (preview: CutPreview, facts = source.facts): ToolResult =>
    preview.map || preview.endOfStart ? cut({ ...source, facts, preview }, meter).result : plain.result;
  if (cutContext.preview) return cutWith(cutContext.preview);

  const stored = new StoredText(withRemarks(source.result, remarks), source.segments);
  const asking = { tool, id, resource };
  // The answer to a query is not a page of a listing, so it is not compared with earlier results.
  const seen = askedBy ? [] : seenBy(settings, context);
  const { similarity, innerIds, ...preview } = await previewOf(stored, { asking, seen }, context);
  if (similarity && !askedBy) recordSeen(settings, context, similarity.seen, seen[similarity.earlier]);
  rememberId(settings.store, id, {
    hasNoSections: !!stored.knownSections && !stored.knownSections.sectionIndex,
  });
  cacheForFirstQuery(settings.store, id, stored);
  // The cut without a map shows how many characters of the text fill the budget.
  const filling = earlierCutOf(plain.result)?.facts.offset ?? 0;
  return cutWith(
    withLongStart(preview, stored, asking, filling, meter),
    innerIds.length > 0 ? { ...source.facts, otherIds: [...otherIds, ...innerIds] } : source.facts,
  );
}

/**
 * Like `shorten`, for a result whose structured content is for a widget (an MCP Apps UI) and so must stay
 * whole. The blocks get the room that the structured content leaves. If that is under a quarter of the
 * budget, the limit is given up, and the blocks get the whole budget.
 */
export async function shortenBlocks(received: ToolResult, cutContext: CutContext): Promise<ToolResult> {
  const { structuredContent, isError } = received;
  if (structuredContent === undefined) return shorten(received, cutContext);
  const { limit } = cutContext.meter;
  const left = cutContext.meter.roomLeftBy(
    withCut({ content: [], isError, structuredContent }, { structured: "whole" }),
  );
  const room = (measure: keyof BudgetCost): number =>
    (left[measure] < limit[measure] / 4 ? limit : left)[measure];
  const meter = cutContext.meter.withLimit({ bytes: room("bytes"), tokens: room("tokens") });
  const blocks = omit(received, "structuredContent");
  if (meter.fits(blocks)) return received;
  const shortened = { ...(await shorten(blocks, { ...cutContext, meter })), structuredContent };
  return withCut(shortened, { ...cutOf(shortened)?.cut, structured: "whole" });
}

/**
 * Stores a result for `read_result`. Returns what the note is to say about where it is, any links to it, and
 * the result as it was stored.
 */
export async function storeWhole(
  result: ToolResult,
  { settings, context, askedBy, sent }: CutContext,
): Promise<{ facts: Partial<NoteFacts>; links: ToolResult["content"]; stored: ToolResult }> {
  const { store, toolName, links, maxTokens, maxBytes } = settings;
  if (!store) return { facts: { failure: "there is no store" }, links: [], stored: result };
  const stored = withChangesMarked(result, sent);
  const entry = resultEntry(stored);
  const { id, failure, blocks } = await offloadWithLink(store, entry, { name: "original", links }, context);
  if (id !== undefined) rememberId(store, id);
  // `read_result` is not listed if `maxMessageBytes` is the only limit.
  const tool = id !== undefined && Math.min(maxTokens, maxBytes) < Infinity ? toolName : undefined;
  // The link comes with a text block if the entry is too large for one message. The note then says so itself.
  const size = blocks.some(isText) ? entry.data.length : undefined;
  const resource = askedBy === "resource" ? "only" : !askedBy && settings.readsResources ? "too" : undefined;
  const facts = { tool, id, failure, size, resource, noQueries: !hasWorkers || undefined } as const;
  return { facts, links: blocks.filter((block) => !isText(block)), stored };
}

/**
 * Shortens a result that an inner `budget` has cut already. Blocks that have to go and are not in the first
 * store entry are stored in a second. Returns `undefined` if the result has to be cut as a new one.
 */
async function shortenAgain(before: EarlierCut, cutContext: CutContext): Promise<ToolResult | undefined> {
  const { meter } = cutContext;
  // A `kind` marks an answer of `read_result`: a page for `offset`, or the matches of `search`.
  if (before.facts.kind === "page") return shortenPage(before, meter);
  if (before.facts.kind === "matches") return shortenMatches(before, meter);
  const source = recutSource(before);
  const { result, unshown, usersUnshown } = cut(source, meter);
  const blocks = unstoredBlocks(source);
  // A user-only block is always stored again: there is no telling whether it is in the first entry, or was
  // derived from one since.
  for (const block of usersUnshown) blocks.add(block);
  if (usersUnshown.length === 0 && !unshown.some(({ block }) => blocks.has(block))) return result;

  const { tool, id, failure } = (await storeWhole({ content: [...blocks] }, cutContext)).facts;
  const call =
    tool && id !== undefined && blocks.size > usersUnshown.length
      ? `read it with ${readerCall(tool, id, { offset: 0 })}, or as `
      : "it is in ";
  const whereabouts = id === undefined ? `not kept, as ${failure}` : call + storeUri(id);
  const line = `[${before.facts.id === undefined ? "The rest" : "What was added on the way"} is cut too; ${whereabouts}]`;
  const advice = before.facts.advice ? `${before.facts.advice}\n${line}` : line;
  const otherIds = id === undefined ? before.facts.otherIds : [...(before.facts.otherIds ?? []), id];
  return cut({ ...source, facts: { ...source.facts, advice, otherIds } }, meter).result;
}

/** Finds the blocks of an already cut result that can't be recovered through its note. */
function unstoredBlocks({ segments, facts, changedAt }: CutSource): Set<ContentBlock> {
  const { id, failure, otherIds = [] } = facts;
  // Text that a stage has added since the first cut is not in the stored result.
  const isAdded = ({ block, offset }: Segment): boolean =>
    changedAt === undefined && offset === undefined && textOf(block) !== undefined;
  // A cut for `maxMessageBytes` stores only the strings that it shortens. Their blocks end with the URI of
  // the original.
  const isUnlinked = ({ block, text }: Segment): boolean => {
    const end = block?.type === "resource_link" ? block.uri : text.slice(-NOTE_BYTES);
    return !otherIds.some((other) => end.includes(storeUri(other)));
  };
  const keepsOnlyStrings = id === undefined && failure === undefined;
  return new Set(segments.filter(keepsOnlyStrings ? isUnlinked : isAdded).map(({ block }) => block));
}
