import type { MiddlewareDescription, Store, ToolResult } from "@toolpipe/core";
import { READ_RESULT } from "@toolpipe/core/internal";
import { atLeast, checkOptions, oneOf, rules, storeRule } from "@toolpipe/core/kit";
import { estimateTokens } from "./tokens.js";

export interface BudgetOptions {
  /** The most tokens of text and structured content. Images, audio and blobs don't count. */
  maxTokens?: number;
  /** The most bytes of the whole result, as JSON in UTF-8. */
  maxBytes?: number;
  /**
   * The most bytes that the client takes in one result or error. Past it, the longest strings are shortened where
   * they stand, and their originals linked. By itself it changes no listing and adds no tool.
   */
  maxMessageBytes?: number;
  /** Keeps each result that is cut, for `read_result`. Without one, what is cut is gone, and the note says so. */
  store?: Store;
  /** Counts a text's tokens. By default, one for every three bytes of UTF-8, which is seldom too few. */
  countTokens?(text: string): number;
  /** The texts that the reader makes of a result, for `maxTokens`. By default its blocks' and its structured content's. */
  shownTexts?(result: ToolResult): string[];
  /** `false` for a reader that can't take a `resource_link`. */
  links?: boolean;
  /** `false` for a reader that can't take an image, so that no note offers it tiles. */
  images?: boolean;
  /** `true` for a model that may read resources whatever tools it is allowed, so that a note names that way too. */
  readsResources?: boolean;
  /** `"keep"` leaves each `outputSchema` in the listing, for a reader that checks no result against it. */
  outputSchemas?: "keep" | "drop";
  /** How long a `jq` or `grep` query may run. By default 10 seconds, and more for a result of over 13 million characters. */
  queryTimeoutMs?: number;
  /** The name of the tool that reads on. `"read_result"`. */
  toolName?: string;
}

const defaults = {
  maxTokens: Infinity,
  maxBytes: Infinity,
  maxMessageBytes: Infinity,
  countTokens: estimateTokens,
  links: true,
  images: true,
  toolName: READ_RESULT as string,
} satisfies BudgetOptions;

export type Settings = BudgetOptions & Required<Pick<BudgetOptions, keyof typeof defaults>>;

const TOOL_NAME = /^[\w.-]{1,128}$/;

const optionRules = {
  maxTokens: rules.limit,
  maxBytes: rules.limit,
  maxMessageBytes: atLeast(2 ** 18),
  store: storeRule,
  countTokens: rules.function,
  shownTexts: rules.function,
  links: rules.boolean,
  images: rules.boolean,
  readsResources: rules.boolean,
  outputSchemas: oneOf("keep", "drop"),
  queryTimeoutMs: atLeast(1),
  toolName: {
    takes: "a tool name: letters, digits, _, - and .",
    test: (value: unknown) => typeof value === "string" && TOOL_NAME.test(value),
    schema: { type: "string", pattern: TOOL_NAME.source },
  },
};

export const description: MiddlewareDescription = { name: "budget", options: optionRules };

export function readOptions(options: BudgetOptions): Settings {
  const given = checkOptions("budget", options, optionRules);
  if ((given.maxTokens ?? given.maxBytes ?? given.maxMessageBytes) === undefined) {
    throw new TypeError('budget: give the option "maxTokens" or "maxBytes"');
  }
  return { ...defaults, ...given };
}
