import type { MiddlewareDescription, Store, ToolResult } from "@toolpipe/core";
import { READ_RESULT } from "@toolpipe/core/internal";
import { atLeast, checkOptions, oneOf, rules, storeRule } from "@toolpipe/core/kit";
import { estimateTokens } from "./tokens.js";

/**
 * The options of `budget`. At least one of `maxTokens`, `maxBytes` and `maxMessageBytes` is required. The
 * "reader" in these options is the host or program that receives the results.
 */
export interface BudgetOptions {
  /**
   * The most tokens of text and structured content in a result. Images, audio and blobs don't count. Default:
   * no limit.
   */
  maxTokens?: number;
  /**
   * The most bytes of the whole result as JSON in UTF-8, media included. The protocol's own fields (about 100
   * bytes) don't count. Default: no limit.
   */
  maxBytes?: number;
  /**
   * The most bytes that the client accepts in one result or JSON-RPC error, from 262,144 up. Default: no
   * limit.
   *
   * This limit is for a reader that may be a program, so a result keeps its shape where it can: the longest
   * strings are shortened in place, and their originals are linked. If that is not enough, the whole result
   * is stored and its start is shown. By itself this option changes no listing and adds no tool.
   */
  maxMessageBytes?: number;
  /**
   * Keeps the whole of each result that is cut, for `read_result`. Without a store, the text that is cut is
   * lost, and the note at the end of the result says so.
   */
  store?: Store;
  /**
   * Counts the tokens of a text. Default: one token for every three bytes of UTF-8, which seldom
   * underestimates.
   */
  countTokens?(text: string): number;
  /**
   * Returns the texts that the reader shows its model for a result. These count toward `maxTokens`. Default:
   * the text of each block, and the JSON of the structured content.
   */
  shownTexts?(result: ToolResult): string[];
  /** Set to `false` for a reader that doesn't accept a `resource_link` block. Default: `true`. */
  links?: boolean;
  /**
   * Set to `false` for a reader that doesn't accept images, so that no note offers it the tiles of an image
   * or a page as a picture. Default: `true`.
   */
  images?: boolean;
  /**
   * Set to `true` for a model that may read resources whichever tools it is allowed. Notes then also name the
   * resource that takes the same queries as `read_result`, and a wrong query on that resource gets its error
   * message as text, since some hosts hide the message of an error. Default: `false`.
   */
  readsResources?: boolean;
  /**
   * Whether each tool's `outputSchema` stays in the listing. Use `"keep"` for a reader that validates no
   * result against it. Default: `"drop"`, except where structured content is left in place: if
   * `maxMessageBytes` is the only limit, or if there is no `maxBytes` and `shownTexts` leaves structured
   * content out.
   */
  outputSchemas?: "keep" | "drop";
  /**
   * How long a `jq` or `grep` query may run, in milliseconds, not counting the wait for a worker. A `diff`
   * gives up after half of it. Default: 10,000, or 800 for each million characters of the result if that is
   * more.
   */
  queryTimeoutMs?: number;
  /** The name of the tool that queries stored results. Default: `"read_result"`. */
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

/** The options, with their defaults filled in. */
export type BudgetSettings = BudgetOptions & Required<Pick<BudgetOptions, keyof typeof defaults>>;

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

/** The middleware's name and the rules for its options, against which a configuration can be validated. */
export const description: MiddlewareDescription = { name: "budget", options: optionRules };

/** Validates the options and fills in the defaults. */
export function readOptions(options: BudgetOptions): BudgetSettings {
  const given = checkOptions("budget", options, optionRules);
  if ((given.maxTokens ?? given.maxBytes ?? given.maxMessageBytes) === undefined) {
    throw new TypeError('budget: give the option "maxTokens" or "maxBytes"');
  }
  return { ...defaults, ...given };
}
