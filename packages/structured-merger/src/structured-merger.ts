import type { Awaitable, Context, Middleware, MiddlewareDescription, ToolResult } from "@toolpipe/core";
import {
  blocksOf,
  checkOptions,
  explain,
  hasWidget,
  mapTools,
  omit,
  oneOf,
  rules,
  throughEnvelopes,
} from "@toolpipe/core/kit";
import { dedupe, derive, fallback, merge, textOnly } from "./modes.js";

export interface StructuredMergerOptions {
  /**
   * - `"merge"` (default) appends the structured content as JSON text, unless the content already has it.
   * Values are compared, so key order, spacing, a code fence and a one-key wrapper don't matter.
   * - `"fallback"` merges only if the tool gave no text. Placeholders don't count as text.
   * - `"dedupe"` removes text blocks that only repeat the structured content. It keeps a block that has
   * annotations, `_meta`, or a number that parsing would round.
   * - `"derive"` fills in missing structured content from the only text block, if that is JSON and the result
   * is no error. Before protocol version 2026-07-28, a value that is no object is wrapped as
   * `{ "result": … }`.
   * - `"text-only"` merges, then removes `structuredContent` and the listed `outputSchema`.
   *
   * Merged text has placeholders in place of base64 media. A block that is only for the user never counts as
   * text, since a model may not see it.
   */
  mode?: "merge" | "fallback" | "dedupe" | "derive" | "text-only";
  /**
   * The longest JSON that `"merge"` and `"fallback"` append, in UTF-8 bytes. For longer JSON they append a
   * note instead. 1 MiB by default.
   */
  maxBytes?: number;
  /**
   * By default (`true`), a tool with a widget (an MCP Apps UI) is left alone, since its author chose to keep
   * what the widget renders apart from what the model reads. `false` treats it like any other tool, for a
   * host that renders no widgets.
   */
  widgets?: boolean;
}

const defaults = { mode: "merge", maxBytes: 1024 * 1024, widgets: true } satisfies StructuredMergerOptions;

const MODES = { merge, fallback, dedupe, derive, "text-only": textOnly };

/** The reason that is recorded when a mode changes a result. */
const REASONS: Record<keyof typeof MODES, string> = {
  merge: "a reader of the blocks alone would miss the structured content",
  fallback: "there is structured content but no text",
  dedupe: "a text only repeats the structured content",
  derive: "there is JSON text but no structured content",
  "text-only": "the reader is to get the structured content as text",
};

const optionRules = { mode: oneOf(...Object.keys(MODES)), maxBytes: rules.limit, widgets: rules.boolean };

/** This middleware's name and option rules, for validating a configuration. */
export const description: MiddlewareDescription = { name: "structured-merger", options: optionRules };

/**
 * Makes a middleware that gets a result's structured content to clients that read only `content`, or the
 * other way round.
 *
 * @example
 * pipeline([structuredMerger({ mode: "fallback" })]).attach(server);
 */
export function structuredMerger(options: StructuredMergerOptions = {}): Middleware {
  const { mode, maxBytes, widgets } = {
    ...defaults,
    ...checkOptions("structuredMerger", options, optionRules),
  };

  function apply(result: ToolResult, context: Context): ToolResult {
    const content = blocksOf(result);
    if (!content) return result;
    try {
      return MODES[mode](result, content, { maxBytes, context });
    } catch (error) {
      // A value that is too deep or cyclic (RangeError), or has a BigInt (TypeError), has no JSON to compare
      // or append.
      if (error instanceof RangeError || error instanceof TypeError) return result;
      throw error;
    }
  }

  function hook(result: ToolResult, context: Context): Awaitable<ToolResult> {
    const changed = apply(result, context);
    if (changed !== result) explain(context, REASONS[mode]);
    // Getting the tool's definition may cost a `tools/list` request, so that is done only if the result would
    // change.
    return changed === result || !widgets
      ? changed
      : context.tool().then((tool) => (hasWidget(tool) ? result : changed));
  }

  const middleware: Middleware = {
    name: "structuredMerger",
    phase: "merge",
    // A gateway's envelope (a whole result serialised as text) is JSON too, but it is not the tool's data,
    // and may hold what a model must not read. So `"derive"` works on the result inside it.
    result: mode === "derive" ? throughEnvelopes(hook) : hook,
  };
  if (mode === "text-only") {
    middleware.listTools = async (params, next) =>
      mapTools(await next(params), (tool) =>
        widgets && hasWidget(tool) ? tool : omit(tool, "outputSchema"),
      );
  }
  return middleware;
}
