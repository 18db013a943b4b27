// This folder simplifies tool listings that are valid, but that a host or a model provider's API can't
// handle. A provider refuses the whole request for one such tool, and some hosts drop the tool or its
// arguments. "Plain" means rewritten to meet the `ListingNeeds`: schemas use fewer features, and refused
// names get aliases. What providers refuse is known from their documentation and from users' reports.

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

/** The length limit for an alias when `maxToolName` is not set. */
const MAX_TOOL_NAME = 64;
const UNSAFE_CHARACTERS = /[^\w-]/g;

/**
 * Rewrites each listed tool to meet the needs of a host or a model provider's API, and maps aliases in calls
 * back to the server's names. Calls under the server's own names work too. See `plainTool` for how schemas
 * change. Put it outermost.
 *
 * A tool with an alias has its original name in `_meta["toolpipe/alias-of"]`. A host's rules that allow or
 * deny a tool by name have to use the alias, or a denied tool would run. A tool with OAuth scopes on an SDK
 * v2 server keeps its name, because the server checks scopes by name. A tool that only a widget (an MCP Apps
 * UI) may call is left as it is.
 *
 * @example
 * pipeline([plainListing({ flatRoot: true, toolNames: "plain", maxToolName: 40 }), repair()]).attach(server);
 */
export function plainListing(options: ListingNeeds): Middleware {
  const needs = checkOptions("plainListing", options, needsRules);
  const { toolNames, maxToolName = Infinity } = needs;
  const aliasFor = (name: string): string =>
    aliasOf(name, maxToolName < Infinity ? maxToolName : MAX_TOOL_NAME);

  /**
   * The name to list for a tool: its own, or an alias. `mayCollide` says whether another tool may have the
   * same name once a host has replaced the unsafe characters with `_`.
   */
  function listedName(
    name: string,
    context: RequestContext,
    mayCollide: (merged: string) => boolean,
  ): string {
    const merged = name.replace(UNSAFE_CHARACTERS, "_");
    const isRefused =
      merged !== name && (toolNames === "plain" || (toolNames === "distinct" && mayCollide(merged)));
    // `mustKeepName` is true for a tool with OAuth scopes, which the server checks by name.
    return (isRefused || name.length > maxToolName) && !mustKeepName(context, name) ? aliasFor(name) : name;
  }

  function plainPage(page: ListToolsResult, isOnlyPage: boolean, context: RequestContext): ListToolsResult {
    const counts = new Map<string, number>();
    for (const { name } of toolsOn([page])) {
      const merged = name.replace(UNSAFE_CHARACTERS, "_");
      counts.set(merged, (counts.get(merged) ?? 0) + 1);
    }
    return mapTools(page, (listed) => {
      // No model is offered a tool that only a widget may call, and the widget calls it by the server's name.
      if (typeof listed.name !== "string" || isForAppAlone(listed)) return listed;
      const { tool } = plainTool(listed, needs);
      // If there are other pages, a name on one of them may collide with this one.
      const name = listedName(tool.name, context, (merged) => !isOnlyPage || (counts.get(merged) ?? 0) > 1);
      if (name === tool.name) return tool;
      const description = describedWithName(tool.description, tool.name, name) as string | undefined;
      const _meta = { ...tool._meta, [ALIAS_KEY]: tool.name };
      return { ...tool, name, _meta, ...(description !== undefined && { description }) };
    });
  }

  const byAlias = new WeakMap<object, Map<string, Tool>>();
  /** Finds the tool that a call names, by its own name or by its alias. */
  function findTool(
    tools: ReadonlyMap<string, Tool> | undefined,
    name: string,
    context: Context,
  ): Tool | undefined {
    if (!tools || tools.has(name)) return tools?.get(name);
    if (!byAlias.has(tools))
      byAlias.set(tools, new Map([...tools.values()].map((tool) => [aliasFor(tool.name), tool])));
    const tool = byAlias.get(tools)?.get(name);
    // An alias that would never be listed is not accepted, or it could bypass a host's rule about the tool's
    // own name. A collision is assumed, since the listing may have had one.
    return tool && listedName(tool.name, context, () => true) === name ? tool : undefined;
  }

  /**
   * Maps the aliases in a call back to the server's names. An alias can't be decoded, so a process that has
   * not seen a listing, such as another replica, has to request one first.
   */
  async function restoreCall(call: ToolCall, context: Context): Promise<ToolCall> {
    const tool =
      findTool(await knownTools(context), call.name, context) ??
      findTool(await listedTools(context), call.name, context);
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
      mayBeAlias(call.name) || hasAliases(call.arguments)
        ? restoreCall(call, context).then(next)
        : next(call),
    // The note on a cut (shortened and stored) result names the tool that reads the rest. That tool may
    // belong to a server or proxy further in, and have an alias here.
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
