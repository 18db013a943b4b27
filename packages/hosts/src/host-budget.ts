import { budget } from "@toolpipe/budget";
import type { Awaitable, Middleware, ReadResourceResult, Store, Tool, ToolResult } from "@toolpipe/core";
import {
  decodeBase64,
  encodeBase64,
  parseStoreUri,
  RESULT_TYPE,
  resultEntry,
  resultHookOf,
} from "@toolpipe/core/internal";
import { explain, parseExact } from "@toolpipe/core/kit";
import { budgetOptions } from "./limits.js";
import type { Traits } from "./profile.js";
import { withoutMeta } from "./reading.js";
import { textLimitsOf, toolLimitOf } from "./text-limits.js";
import { aroundResult } from "./variants.js";

/** `budget` with a host's limits, which may be others for an error, and for a tool that sets its own. */
export function hostBudget(host: Traits, store: Store): Middleware {
  const stage = budgetWithLimits(host, store);
  const { readResource } = stage;
  if (!host.readsResources || !readResource) return stage;
  return {
    ...stage,
    readResource: async (params, next, context) => {
      const answer = await readResource(params, next, context);
      return parseStoreUri(params.uri) && answer.contents
        ? withoutStoredMeta(answer as ReadResourceResult)
        : answer;
    },
  };
}

/** A note links the whole result, and where the model itself reads resources, it must not find `_meta` there. */
function withoutStoredMeta(answer: ReadResourceResult): ReadResourceResult {
  const [item] = Array.isArray(answer.contents) ? answer.contents : [];
  const bytes =
    item?.mimeType === RESULT_TYPE &&
    "blob" in item &&
    typeof item.blob === "string" &&
    decodeBase64(item.blob);
  const json = bytes ? new TextDecoder().decode(bytes) : "";
  if (!item || !json.includes('"_meta"')) return answer;
  const blob = encodeBase64(resultEntry(withoutMeta(parseExact(json) as ToolResult)).data);
  return { ...answer, contents: [{ ...item, blob }] };
}

function budgetWithLimits(host: Traits, store: Store): Middleware {
  function make(isError: boolean, toolLimit?: number): Middleware {
    const limits = textLimitsOf(host, isError, toolLimit).map(({ label }) => label);
    return aroundResult(
      budget({ ...budgetOptions(host, isError, toolLimit), store }),
      (fit) => (result, context) => {
        const fitted = fit(result, context);
        if (fitted !== result && limits.length > 0)
          explain(context, `the host cuts text at ${limits.join(" or ")}`);
        return fitted;
      },
    );
  }
  const usual = make(false);
  if (!host.maxErrorChars && !host.maxToolChars && !host.errorBlocks) return usual;
  const forErrors = make(true);

  // Where only errors have a limit, it is their budget that brings `read_result`.
  return aroundResult(budgetOptions(host).maxTokens ? usual : forErrors, () => (result, context) => {
    const fit = (tool?: Tool): Awaitable<ToolResult> => {
      const [isError, toolLimit] = [!!result?.isError, toolLimitOf(host, tool)];
      return resultHookOf(toolLimit ? make(isError, toolLimit) : isError ? forErrors : usual)(
        result,
        context,
      );
    };
    return host.maxToolChars ? context.tool().then(fit) : fit();
  });
}
