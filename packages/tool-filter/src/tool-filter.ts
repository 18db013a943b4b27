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
import { checkGatewayCall, filterGatewayResult } from "./gateway.js";
import { optionRules, type ToolFilterOptions, ToolFilterPolicy, withNamesKept } from "./policy.js";

const HIDDEN = "the tool is hidden here";

/** The name and option rules by which the proxy offers this middleware, as in `--use tool-filter`. */
export const description: MiddlewareDescription = { name: "tool-filter", options: optionRules };

/**
 * Hides, renames and describes tools. A hidden tool is not listed, and a call to it gets JSON-RPC error
 * -32602, like a call to a tool that doesn't exist.
 *
 * Put it inside `metaTools`, which then knows only the tools that are offered. In front of a gateway that you
 * can't change, it also checks the name in `call_tool` and `describe_tool`, and filters the results of
 * `list_tools` and `filter_tools`.
 *
 * @example
 * const filter = toolFilter({ deny: ["write_*", "move_file"], rename: { read_text_file: "read" } });
 * pipeline([filter]).attach(server);
 */
export function toolFilter(options: ToolFilterOptions = {}): Middleware {
  const defaultPolicy = new ToolFilterPolicy(options);
  const renamed = Object.keys(options.rename ?? {});

  /**
   * Returns the policy for a request. SDK v2 checks a tool's OAuth scopes by the name in the request, so a
   * tool that has scopes is not renamed.
   */
  function policyFor(context: RequestContext): ToolFilterPolicy {
    const kept = renamed.filter((name) => mustKeepName(context, name));
    return kept.length > 0 ? new ToolFilterPolicy(withNamesKept(options, kept)) : defaultPolicy;
  }

  /**
   * Returns a tool's definition. `context.tool` gives `undefined` both for an unknown name and when listing
   * fails. Where the decision depends on the definition, `listTools` is asked too, since it throws on such a
   * failure.
   */
  async function definitionOf(name: string, context: Context): Promise<Tool | undefined> {
    const tool = await context.tool(name);
    const isNeeded = defaultPolicy.readOnly || mayBeAlias(name);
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
        typeof tool.name === "string" ? policy.asListed(tool) : tool,
      );
    },
    callTool(call, next, context) {
      const policy = policyFor(context);
      const name = policy.nameOnServer(call.name);
      const refuse = (): never => {
        explain(context, HIDDEN);
        throw notFound(call);
      };
      if (name === undefined || policy.isDenied(name)) return refuse();
      const passOn = (): Awaitable<Outcome> => {
        const inner = checkGatewayCall(name === call.name ? call : { ...call, name }, policy);
        if (typeof inner !== "string") return next(inner);
        explain(context, HIDDEN);
        // A string is the name of a hidden tool behind a gateway, which reports an unknown tool in a result.
        return errorResult(notFound({ name: inner }).message);
      };
      // The name alone usually decides, and the call then needn't wait for `tools/list`. An alias that an
      // inner toolpipe has listed needs the definition, which has the real name.
      if (!mayBeAlias(name) && policy.offers(name, undefined)) return passOn();
      return definitionOf(name, context).then((tool) => (policy.offers(name, tool) ? passOn() : refuse()));
    },
    result(result, context) {
      const [{ call }, policy] = [context, policyFor(context)];
      const name = policy.nameOnServer(call.name) ?? "";
      const filtered = filterGatewayResult(result, name === call.name ? call : { ...call, name }, policy);
      // If `read_result` has been renamed, the notes of cut results have to use its new name.
      const shown = renameReader(filtered, (reader) => policy.listedName(reader));
      if (shown !== result) explain(context, "the result names a tool that is hidden or renamed here");
      return shown;
    },
  };
}

function notFound({ name }: ToolCall): RpcError {
  return new RpcError(INVALID_PARAMS, `Tool not found: ${name}`);
}
