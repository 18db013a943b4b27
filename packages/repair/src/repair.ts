import type { Awaitable, Middleware, MiddlewareDescription, Tool, ToolResult } from "@toolpipe/core";
import { andThen } from "@toolpipe/core/internal";
import { checkOptions, explain, isStateless, oneOf, rules } from "@toolpipe/core/kit";
import { mayNeedRepair, repairCall } from "./arguments.js";
import { listRepairedTools } from "./listing/list.js";
import { repairRead } from "./read.js";
import { repairResult } from "./result.js";
import { repairStructured } from "./structured.js";

export interface RepairOptions {
  /**
   * `"drop"` removes every `outputSchema` from the listing, so that no client validates results. Use it for a
   * server whose results can't be made to fit their schemas. Default: `"keep"`.
   */
  outputSchemas?: "keep" | "drop";
  /**
   * What to do with a successful result that can't be made to fit its `outputSchema`. A client that validates
   * would throw such a result away, but lets an error through.
   * - `true` sends it as an error, with its data in the text and a note that the tool ran.
   * - `false` leaves it as it is.
   * - By default it is sent as an error only if its data contains `"NaN"` or `"Infinity"`. JSON can't carry
   * those as numbers, so no server could make that data fit.
   */
  misfitsAsErrors?: boolean;
  /**
   * What to do with an error result whose structured content doesn't fit the tool's `outputSchema`. `"fit"`,
   * the default, moves that content into the text, because SDK v1 would reject the result. `"keep"` leaves it
   * in place, for a client that doesn't validate.
   */
  errorData?: "fit" | "keep";
  /**
   * `"drop"` removes an optional argument that is `null` where its schema doesn't allow `null`. With
   * `"keep"`, the default, the `null` reaches the server, since it may mean "clear this field".
   */
  nulls?: "keep" | "drop";
}

const optionRules = {
  outputSchemas: oneOf("keep", "drop"),
  misfitsAsErrors: rules.boolean,
  errorData: oneOf("fit", "keep"),
  nulls: oneOf("keep", "drop"),
};

/** The name and option rules of `repair`, for validating a configuration. */
export const description: MiddlewareDescription = { name: "repair", options: optionRules };

/**
 * Turns the invalid tool results, tool listings and resource contents that servers send into what a client
 * accepts. It also converts arguments that fail their schema, such as `"4"` for a number, where the meaning
 * is unambiguous.
 *
 * Anything valid is returned as the same object. A value that can't stay in its place is kept as text, as a
 * resource or in `_meta["toolpipe/invalid"]`. No data is invented, and values inside structured content are
 * never edited. If the protocol version is unknown, results are repaired for 2025-11-25. Listings of prompts
 * and resources are not repaired.
 *
 * Put it innermost, on a client or on a server. A server's SDK turns an invalid result into an error before
 * an attached pipeline sees it, so use `wrapHandler` there, and pass it the tool's `outputSchema`. Arguments
 * are converted only in an attached pipeline, because the SDK validates them before a wrapped handler runs.
 *
 * @example
 * pipeline([structuredMerger(), repair()]).attach(client);
 */
export function repair(options: RepairOptions = {}): Middleware {
  const { outputSchemas, misfitsAsErrors, errorData, nulls } = checkOptions("repair", options, optionRules);
  const drop = outputSchemas === "drop";
  const dropsNulls = nulls === "drop";

  return {
    name: "repair",
    phase: "repair",
    result(received, context) {
      const { protocolVersion } = context;
      const result = repairResult(received, protocolVersion);
      if (result !== received) explain(context, "the result is not valid as the server sent it");
      const fit = (tool?: Tool): Awaitable<ToolResult> =>
        andThen(repairStructured(result, tool, !isStateless(protocolVersion), misfitsAsErrors), (fitted) => {
          if (fitted !== result)
            explain(context, "a client would refuse its structured content, or the lack of it");
          return fitted;
        });
      const isExempt = drop || (errorData === "keep" && result.isError);
      // Without a tool, no `outputSchema` is applied, and only the protocol version's rules are.
      return isExempt || !context.call.name ? fit() : context.tool().then(fit);
    },
    callTool: (call, next, context) =>
      mayNeedRepair(call) ? repairCall(call, context, dropsNulls).then(next) : next(call),
    listTools: (params, next, context) =>
      listRepairedTools(params, next, context, {
        isStateless: isStateless(context.protocolVersion),
        dropsOutputSchemas: drop,
      }),
    readResource: async (params, next) => repairRead(await next(params), params.uri),
    servesResources: false,
  };
}
