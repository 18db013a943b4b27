// The OpenAI Agents SDK applies an MCP server's settings (tool filter, guardrails and so on) only to the
// tools that it makes itself. This file applies them to the tools from `mcpTools`, so that switching loses no
// protection.
import type {
  Agent,
  FunctionTool,
  MCPServer,
  RunContext,
  ToolInputGuardrailDefinition,
  ToolOutputGuardrailDefinition,
} from "@openai/agents";
import type { Meta, ToolResult } from "@toolpipe/core";
import { parseJson } from "@toolpipe/core/internal";
import { isRecord, jsonEqual } from "@toolpipe/core/kit";
import type { McpToolOrigin } from "./bound-tool.js";
import { CallError, describeError } from "./call-error.js";
import { isOpenAiServer, passesNameFilter } from "./clients/openai-server.js";

/** The model's arguments and the outcome of one call, kept for the hooks that run after it. */
export interface FinishedCall {
  input: unknown;
  result?: ToolResult;
  /** What the call threw, if it has no result. */
  error?: unknown;
}

type Extractor = NonNullable<FunctionTool["customDataExtractor"]>;
type ListedTool = Awaited<ReturnType<MCPServer["listTools"]>>[number];

export interface OpenAiServerSettings {
  allows(run: RunContext, agent: Agent): Promise<boolean> | boolean;
  inputGuardrails?: ToolInputGuardrailDefinition[];
  outputGuardrails?: ToolOutputGuardrailDefinition[];
  /** `null` lets an error end the run, as in the SDK. */
  errorFunction?: ((run: RunContext, error: unknown) => Promise<string> | string) | null;
  metaFor(run: RunContext, input: unknown): Promise<Meta | undefined>;
  customDataOf?(call: FinishedCall, context: Parameters<Extractor>[0]): ReturnType<Extractor>;
}

/**
 * Adapts a server's settings for one tool, or returns `undefined` if the client isn't one of the SDK's server
 * classes. Each callback gets the arguments that the SDK would have given it. `finished` looks up a call's
 * outcome.
 */
export function serverSettings(
  { client, tool, argumentsOf }: McpToolOrigin,
  finished: (run: RunContext, callId: string) => FinishedCall | undefined,
): OpenAiServerSettings | undefined {
  if (!isOpenAiServer(client)) return undefined;
  const server: MCPServer = client;
  const { errorFunction, customDataExtractor } = server;
  const names = { serverName: server.name, toolName: tool.name };

  /**
   * Restores the server's names for the arguments. A guardrail expects those, not the aliases given to the
   * model.
   */
  function withServerArgumentNames<Data extends { toolCall: { arguments: string } }>(data: Data): Data {
    const input = parseJson(data.toolCall.arguments);
    if (!isRecord(input) || jsonEqual(input, argumentsOf(input))) return data;
    return { ...data, toolCall: { ...data.toolCall, arguments: JSON.stringify(argumentsOf(input)) } };
  }

  return {
    allows: (runContext, agent) =>
      typeof server.toolFilter === "function"
        ? server.toolFilter(
            { runContext, agent, serverName: server.name },
            structuredClone(tool) as ListedTool,
          )
        : passesNameFilter(server, tool),
    inputGuardrails: server.toolInputGuardrails?.map((guardrail) => ({
      ...guardrail,
      run: (data) => guardrail.run(withServerArgumentNames(data)),
    })),
    outputGuardrails: server.toolOutputGuardrails?.map((guardrail) => ({
      ...guardrail,
      async run(data) {
        const { result, error } = finished(data.context, data.toolCall.callId) ?? {};
        // If the output is the message of toolpipe's own error, the option `budget` may have cut it, so the
        // guardrail is given the whole text.
        const isOwnText = error instanceof CallError && data.output === error.message;
        const [usual, ...dropped] = result
          ? guardrailOutputs(result, server)
          : [isOwnText ? describeError(error.cause, tool) : data.output];
        // If the result has structured content, the guardrail runs a second time, on what the SDK would have
        // dropped.
        const verdict = await guardrail.run({ ...withServerArgumentNames(data), output: usual });
        const isAllowed = (verdict.behavior?.type ?? "allow") === "allow";
        return isAllowed && dropped.length > 0
          ? guardrail.run({ ...withServerArgumentNames(data), output: dropped[0] })
          : verdict;
      },
    })),
    errorFunction:
      errorFunction &&
      ((context, error) =>
        errorFunction({ context, error: error instanceof CallError ? error.cause : error })),
    async metaFor(runContext, input) {
      const meta = await server.toolMetaResolver?.({ runContext, ...names, arguments: argumentsOf(input) });
      if (!isRecord(meta ?? {})) throw new TypeError("toolMetaResolver must return an object or null");
      return meta ?? undefined;
    },
    customDataOf:
      customDataExtractor &&
      (({ input, result }, { runContext, toolCall }) =>
        result &&
        customDataExtractor({
          runContext,
          ...names,
          toolDisplayName: toolCall.name,
          arguments: argumentsOf(input),
          resultMeta: result._meta,
          structuredContent: result.structuredContent as Record<string, unknown> | undefined,
          isError: result.isError,
          toolOutput: guardrailOutputs(result, server)[0],
        })),
  };
}

/**
 * The outputs that a guardrail has to check. The first is what the SDK would have made of the result. The
 * second, for a result with structured content, is whichever of the blocks and the structured content the SDK
 * would have dropped. Neither is cut, since the model can get the rest with `read_result`.
 */
function guardrailOutputs({ content, structuredContent, isError }: ToolResult, server: MCPServer): unknown[] {
  const blocks = content.length === 1 ? content[0] : content;
  if (structuredContent === undefined) return [blocks];
  const json = JSON.stringify(structuredContent);
  return server.useStructuredContent && !isError ? [json, blocks] : [blocks, { type: "text", text: json }];
}
