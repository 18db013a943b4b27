// This folder gives each kind of MCP client the same interface for listing and calling tools, so that
// `mcpTools` gets whole results, timeouts and cancellation from all of them. This file has the interface and
// the shared helpers.
import type { Meta, Tool, ToolResult } from "@toolpipe/core";
import { MAX_DELAY_MS } from "@toolpipe/core/internal";
import { allPages, toolsOn } from "@toolpipe/core/kit";

export interface RequestOptions {
  signal?: AbortSignal;
  /** In milliseconds. */
  timeout?: number;
  /**
   * The request's `_meta`. Only OpenAI Agents' server classes have a setting for it, so only their adapter
   * sends it.
   */
  meta?: Meta;
  /**
   * Asks a person a server's questions, for a client that can't. Returns the answers under the keys of
   * `requests`.
   */
  askUser?(questions: ElicitationQuestions): Promise<Record<string, unknown>>;
}

/** The questions that a server asks the user during one tool call. */
export interface ElicitationQuestions {
  server: string;
  tool: string;
  arguments?: Record<string, unknown>;
  /** The parameters of each `elicitation/create` request, under the key that the server chose. */
  requests: Record<string, object>;
}

/** Lists and calls tools, in the same way for every kind of client. */
export interface McpToolsConnection {
  list(): Promise<Tool[]>;
  call(tool: Tool, args: Record<string, unknown>, options: RequestOptions): Promise<ToolResult>;
}

export type ListPage = (params?: { cursor: string }) => Promise<{ tools: Tool[]; nextCursor?: string }>;

/** The tools on all pages of a listing, each once, even if the server's cursors form a cycle. */
export async function allTools(listPage: ListPage): Promise<Tool[]> {
  const pages = await allPages(({ cursor }) => listPage(cursor === undefined ? undefined : { cursor }));
  return toolsOn(pages);
}

/**
 * Caps `timeout` at the longest delay of a timer. The SDKs pass it straight to `setTimeout`, so `Infinity`
 * would end a call at once.
 */
export function withCappedTimeout<Options extends RequestOptions | undefined>(options: Options): Options {
  return (options?.timeout ?? 0) > MAX_DELAY_MS ? { ...options, timeout: MAX_DELAY_MS } : options;
}

/**
 * Adds a timeout for a client that takes only a signal: `call` gets a signal that also aborts when the time
 * is up.
 */
export async function withTimeout<Result>(
  { signal, timeout = Infinity }: RequestOptions,
  call: (signal: AbortSignal | undefined) => Promise<Result>,
): Promise<Result> {
  if (timeout > MAX_DELAY_MS) return call(signal);
  const expiry = new AbortController();
  const timer = setTimeout(
    () => expiry.abort(new DOMException(`Request timed out after ${timeout} ms`, "TimeoutError")),
    timeout,
  );
  try {
    return await call(signal ? AbortSignal.any([signal, expiry.signal]) : expiry.signal);
  } catch (error) {
    // The client reports only that its request was aborted, so a timeout's own error is thrown instead.
    throw expiry.signal.aborted ? expiry.signal.reason : error;
  } finally {
    clearTimeout(timer);
  }
}
