import { andThen } from "../basics/async.js";
import type { AuthInfo, Meta, Outcome, Tool, ToolCall } from "../contract/mcp.js";
import type { Awaitable } from "../contract/middleware.js";
import type { Handler } from "../engine/compose.js";
import type { Direct } from "../engine/direct.js";
import { check, rules } from "../options/rules.js";
import { bodyOf } from "../protocol/blocks.js";
import { describeCaller, type HttpRequest } from "./extra.js";

/** The last argument of a tool callback: `extra` in SDK v1, `ctx` in v2. */
interface SdkContext {
  signal?: AbortSignal;
  _meta?: Meta;
  authInfo?: AuthInfo;
  sessionId?: string;
  requestId?: string | number;
  requestInfo?: HttpRequest;
  mcpReq?: { id?: string | number; signal?: AbortSignal; _meta?: Meta; envelope?: Meta };
  http?: { authInfo?: AuthInfo; req?: HttpRequest };
}

export type ToolCallback = (...params: unknown[]) => Awaitable<Outcome>;

/** Wraps a callback that the SDKs call as `(args, context)`, or as `(context)` if the tool has no input. */
export function wrapHandler(direct: Direct, callback: ToolCallback, tool: Partial<Tool> = {}): ToolCallback {
  check("wrapHandler", "the first argument", callback, rules.function);
  const definition: Tool = { name: "", inputSchema: { type: "object" }, ...tool };
  const { name } = definition;

  return (...params) => {
    const hasArguments = params.length > 1 || !isSdkContext(params[0]);
    const context = params[hasArguments ? 1 : 0] as SdkContext | undefined;
    const { signal, _meta } = context?.mcpReq ?? context ?? {};
    const call: ToolCall = { name };
    if (hasArguments) call.arguments = params[0] as ToolCall["arguments"];
    if (_meta) call._meta = _meta;

    const handler: Handler = (inner, attempt) => {
      let innerContext = inner._meta === _meta ? context : withRequest(context, { _meta: inner._meta });
      if (attempt) innerContext = withRequest(innerContext, { signal: attempt.signal });
      const answer = hasArguments ? callback(inner.arguments, innerContext) : callback(innerContext);
      return direct.stages.length > 0 ? andThen(answer, asResult) : answer;
    };
    return direct.run(call, handler, {
      ...describeCaller(context?.mcpReq?.envelope, context?.http?.req ?? context?.requestInfo),
      side: "server",
      authInfo: context?.http?.authInfo ?? context?.authInfo,
      sessionId: context?.sessionId,
      requestId: context?.mcpReq?.id ?? context?.requestId,
      signal,
      tools: [definition],
      areParsed: true,
    });
  };
}

function isSdkContext(value: unknown): boolean {
  const context = value as SdkContext | undefined;
  return (context?.mcpReq ?? context)?.signal instanceof AbortSignal;
}

function withRequest(
  context: SdkContext | undefined,
  fields: Pick<SdkContext, "_meta" | "signal">,
): SdkContext {
  return context?.mcpReq
    ? { ...context, mcpReq: { ...context.mcpReq, ...fields } }
    : { ...context, ...fields };
}

/** Frameworks let a tool return a string or one block. The stages would take either for malformed, and skip it. */
function asResult(answer: Outcome | string): Outcome {
  if (typeof answer === "string") return { content: [{ type: "text", text: answer }] };
  const isOneBlock = bodyOf(answer) !== undefined && answer.content === undefined;
  return isOneBlock ? ({ content: [answer] } as unknown as Outcome) : answer;
}
