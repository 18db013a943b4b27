import type { ToolResult } from "@toolpipe/core";
import { type CutMark, innerId, partsAdvice, storeUri, withCut } from "@toolpipe/core/internal";
import { addedText, cutOf, textOf } from "@toolpipe/core/kit";
import type { Meter } from "../meter.js";
import { type Asking, queryUri, wayToAsk } from "./calls.js";

/** A stretch of the tool's text that is shown, by which a later stage knows it again. */
export type Span = [offset: number, length: number, fingerprint: number];

/**
 * What a note says, as data. It travels in `_meta["toolpipe/cut"]`, so that a stage further out can show less and
 * write the note anew. Figures are in characters of the text of the tool's own result.
 */
export interface Facts extends Omit<CutMark, "note">, Asking {
  /** Set on the answers of `read_result`. */
  kind?: "page" | "matches";
  total: number;
  /** How many characters are not shown. */
  hidden?: number;
  /** Where a page starts. */
  start?: number;
  /** Where to go on: all before it has been shown. `total` at the end. */
  offset: number;
  /** Set where queries have no worker thread, as in a bundle. The note then offers `search` in place of `jq` and `grep`. */
  noQueries?: true;
  /** Why the whole result is not kept. */
  failure?: string;
  /** What went that is no text: the structured content, or also media or other fields, or also the user's blocks. */
  more?: "structured" | "other" | "users";
  /** The size of the whole result, if one message can't hold it. */
  size?: number;
  /** More lines of the note. */
  advice?: string;
  /** Absent where it is not known which of the tool's characters are shown. */
  spans?: Span[];
  /** How many matches there are in all. */
  matches?: number;
  /** The lines of the map, which end the note. The mark has only their number. */
  map?: string[];
}

/** The facts of a cut whose note is as long as any. */
export function longestFacts(tool: string): Facts {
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

export function noteFor(facts: Facts): string {
  const opening =
    facts.kind === "page" ? pageNote(facts) : facts.kind === "matches" ? matchesNote(facts) : cutNote(facts);
  const { id, size = 0, advice, map = [] } = facts;
  const inParts = id !== undefined && namesWhole(facts) && partsAdvice(storeUri(id), size);
  return [`[${opening}]`, secondWay(facts), inParts, advice, ...map].filter(Boolean).join("\n");
}

function secondWay({ resource, tool, id, hidden, noQueries }: Facts): string | undefined {
  if (resource !== "too" || !tool || !id || !hidden) return undefined;
  const others = noQueries ? "?search=" : "?grep=, ?jq=";
  return `[Without that tool, read the resource ${queryUri(id, { lines: "1-200" })} (or ?offset=, ${others}).]`;
}

/** Whether the note gives the URI of the whole result: some of it is in no page, or there is no tool to read on with. */
function namesWhole({ kind, more, tool, hidden }: Facts): boolean {
  return !kind && (more !== undefined || !tool || !hidden);
}

function cutNote(facts: Facts): string {
  const { hidden = 0, total, offset, tool, id, failure, more } = facts;
  const size =
    hidden > 0
      ? `Cut ${hidden} of ${total} characters`
      : `No text ${more === "users" ? "for the model " : ""}was cut, only ${more === "structured" ? "the structured content" : "other data"}`;
  if (failure) return `${size}${more && hidden > 0 ? " and other data" : ""}; not kept, as ${failure}.`;
  if (id === undefined) return `${size}.`;
  const goOn = tool && hidden > 0 ? ` Go on with ${wayToAsk(facts, { offset })}` : "";
  return `${size}.${goOn}${namesWhole(facts) ? ` Whole result: ${storeUri(id)}` : ""}`;
}

function pageNote(facts: Facts): string {
  const { start, offset, total } = facts;
  const next = offset < total ? `Go on with ${wayToAsk(facts, { offset })}` : "This is the end.";
  if (start === offset && offset < total) return `That page was too long to show. ${next}`;
  return `Characters ${start} to ${offset} of ${total}. ${next}`;
}

function matchesNote({ offset, total, matches }: Facts): string {
  const next = offset < total ? `For more, search again with offset ${offset}.` : "No more.";
  return `Matches, by offset. ${matches === undefined ? "" : `${matches} in all. `}${next}`;
}

/** How much of a note's start the mark repeats. No tool's name is in it, so a prefix leaves it true. */
const OPENING_LENGTH = 16;

/** A budget of fewer bytes has no room for the facts twice, and its mark says only that there was a cut. */
const BYTES_FOR_FULL_MARK = 480;

/** Ends a result with the note for these facts, and marks it. */
export function withNote(result: ToolResult, facts: Facts, meter?: Meter): ToolResult {
  const note = noteFor(facts);
  const hasRoom = !meter || meter.limit.bytes >= BYTES_FOR_FULL_MARK;
  const mark = hasRoom
    ? { note: note.slice(0, OPENING_LENGTH), ...facts, map: facts.map?.length || undefined }
    : { structured: facts.structured };
  const set = Object.fromEntries(Object.entries(mark).filter(([, value]) => value !== undefined));
  return withCut({ ...result, content: [...result.content, addedText(note)] }, set);
}

export const MAX_SPANS = 16;
export const MAX_ADVICE = 2000;

/** A result that is cut already, without its note. */
export interface CutBefore {
  rest: ToolResult;
  facts: Facts;
}

/** `undefined` if the result is not cut, or if its mark, which may come from anywhere, is not a sound one. */
export function cutBefore(result: ToolResult): CutBefore | undefined {
  const found = cutOf(result);
  if (!found) return undefined;
  const { note: _, map = 0, ...facts } = found.cut as CutMark & Omit<Facts, "map"> & { map?: number };
  const { kind, total, offset, hidden = 0, start = 0, size = 0, matches = 0, spans = [] } = facts;
  const { tool, id, failure, advice, otherIds = [] } = facts;
  const isSound =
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
  if (!isSound) return undefined;
  const lines = textOf(result.content[found.noteIndex])?.split("\n").slice(1) ?? [];
  return {
    rest: { ...result, content: result.content.toSpliced(found.noteIndex, 1) },
    facts: { ...facts, map: map > 0 ? lines.slice(-map) : undefined },
  };
}

const OPENING = /^\[Cut (\d+) of (\d+) characters\. Go on with ([\w.-]+) \{"id":"([\w~-]+)","offset":\d+\}/gm;
/** Room for the lines that stand before a note in a model's view, and for the map after it. */
const MAX_BESIDE = 6000;
/** Room for the start of a text inside the result, which stands before the note. */
const MAX_PREFACE_LENGTH = 900;

/**
 * Reads the note of a cut back from a text that has lost its `_meta`, as in an agent's history. A tool that merely
 * quotes a note has another length of text round it.
 */
export function noteIn(text: string): { tool: string; id: string; total: number } | undefined {
  const note = [...text.matchAll(OPENING)].at(-1);
  if (!note) return undefined;
  const [, hidden, total, tool = "", id = ""] = note;
  const shown = Number(total) - Number(hidden);
  // A map that names a text inside the result may have the start of that text before the note.
  const preface = text.includes(innerId(id, 1), note.index) ? MAX_PREFACE_LENGTH : 0;
  const [surplus, slack] = [note.index - shown, 100 + shown / 10];
  const fits = surplus >= -slack && surplus <= slack + preface && text.length - note.index <= MAX_BESIDE;
  return fits ? { tool, id, total: Number(total) } : undefined;
}
