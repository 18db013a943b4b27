import { ByAudience } from "./engine/audience.js";
import { Stage } from "./engine/stage.js";
import type { Middleware, RequestContext } from "./middleware.js";
import { globMatcher } from "./options/glob.js";
import { check, rules } from "./options/rules.js";
import { fromStages, type Pipeline, toStages } from "./pipeline.js";
import { toolsOn } from "./protocol/listing.js";
import type { ListToolsResult, Tool } from "./protocol/types.js";

type Predicate = (toolName: string, context: RequestContext) => boolean;

/**
 * Applies a stage to some tools only: to their calls, their results and their entries in the listing. A tool
 * that the stage adds to the listing is the stage's to answer, whatever its name.
 *
 * @example
 * when("browser_*", mediaGate({ mode: "summary" }));
 * when((name) => name !== "export", structuredMerger());
 */
export function when(tools: string | readonly string[] | Predicate, stage: Middleware): Middleware;
export function when(tools: string | readonly string[] | Predicate, stage: Pipeline): Pipeline;
export function when(
  tools: string | readonly string[] | Predicate,
  stage: Middleware | Pipeline,
): Middleware | Pipeline {
  check("when", "the first argument", tools, {
    takes: "a glob, an array of globs or a function",
    test: (value) => rules.globs.test(value) || rules.function.test(value),
  });
  const applies = typeof tools === "function" ? tools : globMatcher(tools);
  const stages = toStages(stage, "when: the second argument");
  if ("name" in stage) return scope(applies, stage);
  return fromStages(
    stages.map(({ middleware, listeners }) => new Stage(scope(applies, middleware), listeners)),
  );
}

function scope(applies: Predicate, stage: Middleware): Middleware {
  const result = stage.result?.bind(stage);
  const callTool = stage.callTool?.bind(stage);
  const listTools = stage.listTools?.bind(stage);
  const notify = stage.notify?.bind(stage);
  if (!result && !callTool && !listTools && !notify) return stage;

  /** The names of the tools that the stage adds, as of the latest listing. */
  const added = new ByAudience<Promise<Set<string>>>();

  function addedNames(context: RequestContext): Promise<Set<string>> {
    let names = added.get(context);
    if (!names) {
      names = (async () => {
        const alone = await listTools?.({}, async () => ({ tools: [] }), context);
        return new Set(toolsOn(alone ? [alone] : []).map(({ name }) => name));
      })();
      added.set(context, names);
      names.catch(() => added.clear());
    }
    return names;
  }

  const scoped: Middleware = {
    name: stage.name,
    readResource: stage.readResource?.bind(stage),
    servesResources: stage.servesResources,
    conceal: stage.conceal?.bind(stage),
  };
  if (notify) {
    // A message that doesn't say which call it is for may be for one of the stage's tools.
    scoped.notify = (notification, context) =>
      !context.call.name || applies(context.call.name, context)
        ? notify(notification, context)
        : notification;
  }
  if (result) {
    scoped.result = (input, context) =>
      applies(context.call.name, context) ? result(input, context) : input;
  }
  if (callTool) {
    scoped.callTool = (call, next, context) => {
      if (applies(call.name, context)) return callTool(call, next, context);
      if (!listTools) return next(call);
      return addedNames(context).then((names) =>
        names.has(call.name) ? callTool(call, next, context) : next(call),
      );
    };
  }
  if (listTools) {
    scoped.listTools = async (params, next, context) => {
      added.clear();
      const inScope = (tool: Tool): boolean => typeof tool?.name === "string" && applies(tool.name, context);
      let whole: ListToolsResult | undefined;
      let part: ListToolsResult | undefined;
      const nextInScope: typeof next = async (inner) => {
        whole = await next(inner);
        part = Array.isArray(whole.tools) ? { ...whole, tools: whole.tools.filter(inScope) } : whole;
        return part;
      };
      const changed = await listTools(params, nextInScope, context);
      if (changed === part && whole) return whole;
      // A stage that answers by itself speaks for its own tools only, and on the first page only.
      const { tools, nextCursor } = whole ?? (await next(params));
      const own = whole || params.cursor === undefined ? changed.tools : [];
      return { ...changed, nextCursor, tools: inPlace(tools, own, inScope) };
    };
  }
  return scoped;
}

/** Puts the stage's tools back among the others, each where it was, and new ones last. */
function inPlace(all: Tool[], changed: Tool[], inScope: (tool: Tool) => boolean): Tool[] {
  const left = new Map(changed.map((tool) => [tool.name, tool]));
  const kept = all.flatMap((tool) => {
    const replacement = left.get(tool?.name);
    left.delete(tool?.name);
    return replacement ?? (inScope(tool) ? [] : tool);
  });
  return [...kept, ...left.values()];
}
