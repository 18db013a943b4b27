// Writes the note that ends a cut result or an answer of `read_result`, and parses it back. The note tells
// the model how much is hidden and which call gives the rest. The same data goes into
// `_meta["toolpipe/cut"]`, which is called the mark.

import type { ToolResult } from "@toolpipe/core";
import { type CutMark, innerId, partsAdvice, storeUri, withCut } from "@toolpipe/core/internal";
import { addedText, cutOf, textOf } from "@toolpipe/core/kit";
import type { BudgetMeter } from "../meter.js";
import { formatQueryCall, type QueryTarget, queryUri } from "./calls.js";

/**
 * A range of the tool's text that a result shows. The fingerprint lets a later `budget` find that text again.
 */
export type ShownSpan = [offset: number, length: number, fingerprint: number];

/**
 * What a note says, as data. It travels in `_meta["toolpipe/cut"]`, so that an outer stage can shorten the
 * result further and rewrite the note. Offsets and lengths are in characters of the text of the tool's own
 * result.
 */
export interface NoteFacts extends Omit<CutMark, "note">, QueryTarget {
  /** Set on an answer of `read_result`: `"page"` for `offset`, and `"matches"` for `search`. */
  kind?: "page" | "matches";
  total: number;
  /** How many characters are not shown. */
  hidden?: number;
  /** Where a page starts. */
  start?: number;
  /** The offset from which to continue: everything before it has been shown. It equals `total` at the end. */
  offset: number;
  /** Set where queries have no worker thread, as in a bundle. The note then offers `search` in place of `jq` and `grep`. */
  noQueries?: true;
  /** Why the whole result could not be stored. */
  failure?: string;
  /**
   * What was removed apart from text: only the structured content (`"structured"`), also media or other
   * fields (`"other"`), or also blocks for the user alone (`"users"`).
   */
  more?: "structured" | "other" | "users";
  /** The size of the stored result in bytes, if one message can't hold it. */
  size?: number;
  /** Extra lines of the note. */
  advice?: string;
  /** The ranges of the tool's text that are shown. Absent if they are not known. */
  spans?: ShownSpan[];
  /** How many matches there are in all. */
  matches?: number;
  /** The lines of the map, which end the note. The mark has only their number. */
  map?: string[];
}

/** The facts for a note of the greatest length, used to reserve room for one. */
export function longestFacts(tool: string): NoteFacts {
  const largest = 999_999_999;
  return {
    hidden: largest,
    total: largest,
    offset: largest,
    more: "other",
    tool,
    id: "0aZ-9bY_8cX-7dW_6eV-5f",
  };
}

export function noteFor(facts: NoteFacts): string {
  const opening =
    facts.kind === "page" ? pageNote(facts) : facts.kind === "matches" ? matchesNote(facts) : cutNote(facts);
  const { id, size = 0, advice, map = [] } = facts;
  const readingAdvice = id !== undefined && namesWhole(facts) && partsAdvice(storeUri(id), size);
  return [`[${opening}]`, resourceAdvice(facts), readingAdvice, advice, ...map].filter(Boolean).join("\n");
}

/**
 * The line that names the resource which takes the same queries, for a model that may not be allowed the
 * tool.
 */
function resourceAdvice({ resource, tool, id, hidden, noQueries }: NoteFacts): string | undefined {
  if (resource !== "too" || !tool || !id || !hidden) return undefined;
  const others = noQueries ? "?search=" : "?grep=, ?jq=";
  return `[Without that tool, read the resource ${queryUri(id, { lines: "1-200" })} (or ?offset=, ${others}).]`;
}

/**
 * Whether the note of a cut gives the URI of the whole result. It does so if something other than text was
 * removed, which `read_result` can't return, or if there is no such tool.
 */
function namesWhole({ kind, more, tool, hidden }: NoteFacts): boolean {
  return !kind && (more !== undefined || !tool || !hidden);
}

function cutNote(facts: NoteFacts): string {
  const { hidden = 0, total, offset, tool, id, failure, more } = facts;
  const size =
    hidden > 0
      ? `Cut ${hidden} of ${total} characters`
      : `No text ${more === "users" ? "for the model " : ""}was cut, only ${more === "structured" ? "the structured content" : "other data"}`;
  if (failure) return `${size}${more && hidden > 0 ? " and other data" : ""}; not kept, as ${failure}.`;
  if (id === undefined) return `${size}.`;
  const goOn = tool && hidden > 0 ? ` Go on with ${formatQueryCall(facts, { offset })}` : "";
  return `${size}.${goOn}${namesWhole(facts) ? ` Whole result: ${storeUri(id)}` : ""}`;
}

function pageNote(facts: NoteFacts): string {
  const { start, offset, total } = facts;
  const next = offset < total ? `Go on with ${formatQueryCall(facts, { offset })}` : "This is the end.";
  if (start === offset && offset < total) return `That page was too long to show. ${next}`;
  return `Characters ${start} to ${offset} of ${total}. ${next}`;
}

