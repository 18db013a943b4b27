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
  type Once,
  onceAcrossPauses,
  pausesGraph,
} from "./langchain-interrupts.js";
import { commonLimits } from "./limits.js";
import type { CompactHistoryOptions, McpClients, McpToolsOptions } from "./options.js";
import { madeOf } from "./reading/registry.js";
import { bindTools } from "./tools.js";
import { isMedia, type Part, type Target, textOfView } from "./view.js";

export { compactHistory, mediaInUserMessages } from "./messages/langchain.js";
export type { CompactHistoryOptions, McpToolsOptions };

/** The provider isn't known here. `@langchain/anthropic` passes on neither a message's status nor its audio. */
const TARGET: Target = {
  limits: { ...commonLimits, mimeTypes: [...commonLimits.mimeTypes, "audio/wav", "audio/mpeg"] },
  marksErrors: true,
  hasTextErrors: true,
  announcesMedia: true,
};

/**
 * A client's tools as LangChain tools. Each `ToolMessage` has the whole result as its `artifact`.
 * Several clients share one `read_result`.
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
    const tool = made.get(bound) ?? madeOf(bound, toTool(bound, bound.needsApproval && langGraph));
    made.set(bound, tool);
    return tool;
  });
}

/** Several lists may share their `read_result`. Once it has a middleware, an agent refuses two tools of one name. */
const made = new WeakMap<BoundTool, DynamicStructuredTool>();

/**
 * LangChain checks arguments against a tool's schema, with a validator that throws on patterns which servers take, and
 * before `repair()` could mend them. The server checks them anyway, so here the schema is only for the model.
 */
class UncheckedTool extends DynamicStructuredTool {
  override call: DynamicStructuredTool["call"] = (...params) =>
    super.call.apply(Object.create(this, { schema: { value: { type: "object" } } }), params) as never;
}

const ONCE = Symbol("once");
type CallConfig = ToolRunnableConfig & { [ONCE]?: Once<Answer> };

/** `langGraph` is given for a tool that may need approval. */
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
      const call = (): Promise<Answer> => answer(bound, input, config);
      const { content, artifact, isError } = await (config[ONCE]?.(call) ?? call());
      if (!isError || !id) return [content, artifact];
      return [
        new ToolMessage({ status: "error", content, artifact, name, metadata, tool_call_id: id }),
        artifact,
      ];
    },
  });
  if (!langGraph) return tool;
  // LangChain awaits callbacks between `call` and `func`, so the calls of a node reach `func` in any order.
  const { call } = tool;
  tool.call = (input, config: CallConfig = {}, tags) => {
    const id = config.toolCall?.id;
    if (!id || !canPause(config)) return call(input, config, tags);
    return onceAcrossPauses(langGraph, id, (once?: Once<Answer>) =>
      call(input, { ...config, [ONCE]: once }, tags),
    ) as never;
  };
  return tool;
}

interface Answer {
  content: string | ContentBlock.Standard[];
  artifact?: ToolResult;
  isError?: boolean;
}

/** A graph that has a checkpointer is run with the id of a thread. */
const canPause = ({ configurable }: ToolRunnableConfig): boolean => configurable?.thread_id !== undefined;

async function answer(bound: BoundTool, input: unknown, config: ToolRunnableConfig): Promise<Answer> {
  const id = config.toolCall?.id;
  const refusal = (await bound.needsApproval?.(input)) && (await askApproval(bound.name, input, id));
  if (refusal) return { content: refusal, isError: true };
  // LangChain hands on a call's `timeout` here. Without it the client would give up after its own minute.
  const timeout = config.metadata?.timeoutMs as number | undefined;
  const { result, parts } = await bound
    .call(input, id, config.signal, { timeout, ...(canPause(config) && { ask: askQuestions }) })
    .catch((error: Error) => {
      throw pausesGraph(error?.cause) ? error.cause : error;
    });
  const content = parts.some(isMedia) ? parts.map(toBlock) : textOfView(parts);
  return { content, artifact: result, isError: result.isError };
}

function toBlock(part: Part): ContentBlock.Standard {
  if (part.type === "text") return part;
  const { type, data, mimeType, filename } = part;
  return { type, data, mimeType, ...(type === "file" && { metadata: { filename } }) };
}
