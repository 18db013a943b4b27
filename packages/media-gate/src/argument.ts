import type { Context, Middleware, Tool } from "@toolpipe/core";
import { own } from "@toolpipe/core/internal";
import { errorResult, isRecord, mapTools, omit } from "@toolpipe/core/kit";

/** The hooks that offer the argument in each tool's input schema, and take it out of each call. */
export function argumentHooks(
  argument: string,
  mode: "pass" | "summary",
): Pick<Middleware, "listTools" | "callTool"> {
  const property = {
    type: "boolean",
    description: `Whether to return images, audio and files (true) or only describe them (false). Default: ${mode === "pass"}.`,
  };

  function offer(tool: Tool): Tool {
    const schema = tool.inputSchema;
    if (!isRecord(schema) || declares(schema, argument)) return tool;
    const properties = { ...(isRecord(schema.properties) && schema.properties), [argument]: property };
    return { ...tool, inputSchema: { ...schema, properties } };
  }

  return {
    listTools: async (params, next) => mapTools(await next(params), offer),
    async callTool(call, next, context) {
      const value = valueIn(call.arguments, argument);
      if (value === undefined || declares((await context.tool())?.inputSchema, argument)) return next(call);
      // Models in strict mode send `null` for an argument that they leave out.
      if (value !== null && typeof value !== "boolean") {
        return errorResult(`${argument} must be true or false. The tool did not run.`);
      }
      return next({ ...call, arguments: omit(call.arguments ?? {}, argument) });
    },
  };
}

/** Whether the called tool offers the argument as ours, and what the call chose with it. */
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

/** Whether a schema has this property, itself or in a schema that it is composed of. */
function declares(schema: unknown, argument: string, root = schema, seen = new Set<unknown>()): boolean {
  if (!isRecord(schema) || seen.has(schema)) return false;
  seen.add(schema);
  if (valueIn(schema.properties, argument) !== undefined) return true;
  const { allOf, anyOf, oneOf, $ref } = schema;
  const referenced = typeof $ref === "string" && $ref.split("/").slice(1).reduce(valueIn, root);
  return [allOf, anyOf, oneOf, referenced].flat().some((part) => declares(part, argument, root, seen));
}
