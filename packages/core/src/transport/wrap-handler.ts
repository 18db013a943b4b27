// Implements `pipe.wrapHandler`, which runs a pipeline around one tool's callback, inside the server SDK.

import { andThen } from "../basics/async.js";
import type { Outcome, Tool, ToolCall } from "../contract/mcp.js";
import type { Awaitable } from "../contract/middleware.js";
import type { ToolCallHandler } from "../engine/compose.js";
import { withConcealingOf } from "../engine/conceal.js";
import { type DirectOptions, DirectRunner } from "../engine/direct.js";
import { isRoundState } from "../engine/rounds.js";
import type { Stage } from "../engine/stage.js";
import { check, rules } from "../options/rules.js";
import { bodyOf } from "../protocol/blocks.js";
import { type CallInSdk, callsInSdk, callsInSdkOf, watchCallsInSdk } from "./calls-in-sdk.js";
import { describeCaller } from "./extra.js";
import { channelOf, isSdkContext, type SdkContext, withRequest, withSharedProgress } from "./sdk-context.js";

export type ToolCallback = (...params: unknown[]) => Awaitable<Outcome>;

/**
 * Wraps a callback that the SDKs call as `(args, context)`, or as `(context)` if the tool has no input.
 * `given` has the stages as the user listed them, and `direct` runs them.
 */
export function wrapHandler(
  given: readonly Stage[],
  direct: DirectRunner,
  callback: ToolCallback,
  tool: Partial<Tool> = {},
): ToolCallback {
  check("wrapHandler", "the first argument", callback, rules.function);
  const definition: Tool = { name: "", inputSchema: { type: "object" }, ...tool };
  const stores = given.some(({ middleware }) => middleware.stores);
  if (stores) watchCallsInSdk();

  /**
   * Runs the call on a server that also has attached pipelines. Their redacting stages are added, so that no
   * secret is stored here before they see it. They need the tool's name and schema, which are taken from the
   * call that is running.
   */
  async function runInsideAttached(
    attachedCalls: CallInSdk[],
    call: ToolCall,
    handler: ToolCallHandler,
    options: DirectOptions,
  ): Promise<Outcome> {
    const stages = withConcealingOf(
      [...new Set(attachedCalls.flatMap(({ concealing }) => concealing))],
      given,
    );
    const last = attachedCalls.at(-1) as CallInSdk;
    // If the name is ambiguous it stays empty, and then a redacting stage under `when` always applies.
    const name =
      call.name || (attachedCalls.every((each) => each.call.name === last.call.name) ? last.call.name : "");
    const listed = name === last.call.name ? await last.tool() : undefined;
    const tools = [{ ...definition, ...listed, ...tool, name }];
    return new DirectRunner(stages).run({ ...call, name }, handler, { ...options, tools });
  }

  return (...params) => {
    const hasArguments = params.length > 1 || !isSdkContext(params[0]);
    const context = params[hasArguments ? 1 : 0] as SdkContext | undefined;
    const { signal, _meta } = context?.mcpReq ?? context ?? {};
    const call: ToolCall = { name: definition.name };
    if (hasArguments) call.arguments = params[0] as ToolCall["arguments"];
    if (_meta) call._meta = _meta;
    const requestState = context?.mcpReq?.requestState?.();
    // From 2026-07-28, the client repeats a call to answer a stage's question (see `engine/rounds.ts`).
    const isRound = isRoundState(requestState);
    if (isRound) Object.assign(call, { requestState, inputResponses: context?.mcpReq?.inputResponses });

    const channel = direct.stages.length > 0 ? channelOf(context) : undefined;
    const handler: ToolCallHandler = (inner, attempt) => {
      let innerContext = inner._meta === _meta ? context : withRequest(context, { _meta: inner._meta });
      if (attempt) innerContext = withRequest(innerContext, { signal: attempt.signal });
      if (channel?.progressToken !== undefined) innerContext = withSharedProgress(innerContext, channel);
      if (isRound) {
        const { inputResponses } = inner;
        innerContext = withRequest(innerContext, { inputResponses, requestState: () => inner.requestState });
      }
      const answer = hasArguments ? callback(inner.arguments, innerContext) : callback(innerContext);
      return direct.stages.length > 0 ? andThen(answer, asResult) : answer;
    };
    const options: DirectOptions = {
      ...describeCaller(context?.mcpReq?.envelope, context?.http?.req ?? context?.requestInfo),
      side: "server",
      authInfo: context?.http?.authInfo ?? context?.authInfo,
      sessionId: context?.sessionId,
      requestId: context?.mcpReq?.id ?? context?.requestId,
      signal,
      tools: [definition],
      isUnderWrapHandler: true,
      channel,
    };
    if (!stores) return direct.run(call, handler, options);
    // No channel means a framework's own context, which has no request id to look the call up by.
    const attachedCalls = options.channel
      ? callsInSdk(options.sessionId, options.requestId)
      : callsInSdkOf(call.name);
    return attachedCalls.length > 0
      ? runInsideAttached(attachedCalls, call, handler, options)
      : direct.run(call, handler, options);
  };
}

/**
 * Converts a string or a single block, which frameworks let a tool return, into a result. The stages would
 * otherwise treat it as malformed, and skip it.
 */
function asResult(answer: Outcome | string): Outcome {
  if (typeof answer === "string") return { content: [{ type: "text", text: answer }] };
  const isOneBlock = bodyOf(answer) !== undefined && answer.content === undefined;
  return isOneBlock ? ({ content: [answer] } as unknown as Outcome) : answer;
}
