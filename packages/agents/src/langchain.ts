// The entry point `@toolpipe/agents/langchain`.

import { type ContentBlock, ToolMessage } from "@langchain/core/messages";
import { DynamicStructuredTool, type ToolRunnableConfig } from "@langchain/core/tools";
import type { ToolResult } from "@toolpipe/core";
import type { BoundTool } from "./bound-tool.js";
import type { McpClient } from "./client.js";
import {
  askApproval,
  askQuestions,
  type LangGraph,
  loadLangGraph,
  onceAcrossPauses,
  pausesGraph,
  type RunOnce,
} from "./langchain-interrupts.js";
import { commonLimits } from "./limits.js";
import type { CompactHistoryOptions, McpClients, McpToolsOptions } from "./options.js";
import { trackIfReader } from "./reading/registry.js";
import { bindTools } from "./tools.js";
import { isMedia, type ModelPart, type ModelTarget, textOfView } from "./view.js";

export { compactHistory, mediaInUserMessages } from "./messages/langchain.js";
export type { CompactHistoryOptions, McpToolsOptions };

/**
 * The provider isn't known here, and `@langchain/anthropic` passes on neither a message's status nor its
 * audio. So errors are marked in the text, and each media item is announced there.
 */
const TARGET: ModelTarget = {
  limits: { ...commonLimits, mimeTypes: [...commonLimits.mimeTypes, "audio/wav", "audio/mpeg"] },
  marksErrors: true,
  hasTextErrors: true,
  announcesMedia: true,
};

/**
 * Lists the tools of one or several MCP clients as LangChain tools. It lists them once, so call it again if a
 * server's tools change. Each `ToolMessage` has the whole result as its `artifact`. With the option `budget`,
 * pass all clients in one call, so that the model is offered one `read_result` tool.
 *
 * In a graph with a checkpointer, a question from a server of protocol version 2026-07-28 becomes an
 * interrupt that `createMCPElicitationResume` answers, unless the client has its own request handlers. The
 * options and hooks of `@langchain/mcp-adapters` don't apply: attach a pipeline to the client instead.
 *
 * With `needsApproval`, resume a `tool_approval` interrupt with `{ type: "approve" }` or
 * `{ type: "reject", message }`, under its id: an answer without an id goes to every waiting call. A
 * `ToolNode` runs again from its start after each answer. These tools still run once, but other tools in
 * that node are repeated.
 *
 * @example
 * const agent = createAgent({ model, tools: await mcpTools(client) });
 */
export async function mcpTools(
  client: McpClient | McpClients,
  options: McpToolsOptions = {},
): Promise<DynamicStructuredTool[]> {
  const tools = await bindTools(client, options, TARGET);
  const langGraph = options.needsApproval ? await loadLangGraph() : undefined;
  return tools.map((bound) => {
    const tool =
      toolCache.get(bound) ?? trackIfReader(bound, toTool(bound, bound.needsApproval && langGraph));
    toolCache.set(bound, tool);
    return tool;
  });
}

/**
 * Several calls of `mcpTools` may share their `read_result`, which then has to be the same LangChain object:
 * an agent that has any middleware refuses two different tools with one name.
 */
const toolCache = new WeakMap<BoundTool, DynamicStructuredTool>();

/**
 * A tool whose arguments LangChain doesn't validate. LangChain's validator throws on patterns that servers
 * accept, and runs before `repair()` could fix the arguments. The server validates them anyway, so the schema
 * is only shown to the model.
 */
class UncheckedTool extends DynamicStructuredTool {
  override call: DynamicStructuredTool["call"] = (...params) =>
    super.call.apply(Object.create(this, { schema: { value: { type: "object" } } }), params) as never;
}

/** The key under which `call` hands `func` the function that keeps a tool from running again on resume. */
const RUN_ONCE = Symbol("once");
type CallConfig = ToolRunnableConfig & { [RUN_ONCE]?: RunOnce<LangChainToolOutput> };

/** Makes the LangChain tool. `langGraph` is passed only for a tool that may need approval. */
function toTool(bound: BoundTool, langGraph?: LangGraph): DynamicStructuredTool {
  const { name, description, schema, origin } = bound;
  // Approval rules that were written for `@langchain/mcp-adapters` look for the annotations here.
  const metadata = origin && { annotations: origin.tool.annotations };
  const tool = new UncheckedTool({
    name,
    description,
    schema,
    metadata,
    responseFormat: "content_and_artifact",
    async func(input: unknown, _run: unknown, config: CallConfig = {}) {
      const id = config.toolCall?.id;
      const call = (): Promise<LangChainToolOutput> => runTool(bound, input, config);
      const { content, artifact, isError } = await (config[RUN_ONCE]?.(call) ?? call());
      // Only a `ToolMessage` can carry the error status, and it needs the id of a model's call.
      if (!isError || !id) return [content, artifact];
      return [
        new ToolMessage({ status: "error", content, artifact, name, metadata, tool_call_id: id }),
        artifact,
      ];
    },
  });
  if (!langGraph) return tool;
  // The task has to start in `call`, and not in `func`. LangChain awaits callbacks between the two, so a
  // node's calls reach `func` in any order.
  const { call } = tool;
  tool.call = (input, config: CallConfig = {}, tags) => {
    const id = config.toolCall?.id;
    if (!id || !canPause(config)) return call(input, config, tags);
    return onceAcrossPauses(langGraph, id, (once?: RunOnce<LangChainToolOutput>) =>
      call(input, { ...config, [RUN_ONCE]: once }, tags),
    ) as never;
  };
  return tool;
}

interface LangChainToolOutput {
  content: string | ContentBlock.Standard[];
  artifact?: ToolResult;
  isError?: boolean;
}

/**
 * Whether the graph has a checkpointer, without which it can't pause. Such a graph is run with a thread id.
 */
const canPause = ({ configurable }: ToolRunnableConfig): boolean => configurable?.thread_id !== undefined;

/**
 * Asks for approval if that is needed, calls the tool, and converts the model's view to LangChain content.
 */
async function runTool(
  bound: BoundTool,
  input: unknown,
  config: ToolRunnableConfig,
): Promise<LangChainToolOutput> {
  const id = config.toolCall?.id;
  const refusal = (await bound.needsApproval?.(input)) && (await askApproval(bound.name, input, id));
  if (refusal) return { content: refusal, isError: true };
  // LangChain passes a call's `timeout` here. Without it, the client would time out after its default of one
  // minute.
  const timeout = config.metadata?.timeoutMs as number | undefined;
  const { result, parts } = await bound
    .call(input, id, config.signal, { timeout, ...(canPause(config) && { askUser: askQuestions }) })
    .catch((error: Error) => {
      // An interrupt for a server's question arrives wrapped in a `CallError`.
      throw pausesGraph(error?.cause) ? error.cause : error;
    });
  const content = parts.some(isMedia) ? parts.map(toLangChainBlock) : textOfView(parts);
  return { content, artifact: result, isError: result.isError };
}

function toLangChainBlock(part: ModelPart): ContentBlock.Standard {
  if (part.type === "text") return part;
  const { type, data, mimeType, filename } = part;
  return { type, data, mimeType, ...(type === "file" && { metadata: { filename } }) };
}
