import { isHeaderToken, mapSubschemas } from "@toolpipe/core/internal";
import { omit } from "@toolpipe/core/kit";
import type { RawFields } from "../draft.js";
import type { KeepInvalid } from "../schema/keywords.js";
import { pointerSuffix } from "../schema/read.js";

const KEYWORD = "x-mcp-header";
const TYPES: unknown[] = ["string", "integer", "boolean"];

/**
 * Removes each invalid `x-mcp-header` from an `inputSchema`, which leaves an ordinary argument. From
 * 2026-07-28 that keyword asks for an argument to be repeated in an HTTP header, and an HTTP client drops the
 * whole tool if the header can't be sent.
 *
 * The keyword is valid on a string, integer or boolean that is reached from the root through `properties`
 * alone. Its value has to be a legal header name that no other argument uses.
 * https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/streamable-http
 */
export function withoutBadHeaders(schema: RawFields, keepInvalid: KeepInvalid): RawFields {
  const taken = new Set<string>();
  function visit(part: RawFields, pointer: string, isArgument: boolean): RawFields {
    const name = part[KEYWORD];
    const isValid =
      isArgument && TYPES.includes(part.type) && isHeaderToken(name) && !taken.has(name.toLowerCase());
    if (isValid) taken.add(name.toLowerCase());
    else if (name !== undefined) keepInvalid(`${pointer}/${KEYWORD}`, name);
    return mapSubschemas(isValid ? part : omit(part, KEYWORD), (inner, keyword, key) =>
      visit(
        inner,
        pointer + pointerSuffix(keyword, key),
        keyword === "properties" && (isArgument || !pointer),
      ),
    );
  }
  return visit(schema, "", false);
}
