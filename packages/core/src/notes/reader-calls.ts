// The notes that stages add to a result suggest calls of the "reader": `read_result`, the tool that reads
// stored results. A stage or proxy that renames tools has to rewrite those calls, or the model would call a
// tool that doesn't exist.

import { CUT_KEY, READER_CALLS_KEY, READER_KEY } from "../contract/marks.js";
import type { Meta, Tool, ToolResult } from "../contract/mcp.js";
import { isRecord, mapMembers } from "../json/values.js";
import { addedText, isAddedText, isText, mapBlocks } from "../protocol/blocks.js";
import { withMetaKey } from "../protocol/meta.js";
import { cutOf } from "./cut.js";

/** Whether a tool is marked as the reader, whatever its name. */
export function isReader(tool: Tool): boolean {
  return tool?._meta?.[READER_KEY] === true;
}

/** The tool name and the ids in the calls that a result's notes suggest; `undefined` if they suggest none. */
export function readerCallsIn(result: ToolResult): { tool: string; ids: string[] } | undefined {
  const [cut, calls] = [cutOf(result)?.cut, result?._meta?.[READER_CALLS_KEY] as Meta | undefined];
  const tool = cut?.tool ?? calls?.tool;
  if (typeof tool !== "string") return undefined;
  return { tool, ids: [cut?.id, cut?.otherIds, calls?.ids].flat().filter((id) => typeof id === "string") };
}

/**
 * Records in `_meta` that the result's text suggests a call of `tool` with `id`. A cut result's own note
 * needs no such record.
 */
export function withReaderCall(result: ToolResult, tool: string, id: string): ToolResult {
  return withMetaKey(result, READER_CALLS_KEY, { tool, ids: [...(readerCallsIn(result)?.ids ?? []), id] });
}

/**
 * For a stage that renames tools: rewrites a result's notes so that they call `read_result` by the name that
 * `rename` gives it.
 */
export function renameReader(result: ToolResult, rename: (tool: string) => string): ToolResult {
  const calls = readerCallsIn(result);
  const tool = calls && rename(calls.tool);
  if (!calls || tool === calls.tool) return result;
  // Only calls with these ids are rewritten, so that the tool's own text stays as it is. The pattern allows
  // escaped quotes, as in a gateway's JSON text.
  const ids = new Set(calls.ids);
  const name = calls.tool.replace(/[^\w]/g, "\\$&");
  const pattern = new RegExp(String.raw` ${name}( \{\\*"id\\*":\\*"([^"\\]*))`, "g");
  const renamed = mapBlocks(result, (block) => {
    if (!isText(block)) return block;
    const text = block.text.replace(pattern, (call, rest, id) => (ids.has(id) ? ` ${tool}${rest}` : call));
    return text === block.text
      ? block
      : Object.assign(isAddedText(block) ? addedText(text) : {}, block, { text });
  });
  const _meta = mapMembers(result._meta ?? {}, (mark, key) =>
    (key === CUT_KEY || key === READER_CALLS_KEY) && isRecord(mark) && mark.tool ? { ...mark, tool } : mark,
  );
  return { ...renamed, _meta };
}
