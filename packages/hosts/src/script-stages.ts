// The stages for a call from a script that a model has written. A script needs its data in the server's own
// shape, and reads no notes. So it gets either the result as the server sent it, or an error that it can't
// mistake for data.

import type { ContentBlock, Middleware, Store, ToolResult } from "@toolpipe/core";
import { andThen, unlessTooDeep } from "@toolpipe/core/internal";
import { addedText, explain, isWithinSize, moveStructuredToText, redundantTexts } from "@toolpipe/core/kit";
import { type MediaGateOptions, mediaGate } from "@toolpipe/media-gate";
import { repair } from "@toolpipe/repair";
import { hostBudget } from "./host-budget.js";
import { messageLimitOf } from "./limits.js";
import { warningsIn, withoutRemarks } from "./notices.js";
import type { Traits } from "./profile.js";
import { wrapResultHook } from "./wrap-stage.js";

const ERROR_PREFIX = "[The tool ran. This is marked as an error only because";

type ScriptStages = Record<"budget" | "structured" | "repair", Middleware> & { media?: Middleware };

/**
 * Makes the stages for a script's call. They repair an invalid result. They change a valid one only if it is
 * so large that the host would hang up, or if the proxy has warned that it may be wrong.
 */
export function scriptStages(
  host: Traits,
  { store, resize }: MediaGateOptions & { store: Store },
): ScriptStages {
  const limit = host.maxMessageBytes && messageLimitOf(host);
  const validatesResults = !!host.checksOutputSchema;
  return {
    budget: scriptBudget(host, limit, store),
    media: limit ? mediaGate({ maxResultBytes: limit, store, resize }) : undefined,
    // This slot merges nothing for a script. It drops the proxy's hints for a model, and turns a result that
    // the proxy has warned about into an error.
    structured: {
      name: "structuredMerger",
      result(received, context) {
        const result = withoutRemarks(received);
        const warnings = warningsIn(result);
        if (warnings.length === 0) return result;
        explain(context, "a script would not notice the warning");
        const rest = { ...result, content: result.content.filter((block) => !warnings.includes(block)) };
        return asError(moveStructuredToText(rest), [...warnings, addedText(`${ERROR_PREFIX} of that.]`)]);
      },
    },
    repair: repair({ misfitsAsErrors: validatesResults, errorData: validatesResults ? "fit" : "keep" }),
  };
}

/**
 * Makes the stage for results that are over the host's limit for one message. Such a result becomes an error
 * that keeps the structured content if that fits, and is cut otherwise. If the host gets `read_result` for
 * the model's direct calls, a script can call that tool too.
 */
function scriptBudget(host: Traits, limit: number | undefined, store: Store): Middleware {
  // Where only scripts call tools, the host's limits on the model's text don't apply.
  const budget = hostBudget(
    host.reader === "script" ? { maxMessageBytes: host.maxMessageBytes } : host,
    store,
  );
  const tooLarge = `${ERROR_PREFIX} its result is over the ${host.maxMessageBytes} bytes at which this host hangs up.`;
  const fits = (result: ToolResult): boolean =>
    !limit || unlessTooDeep(result, () => isWithinSize(result, limit)) !== false;
  return wrapResultHook(budget, (fit) => (result, context) => {
    if (fits(result)) return result;
    explain(context, "the result is over the host's limit for one message");
    const copies = redundantTexts(result.content, result.structuredContent);
    const deduplicated = { ...result, content: result.content.filter((block) => !copies.has(block)) };
    if (fits(deduplicated))
      return asError(deduplicated, [
        addedText(`${tooLarge} structuredContent is whole, and its copy in the text is left out.]`),
      ]);
    const cut = fit(moveStructuredToText(result), context);
    return andThen(cut, (rest) => asError(rest, [addedText(`${tooLarge}]`)]));
  });
}

/** Marks a result as an error. The reason goes in the first block, where a script looks for its data. */
function asError(result: ToolResult, reason: ContentBlock[]): ToolResult {
  return { ...result, content: [...reason, ...result.content], isError: true };
}
