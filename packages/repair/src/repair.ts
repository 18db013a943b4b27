import type { Awaitable, Middleware, MiddlewareDescription, Tool, ToolResult } from "@toolpipe/core";
import { andThen } from "@toolpipe/core/internal";
import { checkOptions, explain, isStateless, oneOf, rules } from "@toolpipe/core/kit";
import { mayNeedMending, mendCall } from "./arguments.js";
import { listMended } from "./listing/list.js";
import { mendRead } from "./read.js";
import { mendResult } from "./result.js";
import { mendStructured } from "./structured.js";

export interface RepairOptions {
  /** `"drop"` takes every `outputSchema` out of the listing, for a server whose results can't be made to fit them. */
  outputSchemas?: "keep" | "drop";
  /**
   * Marks a success that can't be made to fit its schema as an error, with a note that the tool ran. A client that
   * checks schemas lets that through, where it would throw the success away. Unless this is `false`, that is done
   * anyway for data with `"NaN"` or `"Infinity"` in it, which no server can make fit.
   */
  misfitsAsErrors?: boolean;
  /**
   * An error's structured content that doesn't fit the tool's schema moves into its text, since SDK v1 refuses it.
   * `"keep"` leaves it where it is, for a client that doesn't check.
   */
  errorData?: "fit" | "keep";
  /**
   * `"drop"` leaves out an optional argument that is `null` where its schema allows none. By default it reaches the
   * server, since it may mean "clear this field".
   */
  nulls?: "keep" | "drop";
}

const optionRules = {
  outputSchemas: oneOf("keep", "drop"),
  misfitsAsErrors: rules.boolean,
  errorData: oneOf("fit", "keep"),
  nulls: oneOf("keep", "drop"),
};

export const description: MiddlewareDescription = { name: "repair", options: optionRules };

/**
 * Turns what servers really send into what the receiving peer accepts: results, listings and resources. It also
 * converts arguments that fail their schema, where it is plain what was meant. What is valid comes back as the same
 * object, and what can't stay in its place is kept as text, as a resource or in `_meta`. Put it innermost.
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
      const result = mendResult(received, protocolVersion);
      if (result !== received) explain(context, "the result is not valid as the server sent it");
      const fit = (tool?: Tool): Awaitable<ToolResult> =>
        andThen(mendStructured(result, tool, !isStateless(protocolVersion), misfitsAsErrors), (fitted) => {
          if (fitted !== result)
            explain(context, "a client would refuse its structured content, or the lack of it");
          return fitted;
        });
      const isExempt = drop || (errorData === "keep" && result.isError);
      return isExempt || !context.call.name ? fit() : context.tool().then(fit);
    },
    callTool: (call, next, context) =>
      mayNeedMending(call) ? mendCall(call, context, dropsNulls).then(next) : next(call),
    listTools: (params, next, context) =>
      listMended(params, next, context, {
        isStateless: isStateless(context.protocolVersion),
        dropsOutputSchemas: drop,
      }),
    readResource: async (params, next) => mendRead(await next(params), params.uri),
    servesResources: false,
  };
}
