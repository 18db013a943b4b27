import { isHeaderToken, mapSubschemas } from "@toolpipe/core/internal";
import { omit } from "@toolpipe/core/kit";
import type { Fields } from "../draft.js";
import type { Keep } from "../schema/keywords.js";
import { stepsTo } from "../schema/read.js";

const KEYWORD = "x-mcp-header";
const TYPES: unknown[] = ["string", "integer", "boolean"];

/** From 2026-07-28, a client on HTTP leaves out a tool that asks for a header which can't be sent. */
export function withoutBadHeaders(schema: Fields, keep: Keep): Fields {
  const taken = new Set<string>();
  function visit(part: Fields, pointer: string, isArgument: boolean): Fields {
    const name = part[KEYWORD];
    const isValid =
      isArgument && TYPES.includes(part.type) && isHeaderToken(name) && !taken.has(name.toLowerCase());
    if (isValid) taken.add(name.toLowerCase());
    else if (name !== undefined) keep(`${pointer}/${KEYWORD}`, name);
    return mapSubschemas(isValid ? part : omit(part, KEYWORD), (inner, keyword, key) =>
      visit(inner, pointer + stepsTo(keyword, key), keyword === "properties" && (isArgument || !pointer)),
    );
  }
  return visit(schema, "", false);
}
