// The options of `mcpTools` and `compactHistory`, which are the same for every framework, and their
// validation.

import { estimateTokens } from "@toolpipe/budget/reader";
import type { Awaitable, Store, Tool, ToolResult } from "@toolpipe/core";
import { check } from "@toolpipe/core/internal";
import { atLeast, checkOptions, isRecord, rules, storeRule } from "@toolpipe/core/kit";
import { type MediaLimits, mediaObjection } from "@toolpipe/media-gate";
import { isClient, type McpClient } from "./client.js";

export interface McpToolsOptions {
  /**
   * Put before each tool's name, to tell the tools of several servers apart. Characters that model APIs
   * refuse in a name become `_`, as do hyphens with OpenAI Agents.
   */
  prefix?: string;
  /**
   * Overrides of the limits on a result's media. The defaults are `openaiLimits` without audio for OpenAI
   * Agents, and otherwise what both Anthropic and OpenAI accept. If you know your provider, pass its limits,
   * such as `anthropicLimits`.
   */
  limits?: MediaLimits;
  /** How long a call may take, in milliseconds, or `Infinity`. By default, as long as the client allows. */
  timeout?: number;
  /**
   * Shows the model only the start and an outline of a long result, and adds the tool `read_result` for
   * reading the rest. The application still gets the whole result. Off by default.
   */
  budget?: ViewBudget;
  /**
   * Whether a person has to approve a call, through the framework's own approval mechanism. Off by default. A
   * function gets the tool as its server lists it, and the arguments under the server's names. The
   * `read_result` that `budget` adds never asks. LangChain needs `@langchain/langgraph` and a checkpointer
   * for this: without a checkpointer the call fails, and the tool doesn't run.
   */
  needsApproval?: boolean | ((tool: Tool, args: Record<string, unknown>) => Awaitable<boolean | undefined>);
  /**
   * Called with each whole result, including what the model isn't shown. `name` is the server's name for the
   * tool. An error that it throws is logged to stderr, and doesn't fail the call.
   */
  onResult?(
    result: ToolResult,
    call: { id?: string; name: string; arguments: Record<string, unknown> },
  ): Awaitable<unknown>;
}

/** The option `budget` of `mcpTools`. */
export interface ViewBudget {
  /** The most tokens of text that the model sees of one result. */
  maxTokens: number;
  /**
   * Where cut results are stored. By default, a `memoryStore()` shared within this process, which keeps 256
   * MiB for an hour. Pass a `fileStore` or an `s3Store` if a conversation may continue later or in another
   * process.
   */
  store?: Store;
  /** Counts a text's tokens. By default, one for every three bytes of UTF-8. */
  countTokens?(text: string): number;
}

/** Several clients. A client's own `prefix` goes after the option `prefix`. */
export type McpClients = readonly (McpClient | { client: McpClient; prefix?: string })[];

/**
 * The options of `compactHistory`. At least one of `keepImages` and `maxTokens` is required. Set each to at
 * least five times what one step adds, so that the provider's prompt cache stays valid between compactions.
 */
export interface CompactHistoryOptions {
  /**
   * The most images from tool results in one request. Audio and files count as images, and the user's media
   * doesn't count. With 0, an image that the model asks for is shown once. No limit by default.
   */
  keepImages?: number;
  /**
   * The most tokens of text in the messages of one request. Instructions and tool definitions are not
   * counted. No limit by default.
   */
  maxTokens?: number;
  /**
   * Overrides of the provider's limits on the images, PDF pages and bytes of one request, including the
   * user's media. The defaults are `openaiLimits` for OpenAI Agents, and otherwise what both Anthropic and
   * OpenAI accept.
   */
  limits?: MediaLimits;
  /**
   * Where content that is removed from a request is stored. By default, a `memoryStore()` shared within this
   * process, which keeps 256 MiB for an hour. It needn't be the store of `mcpTools`: `read_result` reads from
   * both.
   */
  store?: Store;
  /** Counts a text's tokens. By default, one for every three bytes of UTF-8. */
  countTokens?(text: string): number;
}

export type HistorySettings = CompactHistoryOptions &
  Required<Omit<CompactHistoryOptions, "store" | "limits">>;

const limitsRule = {
  takes: "an object of limits",
  // `mediaObjection` throws if a limit is invalid.
  test: (value: unknown) => isRecord(value) && !!mediaObjection(value),
};
const prefixRule = { takes: "a string", test: (value: unknown) => typeof value === "string" };

export function readToolOptions(options: McpToolsOptions): McpToolsOptions {
  const given = checkOptions("mcpTools", options, {
    prefix: prefixRule,
    limits: limitsRule,
    timeout: rules.limit,
    budget: {
      takes: "an object with maxTokens",
      test: (value) => isRecord(value) && value.maxTokens !== undefined,
    },
    needsApproval: {
      takes: "true, false or a function",
      test: (value) => rules.boolean.test(value) || rules.function.test(value),
    },
    onResult: rules.function,
  });
  const budgetRules = { maxTokens: rules.limit, store: storeRule, countTokens: rules.function };
  return { ...given, budget: given.budget && checkOptions("mcpTools: budget", given.budget, budgetRules) };
}

/** Validates the first argument of `mcpTools`, and returns each client with its full prefix. */
export function readClients(
  given: McpClient | McpClients,
  prefix = "",
): { client: McpClient; prefix: string }[] {
  return [given].flat().map((each) => {
    const entry = isRecord(each) && !isClient(each) ? (each as Record<string, unknown>) : { client: each };
    check("mcpTools", "the first argument", entry.client ?? each, {
      takes: "a connected MCP client, or an array of them",
      test: isClient,
    });
    check("mcpTools", 'a client\'s "prefix"', entry.prefix ?? "", prefixRule);
    return { client: entry.client as McpClient, prefix: prefix + (entry.prefix ?? "") };
  });
}

export function readHistoryOptions(options: CompactHistoryOptions): HistorySettings {
  const given = checkOptions("compactHistory", options, {
    keepImages: rules.limit,
    maxTokens: atLeast(1),
    limits: limitsRule,
    store: storeRule,
    countTokens: rules.function,
  });
  if ((given.keepImages ?? given.maxTokens) === undefined)
    throw new TypeError('compactHistory: give the option "keepImages" or "maxTokens"');
  return { keepImages: Infinity, maxTokens: Infinity, countTokens: estimateTokens, ...given };
}
