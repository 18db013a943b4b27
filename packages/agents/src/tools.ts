// The part of `mcpTools` that all frameworks share. It lists the clients' tools, gives them names and schemas
// that any provider accepts, and binds each to a function that calls it and builds the model's view of the
// result.

import type { Tool, ToolCall, ToolResult } from "@toolpipe/core";
import { isForAppAlone, isReader, READ_RESULT, requiresTask } from "@toolpipe/core/internal";
import { isRecord, renameReader } from "@toolpipe/core/kit";
import { plainTool } from "@toolpipe/repair";
import type { BoundTool } from "./bound-tool.js";
import { CallError, describeError } from "./call-error.js";
import { connectionTo, type McpClient } from "./client.js";
import type { RequestOptions } from "./clients/connection.js";
import { isOpenAiServer, runSettingsOf } from "./clients/openai-server.js";
import { commonListingNeeds } from "./limits.js";
import { uniqueNames } from "./names.js";
import { type McpClients, type McpToolsOptions, readClients, readToolOptions } from "./options.js";
import type { BudgetedViewer } from "./reading/reader.js";
import type { ServerReaderCall } from "./reading/registry.js";
import { type ModelPart, type ModelTarget, textOfView, viewOf } from "./view.js";

interface FrameworkToolRules {
  /** Matches the characters that a tool's name can't have. */
  illegal?: RegExp;
  /**
   * Whether the framework applies the settings of OpenAI Agents' servers that need a run of that SDK, such as
   * guardrails. If it doesn't, a server with such settings is refused.
   */
  obeysRunSettings?: boolean;
}

/**
 * Lists the tools that a model can use, which excludes those that only a widget (an MCP Apps UI) may call,
 * and those that require a task. With the option `budget`, `read_result` comes last.
 */
export async function bindTools(
  clients: McpClient | McpClients,
  options: McpToolsOptions,
  target: ModelTarget,
  { illegal = /[^\w-]/g, obeysRunSettings }: FrameworkToolRules = {},
): Promise<BoundTool[]> {
  const { prefix, limits, timeout, budget, needsApproval, onResult } = readToolOptions(options);
  const given = readClients(clients, prefix);
  const viewer =
    budget && (await (await import("./reading/reader.js")).budgetedViewer(budget, target, limits));

  async function view(result: ToolResult, from: Parameters<BudgetedViewer["view"]>[1]): Promise<ModelPart[]> {
    return (await viewer?.view(result, from)) ?? viewOf(result, { ...target, call: from.call }, limits);
  }

  /** Throws a `CallError` whose message is for the model, and within the budget. */
  async function fail(error: unknown, tool: Tool, call: ToolCall, signal?: AbortSignal): Promise<never> {
    // The framework has to recognise an aborted run, so that error is rethrown as it is. After its own
    // timeout, though, the framework may continue the run and show the model the error.
    if (signal?.aborted && signal.reason?.name !== "TimeoutError") throw error;
    const text = describeError(signal?.aborted ? signal.reason : error, tool);
    throw new CallError(textOfView(await view({ content: [{ type: "text", text }] }, { call })), error);
  }

  const servers = await Promise.all(
    given.map(async ({ client, prefix }) => {
      const runSettings = isOpenAiServer(client) ? runSettingsOf(client) : [];
      if (runSettings.length > 0 && !obeysRunSettings)
        throw new TypeError(
          `mcpTools: only a run of OpenAI Agents can apply this server's ${runSettings.join(" and ")}. Use mcpTools of "@toolpipe/agents/openai-agents", or another client.`,
        );
      const connection = connectionTo(client);
      async function run(
        tool: Tool,
        args: Record<string, unknown>,
        id?: string,
        signal?: AbortSignal,
        request?: RequestOptions,
      ): Promise<ToolResult> {
        signal?.throwIfAborted();
        const call = { name: tool.name, arguments: args };
        const result = await connection
          .call(tool, args, { ...request, signal, timeout: timeout ?? request?.timeout })
          .catch((error: unknown) => fail(error, tool, call, signal));
        try {
          await onResult?.(result, { id, ...call });
        } catch (error) {
          // The tool has run. Failing the call here would make the model run it again.
          console.error("toolpipe: error in onResult:", error);
        }
        return result;
      }
      const usable = (await connection.list()).filter((tool) => !isForAppAlone(tool) && !requiresTask(tool));
      // With the option `budget`, the model gets one `read_result`, which forwards a server's own ids to that
      // server's `read_result`. Forwarding would bypass the server's guardrails, so a server with such
      // settings keeps its own as a separate tool.
      const ownReader =
        viewer && runSettings.length === 0
          ? usable.find((tool) => tool.name === READ_RESULT && isReader(tool))
          : undefined;
      const serverReader: ServerReaderCall | undefined =
        ownReader && ((...request) => run(ownReader, ...request));
      return {
        client,
        prefix,
        run,
        serverReader,
        tools: usable.filter((tool) => tool !== ownReader),
        namesForModel: new Map<string, string>(),
      };
    }),
  );

  const listed = servers.flatMap((server) => server.tools.map((tool) => ({ server, tool })));
  const wanted = listed.map(({ server, tool }) => server.prefix + tool.name);
  // `read_result` goes first so that it keeps its name, and a server's tool of that name is numbered.
  const names = viewer
    ? uniqueNames([READ_RESULT, ...wanted], illegal).slice(1)
    : uniqueNames(wanted, illegal);

  const bound = listed.map(({ server, tool }, index): BoundTool => {
    const { tool: plain, restore } = plainTool(tool, commonListingNeeds);
    server.namesForModel.set(tool.name, names[index] as string);
    const argumentsOf = (input: unknown): Record<string, unknown> => (isRecord(input) ? restore(input) : {});
    return {
      name: names[index] as string,
      description: plain.description ?? plain.title ?? "",
      // Some providers refuse an object schema with no `properties`.
      schema: { properties: {}, ...plain.inputSchema, type: "object" },
      origin: { client: server.client, tool, argumentsOf },
      needsApproval: needsApproval
        ? async (input) => needsApproval === true || !!(await needsApproval(tool, argumentsOf(input)))
        : undefined,
      async call(input, id, signal, request) {
        const call = { name: tool.name, arguments: argumentsOf(input) };
        const result = await server.run(tool, call.arguments, id, signal, request);
        // A server's note may name its own `read_result`, which the model may know under a prefixed or
        // numbered name.
        const renamed = renameReader(result, (reader) => server.namesForModel.get(reader) ?? reader);
        return { result, parts: await view(renamed, { call, signal, serverReader: server.serverReader }) };
      },
    };
  });
  return viewer
    ? [...bound, viewer.reader(servers.flatMap(({ serverReader }) => serverReader ?? []))]
    : bound;
}
