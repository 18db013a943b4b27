// The messages that `read_result` and its worker threads send each other, and the limits that both sides
// share.
import type { PartInput } from "../formats/part.js";

/**
 * A text's sections (its headings, declarations or tree nodes), used to say where a match is. The packed form
 * is cheap to keep between queries and to send to a worker.
 */
export interface SectionIndex {
  /**
   * Four numbers for each section: its start and end offsets, and the numbers of its first and last lines.
   */
  spans: Uint32Array;
  /** The titles of the sections, one on each line. */
  titles: string;
  /** Whether the text is HTML, in which tags may stand between the words of a phrase. */
  hasTags: boolean;
  isTree: boolean;
}

export interface JqJob {
  kind: "jq";
  program: string;
  /**
   * The texts to query, each with the inputs that jq gets from it. The input `"lines"` is the array of the
   * text's lines. `text` is "" if no input is read from it.
   */
  sources: { text: string; inputs: (PartInput | "lines")[] }[];
  /**
   * How many of the first inputs make up `$parts`, the lists and tables of the result. The remaining inputs
   * are from other results. `$results` has `.`, and then those.
   */
  partCount: number;
  /** The text whose lines are `$lines`, if the program needs them. */
  lines: string | undefined;
  /** The index in `$parts` of the part that is `.`, or -1 if `.` is the array of lines. */
  main: number;
  /** The most memory that jq may take, in bytes. */
  maxBytes: number;
}

export interface GrepJob {
  kind: "grep";
  pattern: string;
  input: string;
  /** The number of the input's first line. */
  firstLine: number;
  /** The offset of `input` in the whole text, to which `sectionIndex` refers. */
  firstOffset: number;
  sectionIndex: SectionIndex | undefined;
  /** How many lines to show before and after each match. */
  context: number;
  /** Whether to say on which page each match is. */
  hasPages: boolean;
}

export interface DiffJob {
  kind: "diff";
  old: string;
  text: string;
  /** The labels of the two texts in the diff's header. */
  names: [old: string, own: string];
  context: number;
  /** The sections of `text`. */
  sectionIndex: SectionIndex | undefined;
  /** How long the search for the shortest diff may take. */
  timeoutMs: number;
}

export interface QueryOutput {
  text: string;
  /** The error message for the model, if the query failed. */
  error?: string;
  /** For grep and diff, a line with the totals. */
  hint?: string;
  /** For jq, if the output is empty or null: a field that the program reads and its input lacks. */
  unknownField?: string;
  /** Warnings about ways in which the output could mislead. */
  remarks?: string[];
}

/** A longer text is neither mapped nor given to jq. */
export const MAX_DATA_LENGTH = 2 ** 26;
/**
 * The most objects, arrays and rows that jq is given. Each takes it about 400 bytes, so more would not fit
 * its memory.
 */
export const MAX_OBJECTS = 4_000_000;

/**
 * The most characters of output. An answer that is cut is stored too, so without a limit it could evict the
 * tools' results from the store.
 */
export const MAX_OUTPUT_LENGTH = 2 ** 25;

export const TOO_MUCH_OUTPUT: QueryOutput = {
  text: "",
  error: `The query's output is over the limit of ${MAX_OUTPUT_LENGTH} characters. Ask for less.`,
};

/**
 * One match of a `search` query: its line in the answer, which starts with its offset, and the offset from
 * which to search for the next.
 */
export interface SearchMatchLine {
  line: string;
  next: number;
}

/** The most matches that one `search` query lists. */
export const MAX_MATCHES = 50;
