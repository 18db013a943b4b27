import type { ToolResult } from "@toolpipe/core";
import { addedText } from "@toolpipe/core/kit";
import { codePointStart, endOfSlice } from "./slice.js";

const MAX_MATCHES = 50;
const SURROUNDINGS = 80;

/** Lists as many matches from `start` on as fit. The search is for plain text, in any case. */
export function search(
  text: string,
  start: number,
  needle: string,
  isWithin: (result: ToolResult) => boolean,
): ToolResult {
  const pattern = new RegExp(needle.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"), "giu");
  pattern.lastIndex = start;
  const lines: string[] = [];
  let resume = start;
  for (const { index, 0: match } of text.matchAll(pattern)) {
    const from = codePointStart(text, Math.max(index - SURROUNDINGS, 0));
    const to = codePointStart(text, index + match.length + SURROUNDINGS);
    const line = `${index}: ${text.slice(from, to).replace(/\s+/g, " ")}`;
    const next = index + match.length;
    if (lines.length === MAX_MATCHES || !isWithin(listing([...lines, line], next))) {
      if (lines.length > 0) return listing(lines, resume);
      // The first match is given even if its line has to be cut, so that a search always moves on.
      return listing(
        [
          line.slice(
            0,
            endOfSlice(line, 0, (slice) => isWithin(listing([slice], next))),
          ),
        ],
        next,
      );
    }
    lines.push(line);
    resume = next;
  }
  return lines.length > 0 ? listing(lines) : { content: [addedText(`[No match from offset ${start} on.]`)] };
}

function listing(lines: string[], next?: number): ToolResult {
  const goOn = next === undefined ? "No more." : `For more, search again with offset ${next}.`;
  return { content: [addedText(lines.join("\n")), addedText(`[Matches, by offset. ${goOn}]`)] };
}
