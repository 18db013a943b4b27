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
import { type Authorize, accessFor, modelAccessFor, readerToolsFor } from "./access.js";
import { argumentsIn, type MetaToolArguments, MetaToolError, mediaModeIn, nameIn } from "./arguments.js";
import { META_TOOLS } from "./definitions.js";
import { descriptionOf, filterTools } from "./filter-tools.js";
import { listTools } from "./list-tools.js";
import { refuseMisplacedArguments } from "./misplaced-arguments.js";
import { WRAP_DEFAULTS, WRAP_RULES, type WrapOptions, wrapResult } from "./wrap.js";

export interface MetaToolsOptions extends WrapOptions {
  /**
   * Returns `true` if a caller's token may see and call a hidden tool. It is consulted only for calls that
   * carry `authInfo`. A server checks OAuth scopes only against the name `call_tool`, so without this option
   * all such calls are refused.
   *
   * Allow `read_result` too, or the rest of a shortened result can't be read. On an `McpServer` of SDK v2,
   * the hidden tool's own `scopeChallenge` applies as well.
   */
  authorize?: Authorize;
}

const optionRules = { ...WRAP_RULES, authorize: rules.function };

/** The name and option rules of `metaTools`, for validating a configuration. */
export const metaToolsDescription: MiddlewareDescription = { name: "metaTools", options: optionRules };

/**
 * The JSON-RPC errors that the client itself has to act on, by declaring a capability (-32021) or visiting a
 * URL (-32042). They are passed on as errors, and not turned into results.
 */
const ERRORS_FOR_THE_CLIENT = [-32021, -32042];

/**
 * Makes a server a gateway: it lists `list_tools`, `describe_tool`, `filter_tools` and `call_tool` in place
 * of its own tools, and a model finds and calls those hidden tools through them. `call_tool` returns the
 * hidden tool's result in an envelope; see `wrapResult`. A hidden tool can still be called by its own name.
 *
 * The meta-tools' own errors are `isError` results without an envelope. So is a JSON-RPC error from the
 * hidden tool, with its code and data in `_meta["toolpipe/error"]`, unless the client has to act on it.
 *
 * Put other middleware inside this one, where they see the hidden tool's name and result. `budget`,
 * `mediaGate` and `forHost` work on either side.
 *
 * @example
 * const gateway = metaTools({ authorize: (tool, { authInfo }) => authInfo.scopes.includes(tool.name) });
 * pipeline([gateway]).attach(server);
 */
export function metaTools(options: MetaToolsOptions = {}): Middleware {
  const { authorize, media, hideMeta } = {
    ...WRAP_DEFAULTS,
    ...checkOptions("metaTools", options, optionRules),
  };
  /** The error results that this middleware has made itself. They are not wrapped in an envelope. */
  const ownErrors = new WeakSet<ToolResult>();

  async function serve(
    call: ToolCall,
    next: (call: ToolCall) => Promise<Outcome>,
    context: Context,
  ): Promise<Outcome> {
    const args = argumentsOf(call);
    switch (call.name) {
      case "list_tools":
        return jsonResult(listTools(await modelAccessFor(context, authorize).all(), args));
      case "describe_tool": {
        const tool = await modelAccessFor(context, authorize).find(nameIn(args));
        const { annotations, inputSchema, name, outputSchema } = tool;
        return jsonResult({ annotations, description: descriptionOf(tool), inputSchema, name, outputSchema });
      }
      case "filter_tools":
        return jsonResult(await filterTools(await modelAccessFor(context, authorize).all(), args));
      case CALL_TOOL: {
        const hidden = { ...call, name: nameIn(args), arguments: argumentsIn(args) };
        // `include_media` is read here too, so that a bad value is refused before the tool has run.
        const envelopeOptions = { media: mediaModeIn(args, media), hideMeta };
        refuseMisplacedArguments(args, await modelAccessFor(context, authorize).find(hidden.name));
        // Announces the envelope in `_meta`, so that stages further in, such as `budget`, count it toward
        // their size limits.
        return next(withMetaKey(hidden, ENVELOPES_KEY, [envelopeOptions, ...announcedEnvelopes(hidden)]));
      }
      default:
        // A tool can still be called by its own name, but that must not bypass `authorize`.
        if (authorize && context.authInfo) await accessFor(context, authorize).find(call.name);
        return next(call);
    }
  }

  return {
    name: "metaTools",
    phase: "gateway",
    // Tools such as `read_result` stay listed. The note on a cut (shortened) result tells the model to call
    // one, and a model can call only listed tools.
    async listTools(_params, _next, context) {
      // The meta-tools are listed even if the server's own listing fails.
      const readers = await readerToolsFor(context, authorize).catch(() => []);
      return { tools: [...META_TOOLS, ...readers] };
    },
    callTool(call, next, context) {
      if (call.name !== CALL_TOOL) explain(context, "a meta-tool is answered here");
      return serve(call, next, context).catch((error: unknown) => {
        const result = toErrorResult(error, call);
        explain(context, "the call failed, which a model is told in a result");
        ownErrors.add(result);
        return result;
      });
    },
    // The envelope is added here and not in `callTool`, because this hook also sees the result of a task.
    result(result, context) {
      const { call } = context;
      if (call.name !== CALL_TOOL || ownErrors.has(result)) return result;
      explain(context, `${CALL_TOOL} answers in an envelope`);
      return wrapResult(result, { media: mediaModeIn(argumentsOf(call), media), hideMeta });
    },
  };
}

function argumentsOf(call: ToolCall): MetaToolArguments {
  return isRecord(call.arguments) ? call.arguments : {};
}

function jsonResult(value: object): ToolResult {
  return { content: [addedText(JSON.stringify(value, null, 2))] };
}

/**
 * Turns a refusal, or a hidden tool's JSON-RPC error, into an error result that the model can read. Any other
 * error is thrown again.
 */
function toErrorResult(error: unknown, call: ToolCall): ToolResult {
  if (error instanceof MetaToolError) return errorResult(error.message);
  if (call.name !== CALL_TOOL || !(error instanceof RpcError) || ERRORS_FOR_THE_CLIENT.includes(error.code))
    throw error;
  const { code, message, data } = error;
  return { ...errorResult(`Tool execution failed: ${message}`), _meta: { [ERROR_KEY]: { code, data } } };
}
