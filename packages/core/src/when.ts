import { RecentMap } from "./basics/recent-map.js";
import type { ListToolsParams, ListToolsResult, Tool } from "./contract/mcp.js";
import type { Awaitable, Context, Middleware, RequestContext } from "./contract/middleware.js";
import { listingGroupOf, MAX_LISTING_GROUPS } from "./engine/caller.js";
import { forward, HOOKS } from "./engine/forward.js";
import { Stage } from "./engine/stage.js";
import { globMatcher } from "./options/glob.js";
import { check, rules } from "./options/rules.js";
import { callerOfIn, fromStages, type Pipeline, toStages } from "./pipeline.js";
import { toolsOn } from "./protocol/listing.js";

type ToolPredicate = (toolName: string, context: RequestContext) => boolean;

/**
 * Applies a stage to some tools only: to their calls, their results and their definitions in `tools/list`.
 * `tools` is one or more globs (`*`, `?`, `[a-c]`, `{a,b}`) or a predicate. If the stage renames a tool,
 * match both names. A tool that the stage itself adds is always handled by the stage, whatever its name.
 *
 * @example
 * when("browser_*", mediaGate({ mode: "summary" }));
 * when((name) => name !== "export", structuredMerger());
 */
export function when(tools: string | readonly string[] | ToolPredicate, stage: Middleware): Middleware;
export function when(tools: string | readonly string[] | ToolPredicate, stage: Pipeline): Pipeline;
export function when(
  tools: string | readonly string[] | ToolPredicate,
  stage: Middleware | Pipeline,
): Middleware | Pipeline {
  check("when", "the first argument", tools, {
    takes: "a glob, an array of globs or a function",
    test: (value) => rules.globs.test(value) || rules.function.test(value),
  });
  const applies = typeof tools === "function" ? tools : globMatcher(tools);
  const stages = toStages(stage, "when: the second argument");
  // Only a middleware has a name. A pipeline is wrapped stage by stage.
  if ("name" in stage) return limitToTools(applies, stage);
  return fromStages(
    stages.map(({ middleware, listeners }) => new Stage(limitToTools(applies, middleware), listeners)),
    { phase: stage.phase, callerOf: callerOfIn(stage) },
  );
}

/**
 * Wraps one middleware so that its hooks run only for matching tools. Resource reads, and the `"reader"`
 * hooks that serve `read_result`, belong to no tool and always reach it.
 */
function limitToTools(applies: ToolPredicate, stage: Middleware): Middleware {
  if (!HOOKS.some((hook) => stage[hook])) return stage;
  const whole = forward([stage]);
  const scoped = forward([stage], (context, hook) => {
    if (hook === "readResource" || hook === "reader") return stage;
    const { name } = (context as Context).call;
    // The name is empty for a notification or task result whose call is unknown. It may come from a tool that
    // has secrets, so `notify` hooks and redacting stages run anyway.
    const mayApply = name === "" && (hook === "notify" || stage.conceal);
    return mayApply || applies(name, context) ? stage : undefined;
  });
  const { listTools, callTool } = whole;
  if (!listTools) return scoped;

  /**
   * The names of the tools that the stage adds, for each group of callers that gets the same listing. They
   * are found by running its `listTools` hook on an empty page, and are cleared by each new listing.
   */
  const added = new RecentMap<string, Promise<Set<string>>>(MAX_LISTING_GROUPS);
  const addedNames = (context: RequestContext): Promise<Set<string>> => {
    const listAlone = async () => toolsOn([await listTools({}, async () => ({ tools: [] }), context)]);
    const names =
      added.get(listingGroupOf(context)) ??
      listAlone().then((tools) => new Set(tools.map(({ name }) => name)));
    added.set(listingGroupOf(context), names);
    names.catch(() => added.clear());
    return names;
  };
  return {
    ...scoped,
    listTools(params, next, context) {
      added.clear();
      const inScope = (tool: Tool): boolean => typeof tool?.name === "string" && applies(tool.name, context);
      return listInScope(params, next, inScope, (nextInScope) => listTools(params, nextInScope, context));
    },
    callTool:
      callTool &&
      ((call, next, context) =>
        applies(context.call.name, context)
          ? callTool(call, next, context)
          : addedNames(context).then((names) =>
              names.has(call.name) ? callTool(call, next, context) : next(call),
            )),
  };
}

type NextPage = (params: ListToolsParams) => Promise<ListToolsResult>;

/**
 * Runs `list` on a page that has only the tools in scope, and merges the other tools back into its output.
 */
async function listInScope(
  params: ListToolsParams,
  next: NextPage,
  inScope: (tool: Tool) => boolean,
  list: (next: NextPage) => Awaitable<ListToolsResult>,
): Promise<ListToolsResult> {
  let whole: ListToolsResult | undefined;
  let part: ListToolsResult | undefined;
  const changed = await list(async (inner) => {
    whole = await next(inner);
    part = Array.isArray(whole.tools) ? { ...whole, tools: whole.tools.filter(inScope) } : whole;
    return part;
  });
  if (changed === part && whole) return whole;
  // If the stage never called `next`, the other tools still have to be fetched. Its own then go on the first
  // page only.
  const { tools, nextCursor } = whole ?? (await next(params));
  const own = whole || params.cursor === undefined ? changed.tools : [];
  return { ...changed, nextCursor, tools: mergeTools(tools, own, inScope) };
}

/** Merges the stage's tools back among the others. Each keeps its position, and new tools go last. */
function mergeTools(all: Tool[], changed: Tool[], inScope: (tool: Tool) => boolean): Tool[] {
  const left = new Map(changed.map((tool) => [tool.name, tool]));
  const kept = all.flatMap((tool) => {
    const replacement = left.get(tool?.name);
    left.delete(tool?.name);
    return replacement ?? (inScope(tool) ? [] : tool);
  });
  return [...kept, ...left.values()];
}
