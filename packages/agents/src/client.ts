// Listing and calling, alike for each kind of client.
import type { Tool, ToolResult } from "@toolpipe/core";
import { MAX_DELAY_MS } from "@toolpipe/core/internal";
import { allPages, isRecord, toolsOn } from "@toolpipe/core/kit";

/** A connected `Client` of SDK v1 or v2, or one of the classes of `@toolpipe/agents/servers`. */
export interface McpClient {
  listTools(): Promise<unknown>;
  callTool(...params: never[]): Promise<unknown>;
}

export function isClient(value: unknown): value is McpClient {
  return isRecord(value) && typeof value.listTools === "function" && typeof value.callTool === "function";
}

type ListPage = (params?: { cursor: string }) => Promise<{ tools: Tool[]; nextCursor?: string }>;
type Request = { signal?: AbortSignal; timeout?: number };
type Call = (...params: unknown[]) => Promise<ToolResult>;

/** The tools on all pages of a listing, each once, also where the pages go round in a circle. */
export async function allTools(listPage: ListPage): Promise<Tool[]> {
  const pages = await allPages(({ cursor }) => listPage(cursor === undefined ? undefined : { cursor }));
  return toolsOn(pages);
}

/** The SDKs hand `timeout` to a timer as it is, and so would end a call with `Infinity` at once. */
export function withinTimer<Options extends Request | undefined>(options: Options): Options {
  return (options?.timeout ?? 0) > MAX_DELAY_MS ? { ...options, timeout: MAX_DELAY_MS } : options;
}

const isServerClass = (client: McpClient): boolean => "useStructuredContent" in client;

export function listOf(client: McpClient): Promise<Tool[]> {
  const list = client.listTools.bind(client) as (params?: object) => Promise<never>;
  return isServerClass(client) ? list() : allTools(list);
}

export function callOf(client: McpClient, name: string, args: object, options: Request): Promise<ToolResult> {
  const call = client.callTool.bind(client) as Call;
  const request = withinTimer(options);
  if (isServerClass(client)) return call(name, args, request);
  // v1 takes a schema before the options.
  const isV2 = "getNegotiatedProtocolVersion" in client;
  return call({ name, arguments: args }, ...(isV2 ? [request] : [undefined, request]));
}
