// What `read_result` and its worker threads send each other.
import type { PartInput } from "../formats/part.js";

/** A text's landmarks, in a form that costs little to keep between queries and to send to a worker. */
export interface Places {
  /** For each, its start and end, and the numbers of its first and last lines. */
  spans: Uint32Array;
  /** A title on each line. */
  titles: string;
  /** Whether a phrase may have tags in it. */
  hasTags: boolean;
  isTree: boolean;
}

export interface JqJob {
  kind: "jq";
  program: string;
  /** Each text, if JSON or lines are taken from it, and what the program is given of it. */
  sources: { text: string; inputs: (PartInput | "lines")[] }[];
  /** How many of the first inputs are `$parts`. The others follow `.` in `$results`. */
  partCount: number;
  /** The text whose lines are `$lines`, if the program needs them. */
  lines: string | undefined;
  /** The index in `$parts` of the one that is `.`; -1 if the lines are. */
  main: number;
  /** The most memory that jq may take. */
  maxBytes: number;
}

export interface GrepJob {
  kind: "grep";
  pattern: string;
  input: string;
  /** The number of the input's first line. */
  firstLine: number;
  /** Where the input starts in the text that `places` are of. */
  firstOffset: number;
  places: Places | undefined;
  context: number;
  /** Whether to say on which page each match is. */
  hasPages: boolean;
}

export interface DiffJob {
  kind: "diff";
  old: string;
  text: string;
  /** What the diff calls the two. */
  names: [old: string, own: string];
  context: number;
  /** The sections of `text`. */
  places: Places | undefined;
  /** How long the search for the shortest diff may take. */
  timeoutMs: number;
}

export interface Output {
  text: string;
  /** The engine's message, if the query is wrong. */
  error?: string;
  /** For grep and a diff, the totals. */
  hint?: string;
  /** For jq, a field that the program reads and its input lacks, if the output is empty. */
  unknownField?: string;
  /** Why the output may not be what the query seems to give. */
  remarks?: string[];
}

/** A longer text is neither mapped nor given to jq. */
export const MAX_DATA_LENGTH = 2 ** 26;
/** An object or an array takes jq about 400 bytes, so more of them, or of rows, would not fit its memory. */
export const MAX_OBJECTS = 4_000_000;

/** An answer is stored if it is cut, so one of any size would push the results themselves out of the store. */
export const MAX_OUTPUT_LENGTH = 2 ** 25;

export const TOO_MUCH_OUTPUT: Output = {
  text: "",
  error: `The query's output is over the limit of ${MAX_OUTPUT_LENGTH} characters. Ask for less.`,
};

/** A match's line in the answer to a search, which starts with its offset, and where the search goes on after it. */
export interface Match {
  line: string;
  next: number;
}

export const MAX_MATCHES = 50;
