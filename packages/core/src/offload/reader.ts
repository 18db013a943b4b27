// Notes name the tool that reads on, `read_result`. A hop that renames tools has to keep them true.
import { MAX_ENVELOPES } from "../envelope/format.js";
import { isRecord } from "../json/values.js";
import { addedText } from "../payload/placeholder.js";
import { isText, mapBlocks, textOf } from "../protocol/blocks.js";
import { withMetaKey } from "../protocol/meta.js";
import type { Tool, ToolResult } from "../protocol/types.js";
import { cutOf, withCut } from "./cut.js";

/** The key in the `_meta` of the tool that reads on, and of a result that names that tool outside the note of a cut. */
export const READER_KEY = "toolpipe/reader";

export function isReader(tool: Tool): boolean {
  return tool?._meta?.[READER_KEY] === true;
}

/** How a note names a call of the tool that reads on. */
export function readerCall(tool: string, id: string, args: Record<string, string | number>): string {
  return `${tool} ${JSON.stringify({ id, ...args })}`;
}

/** Marks a result whose text names calls of this tool with these ids. */
export function withNamedReader(result: ToolResult, tool: string, ids: string[]): ToolResult {
  return withMetaKey(result, READER_KEY, { tool, ids: [...(namedCalls(result)?.ids ?? []), ...ids] });
}

function namedCalls(result: ToolResult): { tool: string; ids: string[] } | undefined {
  const mark = result?._meta?.[READER_KEY];
  if (!isRecord(mark) || typeof mark.tool !== "string" || !Array.isArray(mark.ids)) return undefined;
  return { tool: mark.tool, ids: mark.ids.filter((id) => typeof id === "string") };
}

/** The tool that a result's notes tell the model to read on with, if they name one. */
export function namedReader(result: ToolResult): string | undefined {
  const tool = cutOf(result)?.cut.tool ?? namedCalls(result)?.tool;
  return typeof tool === "string" ? tool : undefined;
}

/** For a hop that renames tools: makes a result's notes name the tool that reads on as the caller knows it. */
export function renameReader(result: ToolResult, rename: (tool: string) => string): ToolResult {
  const before = namedReader(result);
  const after = before === undefined ? before : rename(before);
  if (after === before) return result;
  const [found, calls] = [cutOf(result), namedCalls(result)];
  const note = found ? (textOf(result.content[found.noteIndex]) ?? "") : "";
  const inNote = note.split(` ${before} {"id":"`).map((rest) => rest.slice(0, rest.indexOf('"')));
  const ids = new Set([...inNote.slice(1), ...(calls?.ids ?? [])]);
  // Only calls with these ids change, so that the tool's own text stays as it is. An envelope has a copy of each note.
  let renamed = mapBlocks(result, (block) => {
    if (!isText(block)) return block;
    const text = [...ids].reduce(
      (each, id) => replaceEscaped(each, ` ${before} {"id":"${id}"`, ` ${after} {"id":"${id}"`),
      block.text,
    );
    if (text === block.text) return block;
    return block === result.content[found?.noteIndex ?? -1]
      ? Object.assign(addedText(text), { ...block, text })
      : { ...block, text };
  });
  if (found?.cut.tool !== undefined) renamed = withCut(renamed, { ...found.cut, tool: after });
  return calls ? withMetaKey(renamed, READER_KEY, { ...calls, tool: after }) : renamed;
}

/** A note in an envelope is escaped once for each envelope that it is in. */
function replaceEscaped(text: string, before: string, after: string, depth = 0): string {
  if (text.includes(before)) return text.split(before).join(after);
  const [from, to] = [before, after].map((each) => JSON.stringify(each).slice(1, -1)) as [string, string];
  return depth < MAX_ENVELOPES ? replaceEscaped(text, from, to, depth + 1) : text;
}
