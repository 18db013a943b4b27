// Shared code for `read_result`, the "reader" tool that toolpipe adds to a server's tools. Two middleware
// handle its calls: `budget` for stored results, and `keepAlive` for calls that are still running.

import { READER_KEY } from "../contract/marks.js";
import type { ListToolsParams, ListToolsResult, Tool, ToolCall } from "../contract/mcp.js";
import type { RequestContext } from "../contract/middleware.js";
import { CALL_TOOL } from "../envelope/format.js";
import { isRecord } from "../json/values.js";
import { isReader } from "../notes/reader-calls.js";
import { MAY_HAVE_RUN } from "../protocol/causes.js";

export const READ_RESULT = "read_result";

/**
 * Formats a call of the tool as the notes in results show it to a model, such as `read_result {"id":"…"}`.
 */
export function readerCall(tool: string, id: string, args: object): string {
  return `${tool} ${JSON.stringify({ id, ...args })}`;
}

/**
 * Whether a call is for this tool, directly or through a gateway's `call_tool`, which a model may have been
 * told to use for every tool.
 */
export function isCallOf(tool: string, call: ToolCall): boolean {
  return (call.name === CALL_TOOL ? call.arguments?.name : call.name) === tool;
}

/**
 * The prefix of the id of a call that is still running. By it, even a process that doesn't know the id can
 * tell what kind of id it is.
 */
export const RUNNING_PREFIX = "running-";

export const OUTCOME_NOT_KNOWN = `The outcome of that call is not known: this server has been restarted since, or the id is an old one or another server's. ${MAY_HAVE_RUN}`;

/**
 * The definition that is listed if the pipeline stores no results, so that the tool only waits for running
 * calls.
 */
export const WAIT_ONLY_READ_RESULT: Tool = {
  name: READ_RESULT,
  description: "Waits for the result of a tool call that is still running. The note of that call has its id.",
  inputSchema: { type: "object", properties: { id: { type: "string" } }, required: ["id"] },
  annotations: { readOnlyHint: true },
  _meta: { [READER_KEY]: true },
};

/**
 * Whether a tool is the wait-only `read_result`. The one that also reads stored results takes an `offset`.
 */
function onlyWaits(tool: Tool): boolean {
  const properties = tool.inputSchema?.properties;
  return isReader(tool) && isRecord(properties) && !properties.offset;
}

/**
 * Adds the tool to the last page of a listing. If an inner stage or the server already lists a tool of that
 * name, that one is kept, unless it can only wait and the new one can also read.
 */
export async function withReaderTool(
  page: ListToolsResult,
  reader: Tool,
  { cursor }: ListToolsParams,
  context: RequestContext,
): Promise<ListToolsResult> {
  if (page.nextCursor || !Array.isArray(page.tools)) return page;
  const all = cursor === undefined ? page.tools : await context.listTools();
  const listed = all.find((tool) => tool?.name === reader.name);
  if (listed && (!onlyWaits(listed) || onlyWaits(reader))) return page;
  return { ...page, tools: [...page.tools.filter((tool) => tool?.name !== reader.name), reader] };
}
