import type { Tool } from "@toolpipe/core";
import { globMatcher } from "@toolpipe/core/kit";
import {
  countIn,
  type MetaToolArguments,
  MetaToolError,
  optionalIn,
  refuseUnknownArguments,
} from "./arguments.js";
import { DEFAULT_LIMIT, FILTER_ARGUMENTS } from "./definitions.js";

const SUMMARY_LENGTH = 120;

/**
 * Implements the meta-tool `filter_tools`, by which a model searches the tools behind a gateway. It filters
 * by name and description, ranks by `query` if there is one, and returns one page.
 */
export async function filterTools(tools: Tool[], args: MetaToolArguments): Promise<object> {
  refuseUnknownArguments(args, Object.keys(FILTER_ARGUMENTS));
  const pattern = optionalIn<string>(args, "pattern", "");
  const description = optionalIn<string>(args, "description_filter", "");
  const query = optionalIn<string>(args, "query", "");
  const caseSensitive = optionalIn<boolean>(args, "case_sensitive", false);
  const includeSchema = optionalIn<boolean>(args, "include_schema", false);
  const limit = countIn(args, "limit", { minimum: 1, fallback: DEFAULT_LIMIT });
  const offset = countIn(args, "offset", { minimum: 0, fallback: 0 });

  const foldCase = (text: string): string => (caseSensitive ? text : text.toLowerCase());
  const nameMatches = matcher(foldCase(pattern) || "*", pattern);
  // The search libraries are imported on first use, to keep start-up fast.
  const ranked = query
    ? (await import("./search/rank.js")).rank(tools, query)
    : tools.map((tool) => ({ tool, score: undefined }));
  const ordered = ranked.filter(
    ({ tool }) =>
      nameMatches(foldCase(tool.name)) &&
      (!description || foldCase(descriptionOf(tool)).includes(foldCase(description))),
  );
  const page = ordered.slice(offset, offset + limit);

  return {
    filters: {
      pattern: pattern || undefined,
      description_filter: description || undefined,
      query: query || undefined,
      case_sensitive: caseSensitive,
      include_schema: includeSchema,
      limit,
      offset,
    },
    total_tools: tools.length,
    filtered_count: page.length,
    total: ordered.length,
    truncated: offset + limit < ordered.length,
    tools: page.map(({ tool, score }) =>
      includeSchema
        ? {
            name: tool.name,
            description: descriptionOf(tool) || undefined,
            score,
            inputSchema: tool.inputSchema,
          }
        : { name: tool.name, summary: summaryOf(tool) || undefined, score },
    ),
  };
}

export function descriptionOf({ description }: Tool): string {
  return typeof description === "string" ? description : "";
}

/**
 * The first line of the description that has any words, truncated. A Python docstring starts with an empty
 * line.
 */
function summaryOf(tool: Tool): string {
  const lines = descriptionOf(tool).split(/[\r\n]/);
  const line = [...(lines.find((each) => /[\p{L}\p{N}]/u.test(each)) ?? "").trim()];
  return line.length > SUMMARY_LENGTH ? `${line.slice(0, SUMMARY_LENGTH).join("").trim()}...` : line.join("");
}

function matcher(glob: string, asGiven: string): (name: string) => boolean {
  try {
    return globMatcher(glob);
  } catch {
    throw new MetaToolError(`Invalid pattern ${JSON.stringify(asGiven)}: syntax error in pattern`);
  }
}
