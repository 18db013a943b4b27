// Notes name calls of the tool that reads on, `read_result`. A hop that renames tools has to keep them true.

import { CUT_KEY, READER_CALLS_KEY, READER_KEY } from "../contract/marks.js";
import type { Meta, Tool, ToolResult } from "../contract/mcp.js";
import { isRecord, mapMembers } from "../json/values.js";
import { addedText, isAddedText, isText, mapBlocks } from "../protocol/blocks.js";
import { withMetaKey } from "../protocol/meta.js";
import { cutOf } from "./cut.js";

export function isReader(tool: Tool): boolean {
  return tool?._meta?.[READER_KEY] === true;
}

/** The tool that a result's notes tell the model to read on with, and the ids that they give it. */
export function readerCallsIn(result: ToolResult): { tool: string; ids: string[] } | undefined {
  const [cut, calls] = [cutOf(result)?.cut, result?._meta?.[READER_CALLS_KEY] as Meta | undefined];
  const tool = cut?.tool ?? calls?.tool;
  if (typeof tool !== "string") return undefined;
  return { tool, ids: [cut?.id, cut?.otherIds, calls?.ids].flat().filter((id) => typeof id === "string") };
}

/** Marks a result whose text names a call of this tool with this id, outside the note of a cut. */
export function withReaderCall(result: ToolResult, tool: string, id: string): ToolResult {
  return withMetaKey(result, READER_CALLS_KEY, { tool, ids: [...(readerCallsIn(result)?.ids ?? []), id] });
}

/** For a hop that renames tools: makes a result's notes name the tool that reads on as the caller knows it. */
export function renameReader(result: ToolResult, rename: (tool: string) => string): ToolResult {
  const calls = readerCallsIn(result);
  const tool = calls && rename(calls.tool);
  if (!calls || tool === calls.tool) return result;
  // Only calls with these ids change, so that the tool's own text stays as it is. An envelope escapes their quotes.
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
