import type { Awaitable, Tool, ToolResult } from "@toolpipe/core";
import { check, checkOptions, isRecord, rules } from "@toolpipe/core/kit";
import { type MediaLimits, mediaObjection } from "@toolpipe/media-gate";
import { plainTool } from "@toolpipe/repair";
import { allTools } from "./pages.js";
import { type Part, type Target, viewOf } from "./view.js";

/** A connected `Client` of SDK v1 or v2, or one of the classes of `@toolpipe/agents/servers`. */
export interface McpClient {
  listTools(): Promise<unknown>;
  callTool(...params: never[]): Promise<unknown>;
}

export interface McpToolsOptions {
  /** Goes before each tool's name, to tell the tools of several servers apart. */
  prefix?: string;
  /** Limits on media that are to differ from the defaults, such as a provider's own. */
  limits?: MediaLimits;
  /** How long a call may take, in milliseconds. The SDK's minute by default. */
  timeout?: number;
  /** Gets each whole result, with what the model isn't shown. `name` is the server's name for the tool. */
  onResult?(
    result: ToolResult,
    call: { id?: string; name: string; arguments: Record<string, unknown> },
  ): Awaitable<unknown>;
}

/** One of a server's tools, as every framework needs it. */
export interface BoundTool {
  name: string;
  description: string;
  schema: Tool["inputSchema"];
  call(
    args: unknown,
    id: string | undefined,
    signal: AbortSignal | undefined,
  ): Promise<{ result: ToolResult; parts: Part[] }>;
}

type Request = { signal?: AbortSignal; timeout?: number };
type Call = (...params: unknown[]) => Promise<ToolResult>;

/** OpenAI's limit, and the smallest. */
const MAX_NAME_LENGTH = 64;

/** A framework doesn't say which provider it will hand the tools to. */
const NEEDS = { flatRoot: true, inlineRefs: true, items: true, argumentNames: true };

/** Lists a client's tools, with schemas and names that model APIs take. `illegal` matches what a name can't have. */
export async function bindTools(
  client: McpClient,
  options: McpToolsOptions,
  target: Target,
  illegal = /[^\w-]/g,
): Promise<BoundTool[]> {
  check("mcpTools", "the first argument", client, {
    takes: "a connected MCP client",
    test: (value) =>
      isRecord(value) && typeof value.listTools === "function" && typeof value.callTool === "function",
  });
  const {
    prefix = "",
    limits,
    timeout,
    onResult,
  } = checkOptions("mcpTools", options, {
    prefix: { takes: "a string", test: (value) => typeof value === "string" },
    limits: { takes: "an object of limits", test: (value) => isRecord(value) && !!mediaObjection(value) },
    timeout: rules.limit,
    onResult: rules.function,
  });
  const tools = await listOf(client);
  const names = uniqueNames(
    tools.map(({ name }) => prefix + name),
    illegal,
  );

  const plain = tools.map((tool) => plainTool(tool, NEEDS));
  return plain.map(({ tool: { name, title, description, inputSchema }, restore }, index) => ({
    name: names[index] as string,
    description: description ?? title ?? "",
    // Some providers refuse an object schema with no `properties`.
    schema: { properties: {}, ...inputSchema, type: "object" },
    async call(input, id, signal) {
      const args = isRecord(input) ? restore(input) : {};
      const result = await callOf(client, name, args, { signal, timeout });
      try {
        await onResult?.(result, { id, name, arguments: args });
      } catch (error) {
        // The tool has run. A failure here would tell the model to run it again.
        console.error("toolpipe: error in onResult:", error);
      }
      return { result, parts: viewOf(result, target, limits) };
    },
  }));
}

const isServerClass = (client: McpClient): boolean => "useStructuredContent" in client;

function listOf(client: McpClient): Promise<Tool[]> {
  const list = client.listTools.bind(client) as (params?: object) => Promise<never>;
  return isServerClass(client) ? list() : allTools(list);
}

function callOf(client: McpClient, name: string, args: object, request: Request): Promise<ToolResult> {
  const call = client.callTool.bind(client) as Call;
  if (isServerClass(client)) return call(name, args, request);
  // v1 takes a schema before the options.
  const isV2 = "getNegotiatedProtocolVersion" in client;
  return call({ name, arguments: args }, ...(isV2 ? [request] : [undefined, request]));
}

/**
 * A name that is legal stays as it is. One that had to change gets a number if it would be another's. The numbers don't
 * depend on the order of the listing, which replicas of a server may not share.
 */
function uniqueNames(names: string[], illegal: RegExp): string[] {
  const legal = (name: string): string => name.replace(illegal, "_").slice(0, MAX_NAME_LENGTH);
  const taken = new Set(names.filter((name) => legal(name) === name));
  const given = new Map<string, string>();
  const toChange = names.filter((name) => !taken.has(name));
  for (const name of toChange.sort((a, b) => a.length - b.length || (a < b ? 1 : -1))) {
    let candidate = legal(name);
    for (let number = 2; taken.has(candidate); number++) {
      candidate = `${legal(name).slice(0, MAX_NAME_LENGTH - 1 - String(number).length)}_${number}`;
    }
    taken.add(candidate);
    given.set(name, candidate);
  }
  return names.map((name) => given.get(name) ?? name);
}
