import type { Context, ListToolsResult, Middleware, RequestContext, Tool, ToolCall } from "@toolpipe/core";
import { ALIAS_KEY, isForAppAlone, listedTools, mayBeAlias } from "@toolpipe/core/internal";
import {
  checkOptions,
  explain,
  isRecord,
  knownTools,
  mapTools,
  mustKeepName,
  renameReader,
  toolsOn,
} from "@toolpipe/core/kit";
import { aliasOf, describedWithName } from "./alias.js";
import { type ListingNeeds, needsRules } from "./needs.js";
import { plainTool } from "./plain-tool.js";

const MAX_TOOL_NAME = 64;
const ODD_CHARACTERS = /[^\w-]/g;

/**
 * Lists tools as a host or a model's API needs them, and maps the names in calls back. Every call that the server
 * takes can still be made, under the server's own names too. Put it outermost.
 *
 * @example
 * pipeline([plainListing({ flatRoot: true, toolNames: "plain", maxToolName: 40 }), repair()]).attach(server);
 */
export function plainListing(options: ListingNeeds): Middleware {
  const needs = checkOptions("plainListing", options, needsRules);
  const { toolNames, maxToolName = Infinity } = needs;
  const aliasFor = (name: string): string =>
    aliasOf(name, maxToolName < Infinity ? maxToolName : MAX_TOOL_NAME);

  function listedName(name: string, context: RequestContext, mayMerge: (merged: string) => boolean): string {
    const merged = name.replace(ODD_CHARACTERS, "_");
    const isRefused =
      merged !== name && (toolNames === "plain" || (toolNames === "distinct" && mayMerge(merged)));
    return (isRefused || name.length > maxToolName) && !mustKeepName(context, name) ? aliasFor(name) : name;
  }

  function plainPage(page: ListToolsResult, isWhole: boolean, context: RequestContext): ListToolsResult {
    const counts = new Map<string, number>();
    for (const { name } of toolsOn([page])) {
      const merged = name.replace(ODD_CHARACTERS, "_");
      counts.set(merged, (counts.get(merged) ?? 0) + 1);
    }
    return mapTools(page, (listed) => {
      // No model is offered such a tool, and a widget knows it by the server's name.
      if (typeof listed.name !== "string" || isForAppAlone(listed)) return listed;
      const { tool } = plainTool(listed, needs);
      // A name on another page may be the same.
      const name = listedName(tool.name, context, (merged) => !isWhole || (counts.get(merged) ?? 0) > 1);
      if (name === tool.name) return tool;
      const description = describedWithName(tool.description, tool.name, name) as string | undefined;
      const _meta = { ...tool._meta, [ALIAS_KEY]: tool.name };
      return { ...tool, name, _meta, ...(description !== undefined && { description }) };
    });
  }

  const byAlias = new WeakMap<object, Map<string, Tool>>();
  function find(
    tools: ReadonlyMap<string, Tool> | undefined,
    name: string,
    context: Context,
  ): Tool | undefined {
    if (!tools || tools.has(name)) return tools?.get(name);
    if (!byAlias.has(tools))
      byAlias.set(tools, new Map([...tools.values()].map((tool) => [aliasFor(tool.name), tool])));
    const tool = byAlias.get(tools)?.get(name);
    // An alias that is never listed must not lead round a host's rule on the tool's own name.
    return tool && listedName(tool.name, context, () => true) === name ? tool : undefined;
  }

  /** A replica that has seen no listing has to ask for one, as an alias doesn't hold the name. */
  async function restore(call: ToolCall, context: Context): Promise<ToolCall> {
    const tool =
      find(await knownTools(context), call.name, context) ??
      find(await listedTools(context), call.name, context);
    if (!tool) return call;
    const args = hasAliases(call.arguments) ? plainTool(tool, needs).restore(call.arguments) : call.arguments;
    if (args !== call.arguments) return { ...call, name: tool.name, arguments: args };
    return tool.name === call.name ? call : { ...call, name: tool.name };
  }

  return {
    name: "plainListing",
    phase: "fit",
    async listTools(params, next, context) {
      const page = await next(params);
      return isRecord(page)
        ? plainPage(page, (params.cursor ?? page.nextCursor) === undefined, context)
        : page;
    },
    callTool: (call, next, context) =>
      mayBeAlias(call.name) || hasAliases(call.arguments) ? restore(call, context).then(next) : next(call),
    // A note may name another hop's tool for reading on.
    result(result, context) {
      const renamed = renameReader(result, (name) => listedName(name, context, () => false));
      if (renamed !== result) explain(context, "a note names a tool that is listed under an alias here");
      return renamed;
    },
  };
}

function hasAliases(args: unknown): args is Record<string, unknown> {
  return isRecord(args) && Object.keys(args).some(mayBeAlias);
}
