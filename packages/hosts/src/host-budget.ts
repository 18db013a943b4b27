// Configures the `budget` middleware for a host. That middleware cuts a long result before the host would
// truncate it, stores the whole, and adds the tool `read_result` for reading the rest.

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
import { withoutMeta } from "./host-behaviour.js";
import { budgetOptions } from "./limits.js";
import type { Traits } from "./profile.js";
import { textLimitsOf, toolLimitOf } from "./text-limits.js";
import { wrapResultHook } from "./wrap-stage.js";

/**
 * Makes `budget` with a host's limits, which may differ for an error result and for a tool that sets its own.
 */
export function hostBudget(host: Traits, store: Store): Middleware {
  const stage = budgetWithLimits(host, store);
  const { readResource } = stage;
  if (!host.readsResources || !readResource) return stage;
  return {
    ...stage,
    readResource: async (params, next, context) => {
      const response = await readResource(params, next, context);
      return parseStoreUri(params.uri) && response.contents
        ? withoutStoredMeta(response as ReadResourceResult)
        : response;
    },
  };
}

/**
 * Removes `_meta` from a stored result that is read as a resource. The note of a cut result links to the
 * whole result, and a model that reads resources must not find `_meta` there.
 */
function withoutStoredMeta(response: ReadResourceResult): ReadResourceResult {
  const [item] = Array.isArray(response.contents) ? response.contents : [];
  const bytes =
    item?.mimeType === RESULT_TYPE &&
    "blob" in item &&
    typeof item.blob === "string" &&
    decodeBase64(item.blob);
  const json = bytes ? new TextDecoder().decode(bytes) : "";
  if (!item || !json.includes('"_meta"')) return response;
  const blob = encodeBase64(resultEntry(withoutMeta(parseExact(json) as ToolResult)).data);
  return { ...response, contents: [{ ...item, blob }] };
}

function budgetWithLimits(host: Traits, store: Store): Middleware {
  /** `toolLimit` is a limit in characters that the called tool has set for its own results. */
  function make(isError: boolean, toolLimit?: number): Middleware {
    const limits = textLimitsOf(host, isError, toolLimit).map(({ label }) => label);
    return wrapResultHook(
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
  // `errorBlocks` matters because the note of a cut error can have a link only if the host passes that on.
  if (!host.maxErrorChars && !host.maxToolChars && !host.errorBlocks) return usual;
  const forErrors = make(true);

  // The wrapped stage is the one that lists `read_result`. If only errors have a limit, that must be their
  // stage.
  return wrapResultHook(budgetOptions(host).maxTokens ? usual : forErrors, () => (result, context) => {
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
