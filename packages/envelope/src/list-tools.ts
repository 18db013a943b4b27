import type { Tool } from "@toolpipe/core";
import { countIn, type MetaToolArguments } from "./arguments.js";
import { descriptionOf } from "./filter-tools.js";

/**
 * Implements the meta-tool `list_tools`, which returns the name and description of each tool behind a
 * gateway. A caller that gives neither `limit` nor `offset` may not know about paging, so it gets every tool
 * and no paging fields.
 */
export function listTools(all: Tool[], args: MetaToolArguments): object {
  const limit = countIn(args, "limit", { minimum: 1, fallback: Infinity });
  const offset = countIn(args, "offset", { minimum: 0, fallback: 0 });
  const tools = all
    .slice(offset, offset + limit)
    .map((tool) => ({ name: tool.name, description: descriptionOf(tool) }));
  if ((args.limit ?? args.offset ?? undefined) === undefined) return { tools };
  return { total: all.length, truncated: offset + limit < all.length, tools };
}
