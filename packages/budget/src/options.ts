import type { Store } from "@toolpipe/core";
import { checkOptions, rules, storeRule, utf8Length } from "@toolpipe/core/kit";

export interface BudgetOptions {
  /** The most tokens of text and structured content. Images, audio and blobs don't count. */
  maxTokens?: number;
  /** The most bytes of the whole result, as JSON in UTF-8. */
  maxBytes?: number;
  /** Keeps each result that is cut, for `read_result`. Without one, what is cut is gone, and the note says so. */
  store?: Store;
  /** Counts a text's tokens. By default, one for every three bytes of UTF-8, which is seldom too few. */
  countTokens?(text: string): number;
  /** The name of the tool that reads on. `"read_result"`. */
  toolName?: string;
}

const defaults = {
  maxTokens: Infinity,
  maxBytes: Infinity,
  countTokens: (text) => Math.ceil(utf8Length(text) / 3),
  toolName: "read_result",
} satisfies BudgetOptions;

export type Settings = Required<Omit<BudgetOptions, "store">> & Pick<BudgetOptions, "store">;

export function readOptions(options: BudgetOptions): Settings {
  const given = checkOptions("budget", options, {
    maxTokens: rules.limit,
    maxBytes: rules.limit,
    store: storeRule,
    countTokens: rules.function,
    toolName: {
      takes: "a tool name: letters, digits, _, - and .",
      test: (value) => typeof value === "string" && /^[\w.-]{1,128}$/.test(value),
    },
  });
  if (given.maxTokens === undefined && given.maxBytes === undefined) {
    throw new TypeError('budget: give the option "maxTokens" or "maxBytes"');
  }
  return { ...defaults, ...given };
}
