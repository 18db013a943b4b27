import {
  type Context,
  type Middleware,
  type MiddlewareDescription,
  type Outcome,
  RpcError,
  type ToolCall,
  type ToolResult,
} from "@toolpipe/core";
import {
  announcedEnvelopes,
  CALL_TOOL,
  ENVELOPES_KEY,
  ERROR_KEY,
  withMetaKey,
} from "@toolpipe/core/internal";
import { addedText, checkOptions, errorResult, explain, isRecord, rules } from "@toolpipe/core/kit";
import { type Authorize, accessFor, modelAccessFor, readersFor } from "./access.js";
import { type Arguments, argumentsIn, mediaIn, nameIn, Refusal } from "./arguments.js";
import { META_TOOLS } from "./definitions.js";
import { descriptionOf, filterTools } from "./filter-tools.js";
import { listTools } from "./list-tools.js";
import { refuseStrays } from "./strays.js";
import { WRAP_DEFAULTS, WRAP_RULES, type WrapOptions, wrapResult } from "./wrap.js";

export interface MetaToolsOptions extends WrapOptions {
  /**
   * Whether a caller's token may see and call a tool; asked only for calls that carry `authInfo`. A server
   * checks scopes on the name `call_tool` alone, so without this option such calls are refused.
   */
  authorize?: Authorize;
}

const optionRules = { ...WRAP_RULES, authorize: rules.function };

export const metaToolsDescription: MiddlewareDescription = { name: "metaTools", options: optionRules };

/** Errors that tell the client what to do before it calls again: declare a capability, or visit a URL. */
const ERRORS_FOR_THE_CLIENT = [-32021, -32042];

/**
 * Lists `list_tools`, `describe_tool`, `filter_tools` and `call_tool` in place of a server's own tools, which
 * are then found and called through them.
 *
 * @example
 * pipeline([metaTools({ authorize: (tool, { authInfo }) => authInfo.scopes.includes(tool.name) })]).attach(server);
 */
export function metaTools(options: MetaToolsOptions = {}): Middleware {
  const { authorize, media, hideMeta } = {
    ...WRAP_DEFAULTS,
    ...checkOptions("metaTools", options, optionRules),
  };
  /** The errors of `call_tool` itself, which go without an envelope. */
  const ownErrors = new WeakSet<ToolResult>();

  async function serve(
    call: ToolCall,
    next: (call: ToolCall) => Promise<Outcome>,
    context: Context,
  ): Promise<Outcome> {
    const args = argumentsOf(call);
    switch (call.name) {
      case "list_tools":
        return answer(listTools(await modelAccessFor(context, authorize).all(), args));
      case "describe_tool": {
        const tool = await modelAccessFor(context, authorize).find(nameIn(args));
        const { annotations, inputSchema, name, outputSchema } = tool;
        return answer({ annotations, description: descriptionOf(tool), inputSchema, name, outputSchema });
      }
      case "filter_tools":
        return answer(await filterTools(await modelAccessFor(context, authorize).all(), args));
      case CALL_TOOL: {
        const hidden = { ...call, name: nameIn(args), arguments: argumentsIn(args) };
        const form = { media: mediaIn(args, media), hideMeta }; // A bad value is refused before the tool has run.
        refuseStrays(args, await modelAccessFor(context, authorize).find(hidden.name));
        // The stages further in count the envelope toward their limits.
        return next(withMetaKey(hidden, ENVELOPES_KEY, [form, ...announcedEnvelopes(hidden)]));
      }
      default:
        // A tool can still be called by its own name, but that is no way round `authorize`.
        if (authorize && context.authInfo) await accessFor(context, authorize).find(call.name);
        return next(call);
    }
  }

  return {
    name: "metaTools",
    phase: "gateway",
    // The note of a cut result names the tool that reads on, and a model can call only what is listed.
    async listTools(_params, _next, context) {
      const readers = await readersFor(context, authorize).catch(() => []);
      return { tools: [...META_TOOLS, ...readers] };
    },
    callTool(call, next, context) {
      if (call.name !== CALL_TOOL) explain(context, "a meta-tool is answered here");
      return serve(call, next, context).catch((error: unknown) => {
        const result = toResult(error, call);
        explain(context, "the call failed, which a model is told in a result");
        ownErrors.add(result);
        return result;
      });
    },
    // Wrapping here, not in `callTool`, reaches a task's result too.
    result(result, context) {
      const { call } = context;
      if (call.name !== CALL_TOOL || ownErrors.has(result)) return result;
      explain(context, `${CALL_TOOL} answers in an envelope`);
      return wrapResult(result, { media: mediaIn(argumentsOf(call), media), hideMeta });
    },
  };
}

function argumentsOf(call: ToolCall): Arguments {
  return isRecord(call.arguments) ? call.arguments : {};
}

function answer(value: object): ToolResult {
  return { content: [addedText(JSON.stringify(value, null, 2))] };
}

function toResult(error: unknown, call: ToolCall): ToolResult {
  if (error instanceof Refusal) return errorResult(error.message);
  if (call.name !== CALL_TOOL || !(error instanceof RpcError) || ERRORS_FOR_THE_CLIENT.includes(error.code))
    throw error;
  const { code, message, data } = error;
  return { ...errorResult(`Tool execution failed: ${message}`), _meta: { [ERROR_KEY]: { code, data } } };
}
