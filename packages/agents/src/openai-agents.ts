// The entry point `@toolpipe/agents/openai-agents`, for the OpenAI Agents SDK.

import {
  ModelBehaviorError,
  type RunContext,
  type Tool,
  type ToolOutputFileContent,
  type ToolOutputImage,
  type ToolOutputText,
  tool,
} from "@openai/agents";
import type { BoundTool } from "./bound-tool.js";
import { CallError } from "./call-error.js";
import type { McpClient } from "./client.js";
import { openaiLimits } from "./limits.js";
import { type FinishedCall, serverSettings } from "./openai-server-settings.js";
import type { CompactHistoryOptions, McpClients, McpToolsOptions } from "./options.js";
import { isAddedReader, trackIfReader } from "./reading/registry.js";
import { bindTools } from "./tools.js";
import { dataUrlOf, isMedia, type ModelPart, type ModelTarget, textOfView } from "./view.js";

export { compactHistory, mediaInUserMessages } from "./messages/openai-agents.js";
export type { CompactHistoryOptions, McpToolsOptions };

/**
 * The SDK's tool outputs can't hold audio. On Chat Completions it also drops their other media, so each media
 * item is announced in the text.
 */
const TARGET: ModelTarget = {
  limits: { ...openaiLimits, mimeTypes: openaiLimits.mimeTypes.filter((type) => !type.startsWith("audio/")) },
  marksErrors: true,
  announcesMedia: true,
};

/**
 * Lists the tools of one or several MCP clients as function tools of the OpenAI Agents SDK. It lists them
 * once, so call it again if a server's tools change. Each output item has the whole result as its
 * `customData`. With the option `budget`, all clients share one `read_result` tool.
 *
 * The SDK's own server classes keep their `toolFilter`, guardrails, `toolMetaResolver`, `errorFunction` and
 * `timeout`, and their `customDataExtractor` replaces the whole result in `customData`. The agent's
 * `mcpConfig` doesn't apply, and a tool's span has no `mcp_data`.
 *
 * If such a server's URL has a query or credentials, the SDK replaces each error with one that says only
 * that the call failed, so put keys in headers.
 *
 * @example
 * const agent = new Agent({ name: "Baker", tools: await mcpTools(client) });
 */
export async function mcpTools(
  client: McpClient | McpClients,
  options: McpToolsOptions = {},
): Promise<Tool[]> {
  // The SDK also replaces hyphens in a tool's name with underscores.
  const tools = await bindTools(client, options, TARGET, { illegal: /\W/g, obeysRunSettings: true });
  return tools.map((bound) => trackIfReader(bound, toTool(bound)));
}

function toTool({ name, description, schema, isReader, origin, needsApproval, call }: BoundTool): Tool {
  // Output guardrails and `customDataExtractor` run after `execute`, and look up the whole result here.
  const calls = new WeakMap<RunContext, Map<unknown, FinishedCall>>();
  const finished = (run: RunContext, callId: string): FinishedCall | undefined => calls.get(run)?.get(callId);
  const server = origin && serverSettings(origin, finished);
  const made: Tool = tool({
    name,
    description,
    parameters: { required: [], additionalProperties: true, ...schema } as never,
    strict: false,
    isEnabled: ({ runContext, agent }) =>
      // An agent may get a `read_result` from several calls of `mcpTools`. Any of them can read every id, so
      // only the last is enabled.
      isReader
        ? (agent.tools.findLast(isAddedReader) ?? made) === made
        : (server?.allows(runContext, agent) ?? true),
    needsApproval: needsApproval && ((_run, input) => needsApproval(input)),
    inputGuardrails: server?.inputGuardrails,
    outputGuardrails: server?.outputGuardrails,
    // Not `??`, because `null` is a setting: it lets an error end the run.
    errorFunction: server?.errorFunction === undefined ? messageOf : server.errorFunction,
    async execute(input, run, { toolCall, signal } = {}) {
      const meta = run && (await server?.metaFor(run, input));
      const done: FinishedCall = { input };
      if (run) calls.set(run, (calls.get(run) ?? new Map()).set(toolCall?.callId, done));
      const { result, parts } = await call(input, toolCall?.callId, signal, { meta }).catch(
        (error: unknown) => {
          done.error = error;
          throw error;
        },
      );
      done.result = result;
      return parts.some(isMedia) ? parts.map(toOutput) : textOfView(parts);
    },
    customDataExtractor(context) {
      const { runContext, toolCall } = context;
      const done = finished(runContext, toolCall.callId);
      calls.get(runContext)?.delete(toolCall.callId);
      if (done && server?.customDataOf) return server.customDataOf(done, context);
      // The SDK refuses `undefined` in custom data.
      return JSON.parse(JSON.stringify(done?.result ?? null));
    },
  });
  return made;
}

/**
 * The text that the model gets for an error. The SDK's default would hide every error behind "Please try
 * again". Errors from the application's own code do stay hidden.
 */
function messageOf(_run: RunContext, error: unknown): string {
  const isForModel = error instanceof CallError || error instanceof ModelBehaviorError;
  return isForModel ? error.message : "An error occurred in the application while it ran the tool.";
}

function toOutput(part: ModelPart, index: number): ToolOutputText | ToolOutputImage | ToolOutputFileContent {
  // On Chat Completions the SDK joins texts with no separator, so each later text starts with a line break.
  if (part.type === "text") return { type: "text", text: (index > 0 ? "\n" : "") + part.text };
  if (part.type === "image") return { type: "image", image: dataUrlOf(part) };
  return { type: "file", file: { data: part.data, mediaType: part.mimeType, filename: part.filename } };
}
