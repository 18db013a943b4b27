// The gate's `argument` option: a boolean argument that is added to every tool, so that a model can choose
// for each call whether it gets the media or only a description.

import type { Context, Middleware, Tool } from "@toolpipe/core";
import { own } from "@toolpipe/core/internal";
import { errorResult, isRecord, mapTools, omit } from "@toolpipe/core/kit";

/**
 * Returns the hooks that add the argument to each tool's input schema, and remove it from each call before
 * the tool runs. A tool that declares an argument of the same name is left alone. `mode` applies to a call
 * that omits the argument: "pass" returns media, and "summary" describes it.
 */
export function argumentHooks(
  argument: string,
  mode: "pass" | "summary",
): Pick<Middleware, "listTools" | "callTool"> {
  const property = {
    type: "boolean",
    description: `Whether to return images, audio and files (true) or only describe them (false). Default: ${mode === "pass"}.`,
  };

  function addArgument(tool: Tool): Tool {
    const schema = tool.inputSchema;
    if (!isRecord(schema) || declares(schema, argument)) return tool;
    const properties = { ...(isRecord(schema.properties) && schema.properties), [argument]: property };
    return { ...tool, inputSchema: { ...schema, properties } };
  }

  return {
    listTools: async (params, next) => mapTools(await next(params), addArgument),
    async callTool(call, next, context) {
      const value = valueIn(call.arguments, argument);
      if (value === undefined || declares((await context.tool())?.inputSchema, argument)) return next(call);
      // Models in strict mode send `null` for an optional argument that they don't use.
      if (value !== null && typeof value !== "boolean") {
        return errorResult(`${argument} must be true or false. The tool did not run.`);
      }
      return next({ ...call, arguments: omit(call.arguments ?? {}, argument) });
    },
  };
}

/**
 * Reads the argument from the current call. `offered` is false if the tool has its own argument of that name.
 * `include` is the call's value, if it gave a boolean.
 */
export async function choiceOf(
  argument: string,
  context: Context,
): Promise<{ offered: boolean; include?: boolean }> {
  if (declares((await context.tool())?.inputSchema, argument)) return { offered: false };
  const value = valueIn(context.call.arguments, argument);
  return { offered: true, include: typeof value === "boolean" ? value : undefined };
}

function valueIn(args: unknown, argument: string): unknown {
  return isRecord(args) ? own(args, argument) : undefined;
}

/**
 * Whether a JSON Schema declares this property, directly or through `allOf`, `anyOf`, `oneOf` or a local
 * `$ref`.
 */
function declares(schema: unknown, argument: string, root = schema, seen = new Set<unknown>()): boolean {
  if (!isRecord(schema) || seen.has(schema)) return false;
  seen.add(schema);
  if (valueIn(schema.properties, argument) !== undefined) return true;
  const { allOf, anyOf, oneOf, $ref } = schema;
  const referenced = typeof $ref === "string" && $ref.split("/").slice(1).reduce(valueIn, root);
  return [allOf, anyOf, oneOf, referenced].flat().some((part) => declares(part, argument, root, seen));
}
