// What `read_result` and its worker threads send each other.
import type { JsonInput, TableInput } from "../formats/part.js";

export interface JqJob {
  kind: "jq";
  program: string;
  /** The result's text, if a part is JSON. */
  text: string;
  /** The text whose lines are `$lines`, if the program needs them. */
  lines: string | undefined;
  /** The parts that the program needs. */
  parts: (JsonInput | TableInput)[];
  /** The index in `parts` of the one that is `.`; -1 if the lines are. */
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
  context: number;
  /** Whether to say on which page each match is. */
  hasPages: boolean;
}

export interface Output {
  text: string;
  /** The engine's message, if the query is wrong. */
  error?: string;
  /** For grep, the total. */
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
