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
import type { Outline } from "../map/drawing.js";
import type { Cost, Meter } from "../meter.js";
import type { Settings } from "../options.js";
import { canQuery } from "../query/worker-module.js";
import { rememberId } from "../read/entries.js";
import { type CutBefore, cutBefore, type Facts } from "../read/note.js";
import { shortenPage } from "../read/page.js";
import { fitRemarks, takeRemarks, withRemarks } from "../read/remarks.js";
import { shortenMatches } from "../read/search.js";
import { keepAhead, StoredText } from "../read/stored-text.js";
import { cut } from "./cut.js";
import { withLongStart } from "./long-start.js";
import { takeNotices } from "./notices.js";
import { outlineOf } from "./outline.js";
import { noteAsSeen, seenBy } from "./seen.js";
import { cutSource, type Source, wholeSource } from "./source.js";

/** What the placeholder, the link and the advice for one shortened string may take. */
export const NOTE_BYTES = 1024;

/** What it takes to cut one call's result. */
export interface Cutting<Request extends RequestContext = RequestContext> {
  settings: Settings;
  meter: Meter;
  context: Request;
  /** The result as the tool sent it, if that is known. */
  sent?: ToolResult;
  /** How the query was asked, if the result is the answer to one. */
  askedBy?: "tool" | "resource";
  /** For an answer of `read_result` that is not to be mapped as a tool's result is. */
  outline?: Outline;
  /** A line for the note. */
  advice?: string;
  /** For an answer of `read_result`: the remarks that are stored with it. */
  remarks?: string[];
}

/** Brings a result within its budget. One that is cut already is shown less of, and is not stored as if it were whole. */
export async function shorten(received: ToolResult, cutting: Cutting): Promise<ToolResult> {
  const { meter, settings } = cutting;
  const answer = takeRemarks(received);
  if (answer) {
    const advice = fitRemarks(answer.lines, meter, settings.toolName);
    return shorten(answer.rest, { ...cutting, advice, remarks: answer.remarks });
  }
  // A note that points to the structured content would be false once the cut has taken that away.
  const movesData = meter.hidesBlocks(received.isError) || withoutPointer(received) !== received;
  const result = movesData ? moveStructuredToText(received) : received;
  if (result !== received && meter.fits(result)) return result;
  const before = cutBefore(result);
  const shortened = before && (await shortenAgain(before, cutting));
  if (shortened) return shortened;
  const structured = result.structuredContent === received.structuredContent ? undefined : "gone";
  const { rest, otherIds, advice = cutting.advice } = takeNotices(result);
  const { facts, stored } = await storeWhole(withRemarks(rest, cutting.remarks), cutting);
  const source = wholeSource(rest, { ...facts, structured, advice, otherIds });
  return cutWhole(withReferenceAdvice(source, stored, cutting), cutting);
}

