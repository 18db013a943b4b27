import { READ_RESULT } from "@toolpipe/core/internal";
import { type CompactHistoryOptions, readHistoryOptions } from "../options.js";
import { offersReader } from "../reading/registry.js";
import type { Format } from "./format.js";

/** Checks the options, and gives the function that compacts a request's messages. `tools` are the model's, if they are known. */
export function compactor<Message extends object>(
  format: Format<Message>,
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
    const canRead = offersReader(tools);
    const { compacted, isChanged, isOver } = await compact(messages, format, { settings, canRead, warn });
    if (isChanged && !canRead)
      warn(
        `the model has no ${READ_RESULT} to get back what is taken out; give mcpTools the option "budget"`,
      );
    if (isOver)
      warn(
        `a request is over maxTokens of ${settings.maxTokens}, as the messages that can't be changed leave results no room`,
      );
    return compacted;
  };
}
