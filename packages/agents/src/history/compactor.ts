// This folder implements `compactHistory` for all frameworks. An agent sends its whole conversation with each
// step, so a long run would outgrow the model's context or the provider's limits on media. Compaction
// replaces older images and long tool results with short notes, in the request only. Each note names the
// `read_result` call that gets the content back.

import { READ_RESULT } from "@toolpipe/core/internal";
import { type CompactHistoryOptions, readHistoryOptions } from "../options.js";
import { offersReadResult } from "../reading/registry.js";
import type { HistoryMessageFormat } from "./format.js";

/**
 * Validates the options, and returns the function that compacts a request's messages. That function's `tools`
 * are the tools offered to the model, if the framework reveals them. Each warning is printed only once.
 */
export function compactor<Message extends object>(
  format: HistoryMessageFormat<Message>,
  options: CompactHistoryOptions,
): (messages: Message[], tools?: readonly object[]) => Promise<Message[]> {
  const settings = readHistoryOptions(options);
  const warned = new Set<string>();
  const warn = (warning: string, ...causes: unknown[]): void => {
    if (!warned.has(warning)) console.warn("toolpipe: compactHistory: %s", warning, ...causes);
    warned.add(warning);
  };
  return async (messages, tools) => {
    const { compact } = await import("./compact.js");
    const hasReadResult = offersReadResult(tools);
    const { compacted, isChanged, isOver } = await compact(messages, format, {
      settings,
      hasReadResult,
      warn,
    });
    if (isChanged && !hasReadResult)
      warn(
        `the model has no ${READ_RESULT} tool, so it can't get back the results that were removed from the request; give mcpTools the option "budget"`,
      );
    if (isOver)
      warn(
        `a request is over maxTokens of ${settings.maxTokens}, because the user's and the model's messages, which are never compacted, leave too little room for tool results`,
      );
    return compacted;
  };
}
