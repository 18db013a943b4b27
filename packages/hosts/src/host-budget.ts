import { forAudience } from "@toolpipe/annotation-preserver";
import { budget } from "@toolpipe/budget";
import type { Awaitable, Middleware, Store, Tool, ToolResult } from "@toolpipe/core";
import { andThen, type ResultHook, resultHookOf } from "@toolpipe/core/internal";
import { appendBlocks, blocksOf, explain } from "@toolpipe/core/kit";
import { budgetOptions } from "./limits.js";
import type { Traits } from "./profile.js";
import { textLimitsOf, toolLimitOf } from "./text-limits.js";
import { aroundResult } from "./variants.js";

/** `budget` with a host's limits, which may be others for an error, and for a tool that sets its own. */
export function hostBudget(host: Traits, store: Store): Middleware {
  const stage = budgetWithLimits(host, store);
  return host.heedsAudience ? aroundResult(stage, sparingUsersBlocks) : stage;
}

/** Keeps the blocks that are for the user alone out of a cut, whose map and pages would show them to the model. */
function sparingUsersBlocks(fit: ResultHook): ResultHook {
  return (result, context) => {
    const models = blocksOf(result) ? forAudience(result, "assistant") : result;
    if (models === result) return fit(result, context);
    const kept = new Set(models.content);
    const users = result.content.filter((block) => !kept.has(block));
    return andThen(fit(models, context), (cut) => (cut === models ? result : appendBlocks(cut, users)));
  };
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
