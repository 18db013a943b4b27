import type { Tool, ToolCall, ToolResult } from "@toolpipe/core";
import { isForAppAlone, isReader, READ_RESULT, requiresTask } from "@toolpipe/core/internal";
import { isRecord, renameReader } from "@toolpipe/core/kit";
import { plainTool } from "@toolpipe/repair";
import type { BoundTool } from "./bound-tool.js";
import { CallError, describeError } from "./call-error.js";
import { connectionTo, type McpClient } from "./client.js";
import type { RequestOptions } from "./clients/connection.js";
import { isOpenAiServer, runSettingsOf } from "./clients/openai-server.js";
import { commonNeeds } from "./limits.js";
import { uniqueNames } from "./names.js";
import { type McpClients, type McpToolsOptions, readClients, readToolOptions } from "./options.js";
import type { Reading } from "./reading/reader.js";
import type { AskServer } from "./reading/registry.js";
import { type Part, type Target, textOfView, viewOf } from "./view.js";

interface Framework {
  /** Matches what a tool's name can't have. */
  illegal?: RegExp;
  /** Set by the adapter that obeys those settings of OpenAI Agents' servers which need a run of that SDK. */
  obeysRunSettings?: boolean;
}

/** Lists the tools that a model can use, with schemas and names that model APIs take. */
export async function bindTools(
  clients: McpClient | McpClients,
  options: McpToolsOptions,
  target: Target,
  { illegal = /[^\w-]/g, obeysRunSettings }: Framework = {},
): Promise<BoundTool[]> {
  const { prefix, limits, timeout, budget, needsApproval, onResult } = readToolOptions(options);
  const given = readClients(clients, prefix);
  const reading = budget && (await (await import("./reading/reader.js")).readingFor(budget, target, limits));

  async function view(result: ToolResult, from: Parameters<Reading["view"]>[1]): Promise<Part[]> {
    return (await reading?.view(result, from)) ?? viewOf(result, { ...target, call: from.call }, limits);
  }

  async function fail(error: unknown, tool: Tool, call: ToolCall, signal?: AbortSignal): Promise<never> {
    // A framework has to know a run that was aborted. After its own timeout, though, it may go on and tell the model.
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
          // The tool has run. A failure here would tell the model to run it again.
          console.error("toolpipe: error in onResult:", error);
        }
        return result;
      }
      const usable = (await connection.list()).filter((tool) => !isForAppAlone(tool) && !requiresTask(tool));
      // The model gets one `read_result`, which passes on the ids that are this server's. That would go round a server's
      // guardrails, so a server with such settings keeps its reader as a tool apart.
      const ownReader =
        reading && runSettings.length === 0
          ? usable.find((tool) => tool.name === READ_RESULT && isReader(tool))
          : undefined;
      const ask: AskServer | undefined = ownReader && ((...request) => run(ownReader, ...request));
      return {
        client,
        prefix,
        run,
        ask,
        tools: usable.filter((tool) => tool !== ownReader),
        names: new Map<string, string>(),
      };
    }),
  );

  const listed = servers.flatMap((server) => server.tools.map((tool) => ({ server, tool })));
  const wanted = listed.map(({ server, tool }) => server.prefix + tool.name);
  const names = reading
    ? uniqueNames([READ_RESULT, ...wanted], illegal).slice(1)
    : uniqueNames(wanted, illegal);

  const bound = listed.map(({ server, tool }, index): BoundTool => {
    const { tool: plain, restore } = plainTool(tool, commonNeeds);
    server.names.set(tool.name, names[index] as string);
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
        const renamed = renameReader(result, (reader) => server.names.get(reader) ?? reader);
        return { result, parts: await view(renamed, { call, signal, ask: server.ask }) };
      },
    };
  });
  return reading ? [...bound, reading.reader(servers.flatMap(({ ask }) => ask ?? []))] : bound;
}
