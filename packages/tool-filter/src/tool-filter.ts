import {
  type Awaitable,
  type Context,
  type Middleware,
  type MiddlewareDescription,
  type Outcome,
  type RequestContext,
  RpcError,
  type Tool,
  type ToolCall,
} from "@toolpipe/core";
import { mayBeAlias } from "@toolpipe/core/internal";
import { INVALID_PARAMS } from "@toolpipe/core/jsonrpc";
import { errorResult, explain, isRecord, mapTools, mustKeepName, renameReader } from "@toolpipe/core/kit";
import { answerOfGateway, callThroughGateway } from "./gateway.js";
import { optionRules, Policy, type ToolFilterOptions, withNamesKept } from "./policy.js";

const HIDDEN = "the tool is hidden here";

export const description: MiddlewareDescription = { name: "tool-filter", options: optionRules };

/**
 * Hides, renames and describes tools. A hidden tool is not listed, and a call to it is refused as one to a tool that
 * doesn't exist.
 *
 * @example
 * pipeline([toolFilter({ deny: ["write_*", "move_file"], rename: { read_text_file: "read" } })]).attach(server);
 */
export function toolFilter(options: ToolFilterOptions = {}): Middleware {
  const usual = new Policy(options);
  const renamed = Object.keys(options.rename ?? {});

  function policyFor(context: RequestContext): Policy {
    const kept = renamed.filter((name) => mustKeepName(context, name));
    return kept.length > 0 ? new Policy(withNamesKept(options, kept)) : usual;
  }

  /** `context.tool` gives nothing both for an unknown name and when the listing fails; `listTools` tells which. */
  async function definitionOf(name: string, context: Context): Promise<Tool | undefined> {
    const tool = await context.tool(name);
    const isNeeded = usual.readOnly || mayBeAlias(name);
    return tool || !isNeeded ? tool : (await context.listTools()).find((listed) => listed.name === name);
  }

  return {
    name: "toolFilter",
    phase: "filter",
    async listTools(params, next, context) {
      const policy = policyFor(context);
      const page = await next(params);
      if (!isRecord(page) || !Array.isArray(page.tools)) return page;
      const tools = page.tools.filter((tool) => !isRecord(tool) || policy.offers(String(tool.name), tool));
      return mapTools(tools.length === page.tools.length ? page : { ...page, tools }, (tool) =>
        typeof tool.name === "string" ? policy.present(tool) : tool,
      );
    },
    callTool(call, next, context) {
      const policy = policyFor(context);
      const name = policy.ownName(call.name);
      const refuse = (): never => {
        explain(context, HIDDEN);
        throw notFound(call);
      };
      if (name === undefined || policy.isDenied(name)) return refuse();
      const passOn = (): Awaitable<Outcome> => {
        const inner = callThroughGateway(name === call.name ? call : { ...call, name }, policy);
        if (typeof inner !== "string") return next(inner);
        explain(context, HIDDEN);
        return errorResult(notFound({ name: inner }).message);
      };
      // The name decides as a rule, and then no listing is waited for.
      if (!mayBeAlias(name) && policy.offers(name, undefined)) return passOn();
      return definitionOf(name, context).then((tool) => (policy.offers(name, tool) ? passOn() : refuse()));
    },
    result(result, context) {
      const [{ call }, policy] = [context, policyFor(context)];
      const name = policy.ownName(call.name) ?? "";
      const filtered = answerOfGateway(result, name === call.name ? call : { ...call, name }, policy);
      const shown = renameReader(filtered, (reader) => policy.listedName(reader));
      if (shown !== result) explain(context, "the result names a tool that is hidden or renamed here");
      return shown;
    },
  };
}

function notFound({ name }: ToolCall): RpcError {
  return new RpcError(INVALID_PARAMS, `Tool not found: ${name}`);
}
