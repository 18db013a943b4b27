// What `read_result` and its worker thread send each other.

export interface JqJob {
  kind: "jq";
  program: string;
  input: string;
  /** Whether the input is JSON. If not, the program is given the array of its lines. */
  isJson: boolean;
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

export type Job = JqJob | GrepJob;

export interface Output {
  text: string;
  /** The engine's message, if the query is wrong. */
  error?: string;
  /** For grep, the total. For jq, why the output may be empty. */
  hint?: string;
}

/** An answer is stored if it is cut, so one of any size would push the results themselves out of the store. */
export const MAX_OUTPUT_LENGTH = 2 ** 25;

export const TOO_MUCH_OUTPUT: Output = {
  text: "",
  error: `The query's output is over the limit of ${MAX_OUTPUT_LENGTH} characters. Ask for less.`,
};
