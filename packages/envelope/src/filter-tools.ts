import type { Tool } from "@toolpipe/core";
import { globMatcher } from "@toolpipe/core/kit";
import MiniSearch from "minisearch";
import { type Arguments, countIn, optionalIn, Refusal, refuseOthers } from "./arguments.js";
import { DEFAULT_LIMIT, FILTER_ARGUMENTS } from "./definitions.js";

const SUMMARY_LENGTH = 120;

/** The answer of `filter_tools`. */
export function filterTools(tools: Tool[], args: Arguments): object {
  refuseOthers(args, Object.keys(FILTER_ARGUMENTS));
  const pattern = optionalIn<string>(args, "pattern", "");
  const description = optionalIn<string>(args, "description_filter", "");
  const query = optionalIn<string>(args, "query", "");
  const caseSensitive = optionalIn<boolean>(args, "case_sensitive", false);
  const includeSchema = optionalIn<boolean>(args, "include_schema", false);
  const limit = countIn(args, "limit", 1, DEFAULT_LIMIT);
  const offset = countIn(args, "offset", 0, 0);

  const fold = (text: string): string => (caseSensitive ? text : text.toLowerCase());
  const nameMatches = matcher(fold(pattern) || "*", pattern);
  const matching = tools.filter(
    (tool) => nameMatches(fold(tool.name)) && fold(descriptionOf(tool)).includes(fold(description)),
  );
  const ordered = query ? rank(matching, query) : matching.map((tool) => ({ tool, score: undefined }));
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

function summaryOf(tool: Tool): string {
  const line = [...(descriptionOf(tool).split("\n", 1)[0] ?? "").trim()];
  return line.length > SUMMARY_LENGTH ? `${line.slice(0, SUMMARY_LENGTH).join("").trim()}...` : line.join("");
}

function matcher(glob: string, asGiven: string): (name: string) => boolean {
  try {
    return globMatcher(glob);
  } catch {
    throw new Refusal(`Invalid pattern ${JSON.stringify(asGiven)}: syntax error in pattern`);
  }
}

/** The tools that share a word with the query, best first by BM25. */
function rank(tools: Tool[], query: string): { tool: Tool; score: number }[] {
  const index = new MiniSearch({ fields: ["text"], tokenize });
  index.addAll(tools.map((tool, id) => ({ id, text: `${tool.name} ${descriptionOf(tool)}` })));
  return index
    .search(query)
    .map(({ id, score }) => ({ tool: tools[id] as Tool, score: Number(score.toFixed(4)) }));
}

/** A camelCase word counts whole and by its parts, so that "github" finds `GitHub` and "issue" finds `createIssue`. */
function tokenize(text: string): string[] {
  return text.split(/[^\p{L}\p{N}]+/u).flatMap((word) => {
    const parts = word.split(/(?<=\p{Ll})(?=\p{Lu})/u);
    return parts.length > 1 ? [word, ...parts] : parts;
  });
}
