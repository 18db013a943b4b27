import type { ContentBlock, Context, Middleware, Tool, ToolResult } from "@toolpipe/core";
import { addedText, blocksOf, explain, mapTools, omit, textOf } from "@toolpipe/core/kit";
import type { Traits } from "./profile.js";
import { isBlank, isEnvelope, parsedFirstText, runTogether, showsMeta, withoutMeta } from "./reading.js";
import { forTheModel } from "./widgets.js";

const ERROR_LINE = "[The tool reported an error.]";

/** Keeps a result and a listing clear of what trips one host up. */
export function hostQuirks(host: Traits): Middleware {
  return {
    name: "hostQuirks",
    result: forTheModel(host, (received, context, use) => {
      if (!received?.content || !blocksOf(received)) return received;
      // A widget may read `_meta`.
      const result = showsMeta(host, received) && !use ? withoutMeta(received) : received;
      if (result !== received) explain(context, "the host would show _meta to its model");
      const content = withLines(host, result, context);
      const apart = host.blockSeparator === "" ? keptApart(content) : content;
      if (apart.length > content.length) explain(context, "the host joins texts with nothing between");
      return apart.length === result.content.length ? result : { ...result, content: apart };
    }),
    listTools: host.rejectsDraft07
      ? async (params, next) => mapTools(await next(params), withoutDraft07)
      : undefined,
  };
}

/** The blocks, with a line for what the host would leave unsaid or take for something else. */
function withLines(host: Traits, result: ToolResult, context: Context): ContentBlock[] {
  const { content, isError, structuredContent } = result;
  const before = (reason: string, ...lines: string[]): ContentBlock[] => {
    explain(context, reason);
    return [...lines.map(addedText), ...content];
  };
  if (host.passesEmpty && isBlank(host, result)) {
    const what = structuredContent === undefined ? "an empty result" : "data for its widget, with no text";
    const lines = isError ? [ERROR_LINE, "[It gave no message.]"] : [`[The tool ran, and gave ${what}.]`];
    return before("the host would send its model nothing", ...lines);
  }
  if (host.dropsErrorFlag && isError && !saysError(result))
    return before("the host doesn't tell its model that a result is an error", ERROR_LINE);
  if (parsedFirstText(host, result) === undefined || isEnvelope(result)) return content;
  return before("the host would take the first text for structured content", "[The result, as JSON:]");
}

/** Whether the text has the flag: in this stage's line, or in an envelope, which has to stay the first block. */
export function saysError(result: ToolResult): boolean {
  return textOf(result.content[0]) === ERROR_LINE || isEnvelope(result);
}

/** The line breaks are blocks of their own, so that each text stays as the tool wrote it. */
function keptApart(content: ContentBlock[]): ContentBlock[] {
  let previous: ContentBlock | undefined;
  return content.flatMap((block) => {
    const blocks = runTogether(previous, block) ? [addedText("\n"), block] : block;
    if (textOf(block)) previous = block;
    return blocks;
  });
}

export function namesDraft07({ outputSchema }: Tool): boolean {
  return String(outputSchema?.$schema).includes("draft-07");
}

function withoutDraft07(tool: Tool): Tool {
  if (!namesDraft07(tool)) return tool;
  // With no dialect named, a tuple of draft-07 could not be compiled.
  const hasTuple = JSON.stringify(tool.outputSchema).includes('"items":[');
  return hasTuple
    ? omit(tool, "outputSchema")
    : { ...tool, outputSchema: omit(tool.outputSchema ?? {}, "$schema") };
}
