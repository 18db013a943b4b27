import { forAudience } from "@toolpipe/annotation-preserver";
import { budget } from "@toolpipe/budget";
import type { Middleware, Store, Tool } from "@toolpipe/core";
import { andThen, appendBlocks, blocksOf, explain } from "@toolpipe/core/kit";
import { budgetOptions } from "./limits.js";
import type { Traits } from "./profile.js";
import { textLimitsOf, toolLimitOf } from "./text-limits.js";

/** `budget` with a host's limits, which may be others for an error, and for a tool that sets its own. */
export function hostBudget(host: Traits, store: Store): Middleware {
  const stage = budgetWithLimits(host, store);
  return host.heedsAudience ? sparingUsersBlocks(stage) : stage;
}

/** Keeps the blocks that are for the user alone out of a cut, whose map and pages would show them to the model. */
function sparingUsersBlocks(stage: Middleware): Middleware {
  return {
    ...stage,
    result(result, context) {
      const models = blocksOf(result) ? forAudience(result, "assistant") : result;
      const fitted = stage.result?.(models, context) ?? models;
      if (models === result) return fitted;
      const kept = new Set(models.content);
      const users = result.content.filter((block) => !kept.has(block));
      return andThen(fitted, (cut) => (cut === models ? result : appendBlocks(cut, users)));
    },
  };
}

function budgetWithLimits(host: Traits, store: Store): Middleware {
  function make(isError: boolean, toolLimit?: number): Middleware {
    const stage = budget({ ...budgetOptions(host, isError, toolLimit), store });
    const limits = textLimitsOf(host, isError, toolLimit).map(({ label }) => label);
    if (limits.length === 0) return stage;
    return {
      ...stage,
      result(result, context) {
        const fitted = stage.result?.(result, context) ?? result;
        if (fitted !== result) explain(context, `the host cuts text at ${limits.join(" or ")}`);
        return fitted;
      },
    };
  }
  const usual = make(false);
  if (!host.maxErrorChars && !host.maxToolChars && !host.errorBlocks) return usual;
  const forErrors = make(true);

  function budgetFor(isError: boolean, tool?: Tool): Middleware {
    const toolLimit = toolLimitOf(host, tool);
    return toolLimit ? make(isError, toolLimit) : isError ? forErrors : usual;
  }
  return {
    // Where only errors have a limit, it is their budget that brings `read_result`.
    ...(budgetOptions(host).maxTokens ? usual : forErrors),
    result(result, context) {
      const fit = (tool?: Tool) => budgetFor(!!result?.isError, tool).result?.(result, context) ?? result;
      return host.maxToolChars ? context.tool().then(fit) : fit();
    },
  };
}
