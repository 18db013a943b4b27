import type { ContentBlock, Context, Middleware, Tool, ToolResult } from "@toolpipe/core";
import { addedText, blocksOf, explain, mapTools, omit, textOf } from "@toolpipe/core/kit";
import {
  isBlank,
  isEnvelope,
  parsedFirstText,
  runTogether,
  showsMeta,
  withoutMeta,
} from "./host-behaviour.js";
import type { Traits } from "./profile.js";
import { unlessAppOnly } from "./widgets.js";

const ERROR_LINE = "[The tool reported an error.]";

/**
 * Makes the stage with the small workarounds for a host. It removes `_meta` that the model would see, adds a
 * line to an empty result or an error, separates texts that the host would run together, and removes a
 * draft-07 `$schema` from the listing.
 */
export function hostQuirks(host: Traits): Middleware {
  return {
    name: "hostQuirks",
    result: unlessAppOnly(host, (received, context, widgetUse) => {
      if (!received?.content || !blocksOf(received)) return received;
      // `_meta` stays if a widget (an MCP Apps UI) may read this result too.
      const result = showsMeta(host, received) && !widgetUse ? withoutMeta(received) : received;
      if (result !== received) explain(context, "the host would show _meta to its model");
      const content = withLeadingLines(host, result, context);
      const separated = host.blockSeparator === "" ? withLineBreaks(content) : content;
      if (separated.length > content.length) explain(context, "the host joins texts with nothing between");
      return separated.length === result.content.length ? result : { ...result, content: separated };
    }),
    listTools: host.rejectsDraft07
      ? async (params, next) => mapTools(await next(params), withoutDraft07)
      : undefined,
  };
}

/**
 * The result's blocks, preceded by a line if the host would otherwise hide that the result is empty or an
 * error, or would parse the first text as structured content.
 */
function withLeadingLines(host: Traits, result: ToolResult, context: Context): ContentBlock[] {
  const { content, isError, structuredContent } = result;
  const prepend = (reason: string, ...lines: string[]): ContentBlock[] => {
    explain(context, reason);
    return [...lines.map(addedText), ...content];
  };
  if (host.passesEmpty && isBlank(host, result)) {
    // An earlier stage has put any other structured content into the text, so what is left is a widget's.
    const what = structuredContent === undefined ? "an empty result" : "data for its widget, with no text";
    const lines = isError ? [ERROR_LINE, "[It gave no message.]"] : [`[The tool ran, and gave ${what}.]`];
    return prepend("the host would send its model nothing", ...lines);
  }
  if (host.dropsErrorFlag && isError && !saysError(result))
    return prepend("the host doesn't tell its model that a result is an error", ERROR_LINE);
  if (parsedFirstText(host, result) === undefined || isEnvelope(result)) return content;
  return prepend("the host would take the first text for structured content", "[The result, as JSON:]");
}

/**
 * Whether the text already says that the result is an error: in this stage's line, or in a gateway's
 * envelope, which includes `isError` and has to stay the first block.
 */
export function saysError(result: ToolResult): boolean {
  return textOf(result.content[0]) === ERROR_LINE || isEnvelope(result);
}

/**
 * Puts line breaks between texts. The breaks are blocks of their own, so that each text stays as the tool
 * wrote it.
 */
function withLineBreaks(content: ContentBlock[]): ContentBlock[] {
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
  // Without `$schema`, a schema is read as JSON Schema 2020-12, in which a draft-07 tuple doesn't compile.
  const hasTuple = JSON.stringify(tool.outputSchema).includes('"items":[');
  return hasTuple
    ? omit(tool, "outputSchema")
    : { ...tool, outputSchema: omit(tool.outputSchema ?? {}, "$schema") };
}