function matchesNote({ offset, total, matches }: NoteFacts): string {
  const next = offset < total ? `For more, search again with offset ${offset}.` : "No more.";
  return `Matches, by offset. ${matches === undefined ? "" : `${matches} in all. `}${next}`;
}

/**
 * How many characters of the note the mark repeats, to identify the note's block. They never include a tool's
 * name, so they still match after a gateway has prefixed that name.
 */
const OPENING_LENGTH = 16;

/**
 * A budget of fewer bytes has no room for both the note and a full mark. Its mark then says only what
 * happened to the structured content.
 */
const BYTES_FOR_FULL_MARK = 480;

/** Appends the note for these facts to a result, and sets the mark in its `_meta`. */
export function withNote(result: ToolResult, facts: NoteFacts, meter?: BudgetMeter): ToolResult {
  const note = noteFor(facts);
  const hasRoom = !meter || meter.limit.bytes >= BYTES_FOR_FULL_MARK;
  const mark = hasRoom
    ? { note: note.slice(0, OPENING_LENGTH), ...facts, map: facts.map?.length || undefined }
    : { structured: facts.structured };
  const set = Object.fromEntries(Object.entries(mark).filter(([, value]) => value !== undefined));
  return withCut({ ...result, content: [...result.content, addedText(note)] }, set);
}

export const MAX_SPANS = 16;
/** The most characters in the extra lines of a note, and in any other string of a mark. */
export const MAX_ADVICE = 2000;

/** A result that is already cut, split into the result without its note, and the facts of that note. */
export interface EarlierCut {
  rest: ToolResult;
  facts: NoteFacts;
}

/**
 * Reads back an earlier cut. Returns `undefined` if the result is not cut, or if its mark is invalid. The
 * mark is validated because any server may have written it.
 */
export function earlierCutOf(result: ToolResult): EarlierCut | undefined {
  const found = cutOf(result);
  if (!found) return undefined;
  const { note: _, map = 0, ...facts } = found.cut as CutMark & Omit<NoteFacts, "map"> & { map?: number };
  const { kind, total, offset, hidden = 0, start = 0, size = 0, matches = 0, spans = [] } = facts;
  const { tool, id, failure, advice, otherIds = [] } = facts;
  const isValid =
    [undefined, "page", "matches"].includes(kind) &&
    Array.isArray(spans) &&
    spans.length <= MAX_SPANS + 1 &&
    spans.every((span) => Array.isArray(span) && span.length === 3) &&
    [total, offset, hidden, start, size, matches, map, ...spans.flat()].every(
      (figure) => Number.isSafeInteger(figure) && figure >= 0,
    ) &&
    Array.isArray(otherIds) &&
    [tool, id, failure, advice, ...otherIds].every(
      (text) => text === undefined || (typeof text === "string" && text.length <= MAX_ADVICE),
    );
  if (!isValid) return undefined;
  const lines = textOf(result.content[found.noteIndex])?.split("\n").slice(1) ?? [];
  return {
    rest: { ...result, content: result.content.toSpliced(found.noteIndex, 1) },
    facts: { ...facts, map: map > 0 ? lines.slice(-map) : undefined },
  };
}

const OPENING = /^\[Cut (\d+) of (\d+) characters\. Go on with ([\w.-]+) \{"id":"([\w~-]+)","offset":\d+\}/gm;
/**
 * The most characters from the start of a note to the end of the text, which allows for the note's other
 * lines and its map.
 */
const MAX_NOTE_LENGTH = 6000;
/**
 * The most characters of a preface, which is the start of a text inside the result and stands before the
 * note.
 */
const MAX_PREFACE_LENGTH = 900;

/**
 * Finds the note of a cut in a text that has lost its `_meta`, as in an agent's history. Returns the tool and
 * the id to read on with, and the whole result's length in characters.
 *
 * Returns `undefined` unless the text before the note is about as long as the note says. That rules out a
 * result which merely quotes a note.
 */
export function parseCutNote(text: string): { tool: string; id: string; total: number } | undefined {
  const note = [...text.matchAll(OPENING)].at(-1);
  if (!note) return undefined;
  const [, hidden, total, tool = "", id = ""] = note;
  const shown = Number(total) - Number(hidden);
  // If the map names a text inside the result, the start of that text may stand before the note.
  const preface = text.includes(innerId(id, 1), note.index) ? MAX_PREFACE_LENGTH : 0;
  const [surplus, slack] = [note.index - shown, 100 + shown / 10];
  const fits = surplus >= -slack && surplus <= slack + preface && text.length - note.index <= MAX_NOTE_LENGTH;
  return fits ? { tool, id, total: Number(total) } : undefined;
}
