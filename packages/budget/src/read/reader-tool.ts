import type { Context, Store, Tool, ToolResult } from "@toolpipe/core";
import {
  isReader,
  READER_KEY,
  readerCall,
  readerCallsIn,
  type StoredResultReader,
} from "@toolpipe/core/internal";
import { renameReader } from "@toolpipe/core/kit";
import type { BudgetSettings } from "../options.js";
import { hasWorkers } from "../query/worker-module.js";
import { storeAndRemember } from "./entries.js";

/**
 * Returns the definition of `read_result`, under this name. The definition goes to the model with every
 * request, so it has to stay short.
 *
 * It offers `jq` only where worker threads can run that. Set `forwardsCalls` (default `false`) if the tool
 * forwards calls to servers, whose own notes may offer `jq`.
 */
export function readerTool(name: string, { forwardsCalls = false } = {}): Tool {
  const hasJq = hasWorkers || forwardsCalls;
  return {
    name,
    description:
      "Answers questions on the whole of a cut tool result. Its note has its id and a map. " +
      `Give one of ${hasJq ? "jq, " : ""}grep, search, lines, page, diff or map; with none it reads on from offset. Ask for only what you need.`,
    inputSchema: {
      type: "object",
      properties: {
        id: { type: "string" },
        ...(hasJq && {
          jq: {
            type: "string",
            description: "A jq program, to look up, count, filter or group. The map says what . is.",
          },
          also: {
            type: "array",
            items: { type: "string" },
            description: "With jq: other results' ids. $results has the . of id, then of each.",
          },
        }),
        grep: {
          type: "string",
          description:
            "A JavaScript regular expression; (?i) first for any case. Gives the matching lines, numbered, and their total.",
        },
        context: { type: "integer", description: "With grep: lines to show round each match." },
        search: {
          type: "string",
          description: "Plain text to find, in any case. Gives each match in its line or record.",
        },
        lines: { type: "string", description: 'A range, as "120-180", or "-50" for the last fifty.' },
        page: {
          type: "integer",
          description: `A document's page or sheet, or an image's tile, from 1. May go with ${hasJq ? "jq or " : ""}grep.`,
        },
        diff: { type: "string", description: "An earlier result's id. Gives what has changed since." },
        map: { type: "boolean", description: "Gives the whole map." },
        offset: { type: "integer", description: "Where to read on or search from, in characters." },
      },
      required: ["id"],
    },
    annotations: { readOnlyHint: true },
    _meta: { [READER_KEY]: true },
  };
}

const MAX_PREFIXES = 4;

/**
 * Corrects the tool name in a result's note if no tool of that name is listed. A gateway that knows nothing
 * of notes may have prefixed its tools' names, so the prefixes of the called tool are tried.
 */
export async function withListedReader(result: ToolResult, context: Context): Promise<ToolResult> {
  const tool = readerCallsIn(result)?.tool;
  const called = context.call.name;
  if (tool === undefined || tool === called || (await context.tool(tool))) return result;
  for (const { index, 0: separator } of [...called.matchAll(/[_.:/-]+/g)].slice(0, MAX_PREFIXES)) {
    const listed = await context.tool(called.slice(0, index) + separator + tool);
    if (listed && isReader(listed)) return renameReader(result, () => listed.name);
  }
  return result;
}

/**
 * Describes `read_result` to other middleware, so that they can store entries and write calls that read them.
 */
export function readerFor(
  store: Store,
  { toolName, maxBytes, maxMessageBytes }: BudgetSettings,
): StoredResultReader {
  return {
    tool: toolName,
    store,
    maxBytes: Math.min(maxBytes, maxMessageBytes),
    keep: (entry, context) => storeAndRemember(store, entry, context),
    call: (id, args) => readerCall(toolName, id, args),
  };
}
