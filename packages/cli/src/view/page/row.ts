// Renders one row of the list of calls on the page of `toolpipe view`.
import { durationInWords, sizeInWords } from "../../record/words.js";
import { badgesOf } from "./call.js";
import type { CallSummary } from "./data.js";
import { element } from "./dom.js";
import { withMarks } from "./matches.js";
import { originOf } from "./related.js";

/**
 * During a search, `snippet` is the text round a match of `pattern`, and is shown instead of the arguments.
 */
export function rowOf(calls: CallSummary[], index: number, pattern?: RegExp, snippet?: string): HTMLElement {
  const call = calls[index] as CallSummary;
  const origin = originOf(call);
  const { text, media } = call.got;
  const size = [(text > 0 || media === 0) && sizeInWords(text), media > 0 && `${sizeInWords(media)} media`];
  return element(
    "div",
    "row",
    element(
      "div",
      "",
      element("span", "tool", ...withMarks(call.tool, { pattern })),
      element("span", "faint origin", origin !== undefined && `of #${origin + 1} ${calls[origin]?.tool}`),
      ...badgesOf(call),
    ),
    element(
      "div",
      "",
      element(
        "span",
        "snippet",
        ...(snippet === undefined ? [call.preview] : withMarks(snippet, { pattern })),
      ),
      Object.assign(element("span", "size", size.filter(Boolean).join(" + ")), {
        title: "What the model got",
      }),
    ),
    element(
      "div",
      "faint",
      `#${index + 1} · ${new Date(call.time).toLocaleTimeString()} · ${durationInWords(call.durationMs)} · ${call.caller}`,
    ),
  );
}