/** Adds the line that says how to pass the result to a tool, if that would work and the note has room. */
function withReferenceAdvice(
  source: Source,
  stored: ToolResult,
  { settings, meter, context, sent }: Cutting,
): Source {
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

/** Cuts a result that has just been stored. If text has to go and can be asked for, it gets a map. */
async function cutWhole(source: Source, cutting: Cutting): Promise<ToolResult> {
  const { meter, remarks, settings, context, askedBy } = cutting;
  const plain = cut(source, meter);
  const { tool, id, resource, otherIds = [] } = source.facts;
  if (!settings.store || tool === undefined || id === undefined || !hidesText(plain)) return plain.result;
  const cutWith = (outline: Outline, facts = source.facts): ToolResult =>
    outline.map || outline.endOfStart ? cut({ ...source, facts, outline }, meter).result : plain.result;
  if (cutting.outline) return cutWith(cutting.outline);

  const stored = new StoredText(withRemarks(source.result, remarks), source.segments);
  const asking = { tool, id, resource };
  // The answer to a query is no page of a listing.
  const seen = askedBy ? [] : seenBy(settings, context);
  const { likeness, innerIds, ...outline } = await outlineOf(stored, { asking, seen }, context);
  if (likeness && !askedBy) noteAsSeen(settings, context, likeness.seen, seen[likeness.earlier]);
  rememberId(settings.store, id, { hasNoPlaces: !!stored.knownPlaces && !stored.knownPlaces.places });
  keepAhead(settings.store, id, stored);
  const filling = cutBefore(plain.result)?.facts.offset ?? 0;
  return cutWith(
    withLongStart(outline, stored, asking, filling, meter),
    innerIds.length > 0 ? { ...source.facts, otherIds: [...otherIds, ...innerIds] } : source.facts,
  );
}

/**
 * The same for a result whose structured content is a widget's, and so stays whole. The blocks get the room that it
 * leaves. If that is under a quarter, the limit can't be kept, and they get all of it.
 */
export async function shortenBlocks(received: ToolResult, cutting: Cutting): Promise<ToolResult> {
  const { structuredContent, isError } = received;
  if (structuredContent === undefined) return shorten(received, cutting);
  const { limit } = cutting.meter;
  const left = cutting.meter.roomBeside(
    withCut({ content: [], isError, structuredContent }, { structured: "whole" }),
  );
  const room = (measure: keyof Cost): number => (left[measure] < limit[measure] / 4 ? limit : left)[measure];
  const meter = cutting.meter.withLimit({ bytes: room("bytes"), tokens: room("tokens") });
  const blocks = omit(received, "structuredContent");
  if (meter.fits(blocks)) return received;
  const shortened = { ...(await shorten(blocks, { ...cutting, meter })), structuredContent };
  return withCut(shortened, { ...cutOf(shortened)?.cut, structured: "whole" });
}

/** Stores a result for `read_result`, and gives the facts on where it is, and its link. */
export async function storeWhole(
  result: ToolResult,
  { settings, context, askedBy, sent }: Cutting,
): Promise<{ facts: Partial<Facts>; links: ToolResult["content"]; stored: ToolResult }> {
  const { store, toolName, links, maxTokens, maxBytes } = settings;
  if (!store) return { facts: { failure: "there is no store" }, links: [], stored: result };
  const stored = withChangesMarked(result, sent);
  const entry = resultEntry(stored);
  const { id, failure, blocks } = await offloadWithLink(store, entry, { name: "original", links }, context);
  if (id !== undefined) rememberId(store, id);
  const tool = id !== undefined && Math.min(maxTokens, maxBytes) < Infinity ? toolName : undefined;
  const size = blocks.some(isText) ? entry.data.length : undefined;
  const resource = askedBy === "resource" ? "only" : !askedBy && settings.readsResources ? "too" : undefined;
  const facts = { tool, id, failure, size, resource, noQueries: !canQuery || undefined } as const;
  return { facts, links: blocks.filter((block) => !isText(block)), stored };
}

async function shortenAgain(before: CutBefore, cutting: Cutting): Promise<ToolResult | undefined> {
  const { meter } = cutting;
  if (before.facts.kind === "page") return shortenPage(before, meter);
  if (before.facts.kind === "matches") return shortenMatches(before, meter);
  const source = cutSource(before);
  const { result, unshown, usersUnshown } = cut(source, meter);
  const blocks = keptNowhere(source);
  // Nothing tells whether a user's block is in the first entry, or was made from one on the way.
  for (const block of usersUnshown) blocks.add(block);
  if (usersUnshown.length === 0 && !unshown.some(({ block }) => blocks.has(block))) return result;

  const { tool, id, failure } = (await storeWhole({ content: [...blocks] }, cutting)).facts;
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

/** The blocks of a result that is cut already, to which its note doesn't lead. */
function keptNowhere({ segments, facts, lostAt }: Source): Set<ContentBlock> {
  const { id, failure, otherIds = [] } = facts;
  // Text that a stage has added since the first cut is in none of its pages.
  const isAdded = ({ block, offset }: Segment): boolean =>
    lostAt === undefined && offset === undefined && textOf(block) !== undefined;
  // The limit of a message keeps only the strings that it shortens. Their blocks end with the address of the original.
  const isUnlinked = ({ block, text }: Segment): boolean => {
    const end = block?.type === "resource_link" ? block.uri : text.slice(-NOTE_BYTES);
    return !otherIds.some((other) => end.includes(storeUri(other)));
  };
  const keepsOnlyStrings = id === undefined && failure === undefined;
  return new Set(segments.filter(keepsOnlyStrings ? isUnlinked : isAdded).map(({ block }) => block));
}
